// One rank of a split lattice without the others, to time what splitting costs on a single GPU. Its
// neighbours are taken to be copies of itself, so the network is a copy in host memory.
#pragma once

#include "app/device.h"

// Since it was last zeroed.
typedef struct {
    int64_t shifts, sums; // the times that it would have waited for other ranks
    int64_t bytes;        // sent
    double seconds;       // in copying them
} Traffic;

extern Traffic lone_rank_traffic;

// A back end whose box is `box`'s lattice and links, split along the last `directions` of x, y, z
// and t. It lies away from the boundary in time. One at a time; nullptr on failure.
Backend *lone_rank_create(const Device *device, Backend *box, int directions, Error *error);
