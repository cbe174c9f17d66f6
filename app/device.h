// Turns --device into a back end.
#pragma once

#include "config/settings.h"
#include "gpu/gpu.h"
#include "physics/theory.h"

typedef struct {
    bool is_gpu;          // otherwise the CPU reference
    GpuOptions options;   // of a GPU
    GpuRoute route;       // of a GPU
    char name[256];       // without the driver
    char driver[512];     // empty for the reference
    int64_t memory_bytes; // available to each rank
    int ranks;            // that share the lattice, each with such a GPU
    Grid wanted_grid;     // zeroed unless the user has chosen
} Device;

// Resolves auto, gpu, cpu or a number, for all ranks. `auto` says on standard error what it chose.
bool device_choose(const char *choice, const DeviceSettings *settings, Device *device,
                   Error *error);

// The CPU reference of this process, however many ranks there are.
Device device_reference(void);

// Sets the workload's grid. Fails with STATUS_BAD_INPUT if the lattice cannot be split.
bool device_split(const Device *device, Workload *workload, Error *error);

// On each rank of the workload's grid.
int64_t device_bytes_needed(const Device *device, const Workload *workload);

// Fails with STATUS_BAD_INPUT, and the bytes needed and available, if the work does not fit;
// or as device_split() does.
bool device_fits(const Device *device, const Workload *workload, Error *error);

// Holds each rank's GPU against the reference (validation/self_test.h).
bool device_self_test(const Device *device, const Theory *theory, Error *error);

// A back end with unit links, if the work fits; otherwise nullptr.
Backend *device_open(const Device *device, const Workload *workload, Error *error);

// The memory that such a back end has taken on rank 0's GPU; 0 for the reference.
int64_t device_bytes_used(const Device *device, const Backend *backend);
