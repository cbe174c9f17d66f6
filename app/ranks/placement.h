// Which of a host's GPUs each of its ranks takes.
#pragma once

#include "gpu/gpu.h"

typedef struct {
    int device;           // index into the list, or -1 if none will do
    int64_t memory_bytes; // this rank's share of it
} Placement;

// The host's `ranks` take turns at the usable devices with the name and driver of `model`: at all
// of them if `number` is -1, or else at that one.
Placement place_rank(const GpuInfo *gpus, int count, const GpuInfo *model, int number, int rank,
                     int ranks);
