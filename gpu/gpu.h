// The back-end interface on Vulkan.
#pragma once

#include "physics/backend.h"

#include <stdio.h>

enum { MAX_GPUS = 32 };

typedef struct {
    char name[256];
    char driver[512];
    const char *kind;    // "discrete", "integrated", "virtual" or "software"
    const char *missing; // a capability that it lacks and the kernels need; NULL if it is usable
    int64_t memory_bytes;
    int64_t largest_allocation;
    int subgroup_size;
    bool subgroup_arithmetic;
    bool hardware; // not a software rasteriser
} GpuInfo;

// Lists the Vulkan devices and returns their number, which is 0 without a driver.
int gpu_list(GpuInfo devices[MAX_GPUS]);

// The index of the best usable device of that list, or -1.
int gpu_best(const GpuInfo *devices, int count);

// Zeroed, these are the defaults. None of them changes a result's bits.
typedef struct {
    int device;                 // index into gpu_list()
    int64_t memory_limit;       // bytes; below the device's own, solves are batched less
    int64_t largest_allocation; // bytes; below the device's own, memory is split further
    bool shared_memory_sums;    // reduce without subgroup operations
    bool profile;               // time every kernel
    const Ranks *ranks;         // of a split lattice, for as long as the back end lives; or NULL
} GpuOptions;

// NULL on failure.
Backend *gpu_backend_create(const Lattice *lattice, GpuOptions options, Error *error);

// The device memory in which that work runs. More is used, if it is free, to batch solves.
int64_t gpu_bytes_needed(const Workload *workload);

// The largest single piece of that memory.
int64_t gpu_allocation_needed(const Lattice *lattice);

// The arithmetic and the formats that the work would use, and why, as indented lines of text.
void gpu_describe_routes(const Workload *workload, FILE *out);

// The device memory that a back end from gpu_backend_create() has taken so far.
int64_t gpu_bytes_used(const Backend *backend);
