// Turns --device into a back end.
#pragma once

#include "config/settings.h"
#include "gpu/gpu.h"

typedef struct {
    bool is_gpu;          // otherwise the CPU reference
    GpuOptions options;   // of a GPU
    char name[256];       // without the driver
    char driver[512];     // empty for the reference
    int64_t memory_bytes; // available to this process
} Device;

// Resolves auto, gpu, cpu or a number. `auto` says on standard error what it chose.
bool device_choose(const char *choice, const DeviceSettings *settings, Device *device,
                   Error *error);

int64_t device_bytes_needed(const Device *device, const Workload *workload);

// Fails with STATUS_BAD_INPUT, and the bytes needed and available, if the work does not fit.
bool device_fits(const Device *device, const Workload *workload, Error *error);

// A back end with unit links, if the work fits; otherwise NULL.
Backend *device_open(const Device *device, const Workload *workload, Error *error);
