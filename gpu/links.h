// The gauge field, and copies of it in other formats.
#pragma once

#include "gpu/engine.h"

// A new field. It holds unit matrices if `from` is zeroed.
Field convert_links(Gpu *gpu, Field from, int from_format, int to_format, Precision precision);

// Frees what was derived from the gauge field: before that changes, or to make room.
void forget_quark_links(Gpu *gpu);
