#include "gpu/quarks.h"

#include "gpu/operations.h"
#include "gpu/sums.h"

#include <math.h>
#include <stdlib.h>

static void combine(Gpu *gpu, QuarkVector to, double keep, double add, QuarkVector from,
                    Address norm) {
    CombineArgs args = {.to = to.address,
                        .from = from.address,
                        .norm = norm,
                        .keep = keep,
                        .add = add,
                        .count = (uint32_t)(used_quark_bytes(gpu, PRECISION_FULL) / 16),
                        .to_full = to.precision == PRECISION_FULL,
                        .from_full = from.precision == PRECISION_FULL};
    LAUNCH(gpu, KERNEL(combine, PRECISION_FULL), args.count, args);
}

static void add_dot(Gpu *gpu, const QuarkField *a, const QuarkField *b, Address sums) {
    DotArgs args = {a->address, b->address, sums};
    LAUNCH(gpu, KERNEL(dot, PRECISION_FULL), gpu->globals.region.half_volume, args);
}

void combine_vectors(Gpu *gpu, QuarkVector to, double keep, double add, QuarkVector from) {
    combine(gpu, to, keep, add, from, 0);
}

void normalise_into(Gpu *gpu, QuarkVector to, const QuarkField *from, Address norm) {
    add_dot(gpu, from, from, norm);
    SharedSums shared = {{norm}, 1, SUM_LIMBS + 1};
    share_sums_end(gpu, shared, share_sums_begin(gpu, shared));
    combine(gpu, to, 0, 1, vector_of(from), norm);
}

static QuarkField *new_quark(Backend *backend, Parity parity) {
    Gpu *gpu = gpu_of(backend);
    QuarkField *quark = allocate(1, sizeof *quark);
    *quark = (QuarkField){take_quark(gpu, PRECISION_FULL), parity};
    copy_bytes(gpu, quark->address, 0, quark_bytes(gpu, PRECISION_FULL));
    return quark;
}

static void free_quark(Backend *backend, QuarkField *quark) {
    if (quark)
        give_back(gpu_of(backend), &quark->address);
    free(quark);
}

static void fill_quark(Backend *backend, QuarkField *quark, const Source *source) {
    Gpu *gpu = gpu_of(backend);
    SourceArgs args = {.field = quark->address,
                       .noise = noise_arguments(source->noise),
                       .parity = quark->parity,
                       .colour = source->gaussian ? -1 : source->colour};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        args.stride[mu] = source->stride[mu];
        args.first[mu] = source->first[mu] % source->stride[mu];
    }
    LAUNCH(gpu, KERNEL(source, PRECISION_FULL), gpu->globals.region.half_volume, args);
}

static void combine_quarks(Backend *backend, QuarkField *a, double keep, double add,
                           const QuarkField *b) {
    combine_vectors(gpu_of(backend), vector_of(a), keep, add, vector_of(b));
}

static double complex dot(Backend *backend, const QuarkField *a, const QuarkField *b) {
    Gpu *gpu = gpu_of(backend);
    double parts[2];
    add_dot(gpu, a, b, sums_begin(gpu, 2));
    sums_read(gpu, 2, parts);
    return parts[0] + I * parts[1];
}

static void slice_norms(Backend *backend, const QuarkField *a, int axis, double *sums) {
    constexpr int WIDTH = 128;
    Gpu *gpu = gpu_of(backend);
    int count = 8 * backend->lattice.extent[axis];
    int own_count = 8 * gpu->globals.box[axis];
    int64_t groups = ((int64_t)2 * gpu->globals.region.half_volume / own_count + WIDTH - 1) / WIDTH;
    SliceArgs args = {.field = a->address,
                      .sums = sums_begin(gpu, 2 * count),
                      .parity = a->parity,
                      .axis = axis,
                      .groups_per_sum = (uint32_t)groups};
    args.units = args.sums + count * sizeof(int64_t[SUM_LIMBS]);
    for (int find_units = 1; find_units >= 0; find_units--) {
        LAUNCH(gpu, KERNEL(slice_norms, PRECISION_FULL, .width = WIDTH, .options = {find_units}),
               own_count * groups * WIDTH, args);
        if (find_units)
            share_maxima(gpu, args.units, count);
    }
    sums_read(gpu, count, sums);
    const double *units = read_bytes(gpu, args.units, count * (int64_t)sizeof(double));
    for (int i = 0; units && i < count; i++)
        sums[i] = units[i] > 0 ? ldexp(sums[i], 2 * ilogb(units[i])) : 0;
}

void gpu_install_quarks(Backend *backend) {
    backend->new_quark = new_quark;
    backend->free_quark = free_quark;
    backend->fill_quark = fill_quark;
    backend->combine_quarks = combine_quarks;
    backend->dot = dot;
    backend->slice_norms = slice_norms;
}
