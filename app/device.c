#include "app/device.h"

#include "app/output.h"
#include "validation/reference.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int64_t host_memory_bytes(void) {
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        bytes = (int64_t)limit.rlim_cur;
    return bytes;
}

// Leaves `index` at -1 for the reference.
static bool find_gpu(const char *choice, GpuInfo gpus[MAX_GPUS], int *index, Error *error) {
    bool automatic = strcmp(choice, "auto") == 0;
    bool numbered = choice[0] && !choice[strspn(choice, "0123456789")];
    if (!automatic && !numbered && strcmp(choice, "gpu") != 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "--device takes auto, gpu, cpu or a number, not '%s'", choice);

    int count = gpu_list(gpus);
    if (numbered) {
        long number = strtol(choice, NULL, 10);
        if (number >= count)
            return error_set(error, STATUS_BAD_INPUT,
                             "there is no device %s; `quarkiln devices` lists the %d found", choice,
                             count);
        *index = (int)number;
        if (gpus[*index].missing)
            return error_set(error, STATUS_FAULT, "device %d, %s, lacks %s", *index,
                             gpus[*index].name, gpus[*index].missing);
        return true;
    }
    *index = gpu_best(gpus, count);
    if (automatic) {
        if (*index >= 0 && !gpus[*index].hardware)
            *index = -1;
        if (*index < 0)
            log_line("Found no hardware GPU: using the CPU reference.");
        else
            log_line("Using GPU %d, %s.", *index, gpus[*index].name);
    } else if (*index < 0) {
        return error_set(error, STATUS_FAULT,
                         "found no usable Vulkan device: see `quarkiln devices`, install the "
                         "card's Vulkan driver, or use --device cpu");
    }
    return true;
}

bool device_choose(const char *choice, const DeviceSettings *settings, Device *device,
                   Error *error) {
    GpuInfo gpus[MAX_GPUS];
    int index = -1;
    if (strcmp(choice, "cpu") != 0 && !find_gpu(choice, gpus, &index, error))
        return false;

    if (index < 0) {
        *device = (Device){.name = "CPU reference", .memory_bytes = host_memory_bytes()};
    } else {
        *device = (Device){.is_gpu = true,
                           .options = {.device = index,
                                       .memory_limit = settings->memory_limit,
                                       .largest_allocation = settings->largest_allocation,
                                       .shared_memory_sums = settings->shared_memory_sums,
                                       .profile = settings->profile},
                           .memory_bytes = gpus[index].memory_bytes};
        snprintf(device->name, sizeof device->name, "%s", gpus[index].name);
        snprintf(device->driver, sizeof device->driver, "%s", gpus[index].driver);
    }
    if (settings->memory_limit > 0 && settings->memory_limit < device->memory_bytes)
        device->memory_bytes = settings->memory_limit;
    return true;
}

int64_t device_bytes_needed(const Device *device, const Workload *workload) {
    return device->is_gpu ? gpu_bytes_needed(workload) : reference_bytes_needed(workload);
}

bool device_fits(const Device *device, const Workload *workload, Error *error) {
    int64_t needed = device_bytes_needed(device, workload);
    return needed <= device->memory_bytes ||
           error_set(error, STATUS_BAD_INPUT,
                     "not enough memory on %s: this work on %s needs %" PRId64
                     " bytes (%s), and %" PRId64 " bytes (%s) are available",
                     device->name, lattice_name(&workload->lattice).text, needed,
                     bytes_phrase(needed).text, device->memory_bytes,
                     bytes_phrase(device->memory_bytes).text);
}

Backend *device_open(const Device *device, const Workload *workload, Error *error) {
    if (!device_fits(device, workload, error))
        return NULL;
    return device->is_gpu ? gpu_backend_create(&workload->lattice, device->options, error)
                          : reference_backend_create(&workload->lattice, error);
}
