// Every global sum passes through here, and all else that the ranks agree on. Sums are integers
// until they are complete, so they do not depend on how the lattice is split.
#pragma once

#include "gpu/engine.h"

// Zeroes `count` sums and returns where kernels add to them.
Address sums_begin(Gpu *gpu, int count);
void sums_read(Gpu *gpu, int count, double *sums);
// For a kernel that raised a maximum at the first sum instead.
double maximum_read(Gpu *gpu);
Counters counters_take(Gpu *gpu);

// Runs of an even number of integers on the device.
typedef struct {
    Address places[MAX_BATCH];
    int count, words;
} SharedSums;

// For kernels that go on with them: these make each run the sum over the ranks, or `count` maxima
// the largest. What is launched between the first two must leave the runs and the staging buffer
// alone, and goes on while the ranks add.
int64_t share_sums_begin(Gpu *gpu, SharedSums sums); // returns a ticket
void share_sums_end(Gpu *gpu, SharedSums sums, int64_t ticket);
void share_maxima(Gpu *gpu, Address maxima, int count);

bool on_any_rank(Gpu *gpu, bool fact);

// For a step that all ranks take together. One with a fault cannot, and so ends them all.
const Ranks *sound_ranks(Gpu *gpu);

// Waits, and returns a copy in the staging buffer; nullptr after a fault.
void *read_bytes(Gpu *gpu, Address from, int64_t bytes);
