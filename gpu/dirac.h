// The hopping kernel and the links that it reads.
#pragma once

#include "gpu/smearing.h"

typedef struct {
    Precision precision;
    int format;   // of the one-hop links
    HopArgs args; // the caller fills in the vectors and the parity
} Hop;

// Builds the operator's links unless they are the last ones used: from `tape`, if there is one.
// The result is valid until other links are built.
Hop hop_prepare(Gpu *gpu, const Dirac *dirac, Precision precision, const Tape *tape);

void hop_launch(Gpu *gpu, const Hop *hop, int batch);
