#include "app/bench/lone_rank.h"

#include "physics/clock.h"

#include <stdlib.h>
#include <string.h>

Traffic lone_rank_traffic;

static void add_copies(const Ranks *ranks, int64_t *values, int count) {
    lone_rank_traffic.sums++;
    for (int i = 0; i < count; i++)
        values[i] *= ranks->count;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is that of Ranks.raise
static void raise_to_copies(const Ranks *, int64_t *, int) {
    lone_rank_traffic.sums++;
}

static void shift_to_itself(const Ranks *, const Shift *shifts, int count) {
    double start = seconds_now();
    for (const Shift *shift = shifts; shift < shifts + count; shift++) {
        memcpy(shift->received, shift->sent, shift->bytes);
        lone_rank_traffic.bytes += shift->bytes;
    }
    lone_rank_traffic.shifts++;
    lone_rank_traffic.seconds += seconds_now() - start;
}

static void end_program(const Ranks *, const Error *error) {
    fprintf(stderr, "quarkiln: %s\n", error->message);
    exit((int)error->status);
}

Backend *lone_rank_create(const Device *device, Backend *box, int directions, Error *error) {
    static Ranks ranks;
    ranks = (Ranks){.count = 1,
                    .add = add_copies,
                    .raise = raise_to_copies,
                    .shift = shift_to_itself,
                    .abort = end_program};
    Lattice whole = box->lattice;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        ranks.grid.parts[mu] = mu == TIME ? 3 : mu >= DIMENSIONS - directions ? 2 : 1;
        whole.extent[mu] *= ranks.grid.parts[mu];
        ranks.count *= ranks.grid.parts[mu];
    }
    ranks.rank = grid_neighbour(ranks.grid, 0, TIME, 1);
    GpuOptions options = device->options;
    options.ranks = &ranks;
    Backend *backend = gpu_backend_create(&whole, options, error);

    int64_t sites = lattice_volume(&box->lattice) / box->lattice.extent[TIME];
    Matrix *links = allocate(DIMENSIONS * sites, sizeof *links);
    for (int t = 0; backend && t < box->lattice.extent[TIME]; t++) {
        box->read_links(box, t * sites, sites, links);
        backend->write_links(backend, t * sites, sites, links);
    }
    free(links);
    return backend;
}
