// Measurements on the gauge field.
#include "gpu/halo.h"
#include "gpu/links.h"
#include "gpu/operations.h"
#include "gpu/sums.h"
#include "physics/counts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// If time is split, each round hands the products on by one box.
static void add_polyakov_loops(Gpu *gpu, Address sums) {
    int boxes = gpu->globals.whole[TIME] / gpu->globals.box[TIME];
    PolyakovArgs args = {.temporal = gpu->links.along[TIME]};
    if (boxes > 1) {
        forget_quark_links(gpu);
        args.tails = take_direction(gpu, link_bytes(FORMAT_MATRIX, PRECISION_FULL));
    }
    for (int round = 1; round <= boxes; round++) {
        args.sums = round == boxes ? sums : 0;
        LAUNCH(gpu, KERNEL(polyakov, PRECISION_FULL, .width = 64), gpu->globals.region.slice_volume,
               args);
        if (round < boxes)
            fill_direction_halo(gpu, args.tails, FORMAT_MATRIX, PRECISION_FULL, 1);
    }
    give_back(gpu, &args.tails);
}

static Loops loops(Backend *backend, bool with_parallelogram) {
    Gpu *gpu = gpu_of(backend);
    fill_gauge_halo(gpu, 2);
    MeasureArgs args = {gpu->links, sums_begin(gpu, LOOP_SUMS + 2)};
    LAUNCH_SITES(gpu, KERNEL(loops, PRECISION_FULL, .options = {with_parallelogram}), args);
    add_polyakov_loops(gpu, args.sums + (Address)LOOP_SUMS * SUM_BYTES);

    double sums[LOOP_SUMS + 2], traces = COLOURS * (double)lattice_volume(&backend->lattice);
    sums_read(gpu, COUNT_OF(sums), sums);
    return (Loops){.plaquette_spatial = sums[LOOP_SPATIAL] / (6 * traces),
                   .plaquette_temporal = sums[LOOP_TEMPORAL] / (6 * traces),
                   .rectangle = sums[LOOP_RECTANGLE] / (12 * traces),
                   .parallelogram = sums[LOOP_PARALLELOGRAM] / (96 * traces),
                   .link_trace = sums[LOOP_LINK] / (4 * traces),
                   .polyakov = (sums[LOOP_SUMS] + I * sums[LOOP_SUMS + 1]) /
                               (traces / backend->lattice.extent[TIME])};
}

static Clover clover(Backend *backend) {
    Gpu *gpu = gpu_of(backend);
    double sums[4], volume = (double)lattice_volume(&backend->lattice);
    fill_gauge_halo(gpu, 1);
    MeasureArgs args = {gpu->links, sums_begin(gpu, COUNT_OF(sums))};
    LAUNCH_SITES(gpu, KERNEL(clover, PRECISION_FULL, .rows = 3), args);
    sums_read(gpu, COUNT_OF(sums), sums);
    return (Clover){.energy_spatial = sums[0] / volume,
                    .energy_temporal = sums[1] / volume,
                    .charge = sums[2] / (4 * M_PI * M_PI),
                    .plaquette = sums[3] / (24 * COLOURS * volume)};
}

static void fill_lines_halo(Gpu *gpu, Address lines, int depth) {
    fill_direction_halo(gpu, lines, FORMAT_SU3, PRECISION_FULL, depth);
}

// Sums over the loops on the new lines. If time is split, their staples grow by a halo's depth at a
// time, in the room of the shorter lines.
static void sum_loops_on(Gpu *gpu, const LineArgs *lines, int max_t, double *sums) {
    int most = is_split_along(&gpu->globals, TIME) ? HALO_DEPTH : max_t;
    WilsonLoopArgs args = {gpu->links.along[TIME], lines->lines, lines->ends,
                           .staples = lines->lines, .sums = sums_begin(gpu, max_t)};
    for (int t = 0; t < max_t; t += most) {
        args.steps = smaller(max_t - t, most);
        args.taller = t + most >= max_t ? 0
                      : t / most % 2    ? lines->shorter_ends
                                        : lines->shorter_lines;
        LAUNCH_SITES(gpu, KERNEL(wilson_loops, PRECISION_FULL, .width = 128, .rows = 1), args);
        if (args.taller)
            fill_lines_halo(gpu, args.taller, HALO_DEPTH);
        args.staples = args.taller;
        args.sums += (Address)most * SUM_BYTES;
    }
    sums_read(gpu, max_t, sums);
}

static void wilson_loops(Backend *backend, int max_r, int max_t, double *means) {
    Gpu *gpu = gpu_of(backend);
    forget_quark_links(gpu);
    fill_gauge_halo(gpu, HALO_DEPTH);
    Field room = take_field(gpu, GAUGE_BYTES);
    double *sums = allocate(max_t, sizeof *sums);
    double traces = 3 * COLOURS * (double)lattice_volume(&backend->lattice);
    memset(means, 0, sizeof *means * max_r * max_t);
    for (int mu = 0; mu < TIME; mu++)
        for (int r = 0; r < max_r; r++) {
            const Address *now = &room.along[r % 2 ? 2 : 0], *before = &room.along[r % 2 ? 0 : 2];
            LineArgs lines = {gpu->links, now[0], now[1], before[0], before[1], mu};
            LAUNCH_SITES(
                gpu,
                KERNEL(extend_lines, PRECISION_FULL, .width = 128, .rows = 1, .options = {r == 0}),
                lines);
            fill_lines_halo(gpu, lines.lines, HALO_DEPTH);
            fill_lines_halo(gpu, lines.ends, HALO_DEPTH);
            sum_loops_on(gpu, &lines, max_t, sums);
            for (int t = 0; t < max_t; t++)
                means[r * max_t + t] += sums[t] / traces;
        }
    free(sums);
    give_back_field(gpu, &room);
}

void gpu_install_observables(Backend *backend) {
    backend->loops = loops;
    backend->clover = clover;
    backend->wilson_loops = wilson_loops;
}
