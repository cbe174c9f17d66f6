// Which of a host's GPUs each of its ranks takes.
#pragma once

#include "gpu/gpu.h"

// A host's ranks take turns at the usable devices with the name and driver of `model`: at all of
// them if `number` is -1, or else at that one. Returns an index into `gpus`, or -1 if none will do.
int place_rank(const GpuInfo *gpus, int count, const GpuInfo *model, int number, int rank_on_host);

// The GPU that a rank took. An index would not tell: a launcher may show each rank other devices.
typedef struct {
    int64_t host;
    int64_t uuid[2];
} Seat;

// How many of the ranks sit at the GPU of `rank`, itself included.
int count_sharers(const Seat *seats, int ranks, int rank);
