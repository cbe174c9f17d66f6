// The gauge field, and copies of it in other formats.
#pragma once

#include "gpu/engine.h"

// A new field. It holds unit matrices if `from` is zeroed. The `margin` layers of its halos are
// converted too: those of the gauge field are filled first, and those of another must be already.
Field convert_links(Gpu *gpu, Field from, int from_format, int to_format, Precision precision,
                    int margin);

// Frees what was derived from the gauge field, to make room.
void forget_quark_links(Gpu *gpu);
// The same, and its halo: before it changes.
void links_will_change(Gpu *gpu);
