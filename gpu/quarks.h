// Linear algebra on quark fields of either precision.
#pragma once

#include "gpu/engine.h"

typedef struct {
    Address address;
    Precision precision;
} QuarkVector;

static inline QuarkVector vector_of(const QuarkField *quark) {
    return (QuarkVector){quark->address, PRECISION_FULL};
}

// to = keep to + add from. With keep = 0, `to` may be uninitialised.
void combine_vectors(Gpu *gpu, QuarkVector to, double keep, double add, QuarkVector from);

// Adds |from|^2 to the zeroed sum at `norm`, which a spare word follows, and sets to = from /
// |from|, or zero if that is.
void normalise_into(Gpu *gpu, QuarkVector to, const QuarkField *from, Address norm);
