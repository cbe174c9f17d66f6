// Measurements on the gauge field.
#include "gpu/links.h"
#include "gpu/operations.h"

#include <math.h>

static Loops loops(Backend *backend, bool with_parallelogram) {
    Gpu *gpu = gpu_of(backend);
    MeasureArgs args = {gpu->links, sums_begin(gpu, LOOP_SUMS + 2)};
    LAUNCH_SITES(gpu, KERNEL(loops, PRECISION_FULL, .options = {with_parallelogram}), args);
    args.sums += sizeof(int64_t[LOOP_SUMS][SUM_LIMBS]);
    uint32_t slice = gpu->globals.stride[TIME];
    LAUNCH(gpu, KERNEL(polyakov, PRECISION_FULL, .width = 64), slice, args);

    double sums[LOOP_SUMS + 2], traces = COLOURS * (double)lattice_volume(&backend->lattice);
    sums_read(gpu, COUNT_OF(sums), sums);
    return (Loops){.plaquette_spatial = sums[LOOP_SPATIAL] / (6 * traces),
                   .plaquette_temporal = sums[LOOP_TEMPORAL] / (6 * traces),
                   .rectangle = sums[LOOP_RECTANGLE] / (12 * traces),
                   .parallelogram = sums[LOOP_PARALLELOGRAM] / (96 * traces),
                   .link_trace = sums[LOOP_LINK] / (4 * traces),
                   .polyakov = (sums[LOOP_SUMS] + I * sums[LOOP_SUMS + 1]) / (COLOURS * slice)};
}

static Clover clover(Backend *backend) {
    Gpu *gpu = gpu_of(backend);
    double sums[3], volume = (double)lattice_volume(&backend->lattice);
    MeasureArgs args = {gpu->links, sums_begin(gpu, COUNT_OF(sums))};
    LAUNCH_SITES(gpu, KERNEL(clover, PRECISION_FULL, .rows = 3), args);
    sums_read(gpu, COUNT_OF(sums), sums);
    return (Clover){.energy_spatial = sums[0] / volume,
                    .energy_temporal = sums[1] / volume,
                    .charge = sums[2] / (4 * M_PI * M_PI)};
}

static void wilson_loops(Backend *backend, int max_r, int max_t, double *means) {
    Gpu *gpu = gpu_of(backend);
    forget_quark_links(gpu);
    WilsonLoopArgs args = {.links = gpu->links, .max_t = max_t};
    for (int mu = 0; mu < TIME; mu++)
        args.lines.along[mu] = take_direction(gpu, GAUGE_BYTES);
    for (args.span = 1; args.span <= max_r; args.span++, means += max_t) {
        LAUNCH_SITES(gpu, KERNEL(extend_lines, PRECISION_FULL, .rows = 3), args);
        args.sums = sums_begin(gpu, max_t);
        LAUNCH_SITES(gpu, KERNEL(wilson_loops, PRECISION_FULL, .rows = 3), args);
        sums_read(gpu, max_t, means);
        for (int t = 0; t < max_t; t++)
            means[t] /= 3 * COLOURS * (double)lattice_volume(&backend->lattice);
    }
    give_back_field(gpu, &args.lines);
}

void gpu_install_observables(Backend *backend) {
    backend->loops = loops;
    backend->clover = clover;
    backend->wilson_loops = wilson_loops;
}
