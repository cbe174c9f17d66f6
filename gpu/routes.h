// The formats in which the hopping kernel reads its links. A pure function of the operator and the
// precision asked for, never of a stopwatch, so that two starts give the same bits.
#pragma once

#include "physics/backend.h"

typedef struct {
    bool naik;
    int one_hop, three_hop; // FORMAT_...; the latter only with `naik`
} Route;

Route route_links(const Smearing *smearing, Precision precision, bool coarse);

// The most memory that they take besides the gauge field, for each link of the lattice.
int route_bytes(const Smearing *smearing, Precision precision);
