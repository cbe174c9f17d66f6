// The hopping kernel and the links that it reads.
#pragma once

#include "gpu/smearing.h"

typedef struct {
    Precision precision;
    int reach;    // of its longest hop
    int format;   // of the one-hop links
    HopArgs args; // the caller fills in the vectors and the parity
} Hop;

// Builds the operator's links unless they are the last ones used: from `tape`, if there is one.
// The result is valid until other links are built.
Hop hop_prepare(Gpu *gpu, const Dirac *dirac, Precision precision, const Tape *tape);

// Needs the halos of args.from. It fills those of args.to if asked, while it works on the inside;
// a half step of a solve must ask, and its norms are then summed over the ranks.
void hop_launch(Gpu *gpu, const Hop *hop, int batch, bool fills_halos);
void fill_source_halos(Gpu *gpu, const Hop *hop, int batch);
