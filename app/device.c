#include "app/device.h"

#include "app/output.h"
#include "app/ranks/split.h"
#include "app/ranks/team.h"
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

Device device_reference(void) {
    return (Device){.name = "CPU reference", .memory_bytes = host_memory_bytes(), .ranks = 1};
}

static bool is_number(const char *choice) {
    return choice[0] && !choice[strspn(choice, "0123456789")];
}

// Leaves `index` at -1 for the reference.
static bool find_gpu(const char *choice, GpuInfo gpus[MAX_GPUS], int *index, Error *error) {
    bool automatic = strcmp(choice, "auto") == 0;
    bool numbered = is_number(choice);
    if (!automatic && !numbered && strcmp(choice, "gpu") != 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "--device takes auto, gpu, cpu or a number, not '%s'", choice);

    int count = gpu_list(gpus);
    if (numbered) {
        long number = strtol(choice, nullptr, 10);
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
    if (automatic && team_size() == 1) { // the reference cannot be split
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
        *device = device_reference();
    } else {
        const DeviceMask *mask = &settings->mask;
        *device = (Device){
            .is_gpu = true,
            .options = {.device = index,
                        .memory_limit = settings->memory_limit,
                        .largest_allocation = settings->largest_allocation,
                        .arithmetic = settings->arithmetic,
                        .masked = {mask->fp64, mask->int64_atomics,
                                   mask->subgroups || settings->shared_memory_sums, mask->fma},
                        .profile = settings->profile},
            .memory_bytes = gpus[index].memory_bytes};
        snprintf(device->name, sizeof device->name, "%s", gpus[index].name);
        snprintf(device->driver, sizeof device->driver, "%s", gpus[index].driver);
        if (!gpu_route(&gpus[index], device->options, &device->route, error))
            return false;
        device->options.arithmetic = device->route.arithmetic;
    }
    device->ranks = team_size();
    device->wanted_grid = settings->grid;
    if (device->ranks > 1 && index < 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "--device cpu: the CPU reference cannot be split over %d ranks; start "
                         "one process, which uses all cores, or take --device gpu",
                         device->ranks);
    if (device->ranks > 1 &&
        !team_take_gpus(&gpus[index], is_number(choice) ? index : -1, &device->memory_bytes, error))
        return false;
    if (settings->memory_limit > 0 && settings->memory_limit < device->memory_bytes)
        device->memory_bytes = settings->memory_limit;
    if (device->ranks > 1)
        device->options.memory_limit = device->memory_bytes;
    return true;
}

int64_t device_bytes_needed(const Device *device, const Workload *workload) {
    return device->is_gpu ? gpu_bytes_needed(workload) : reference_bytes_needed(workload);
}

bool device_split(const Device *device, Workload *workload, Error *error) {
    workload->grid = (Grid){};
    return device->ranks == 1 || grid_choose(&workload->lattice, device->ranks, device->wanted_grid,
                                             &workload->grid, error);
}

bool device_fits(const Device *device, const Workload *workload, Error *error) {
    Workload split = *workload;
    if (!device_split(device, &split, error))
        return false;
    int64_t needed = device_bytes_needed(device, &split);
    return needed <= device->memory_bytes ||
           error_set(error, STATUS_BAD_INPUT,
                     "not enough memory on %s: this work on %s needs %" PRId64
                     " bytes (%s)%s, and %" PRId64 " bytes (%s) are available",
                     device->name, lattice_name(&workload->lattice).text, needed,
                     bytes_phrase(needed).text,
                     device->is_gpu && device->ranks > 1 ? " for each rank" : "",
                     device->memory_bytes, bytes_phrase(device->memory_bytes).text);
}

bool device_self_test(const Device *device, const Theory *theory, Error *error) {
    // The limits on memory are for the run's lattice, which may be the smaller one.
    GpuOptions options = device->options;
    options.memory_limit = options.largest_allocation = 0;
    options.profile = false;
    return !device->is_gpu || team_self_test(options, theory, error);
}

Backend *device_open(const Device *device, const Workload *workload, Error *error) {
    Workload split = *workload;
    const Lattice *lattice = &workload->lattice;
    if (!device_fits(device, workload, error) || !device_split(device, &split, error))
        return nullptr;
    if (device->ranks > 1) {
        log_line("Using %s, on %s.", grid_phrase(lattice, split.grid).text, device->name);
        return team_backend_create(lattice, split.grid, device->options);
    }
    if (grid_ranks(device->wanted_grid) > 1)
        log_line("warning: device.grid is ignored, since there is one rank");
    return device->is_gpu ? gpu_backend_create(lattice, device->options, error)
                          : reference_backend_create(lattice, error);
}

int64_t device_bytes_used(const Device *device, const Backend *backend) {
    return device->is_gpu ? gpu_bytes_used(team_own_part(backend)) : 0;
}
