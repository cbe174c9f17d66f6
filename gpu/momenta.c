#include "gpu/halo.h"
#include "gpu/operations.h"
#include "gpu/sums.h"

#include <math.h>
#include <stdlib.h>

static Momenta *new_momenta(Backend *backend) {
    Momenta *momenta = allocate(1, sizeof *momenta);
    momenta->field = take_zeroed_field(gpu_of(backend), MOMENTUM_BYTES);
    return momenta;
}

static void free_momenta(Backend *backend, Momenta *momenta) {
    if (momenta)
        give_back_field(gpu_of(backend), &momenta->field);
    free(momenta);
}

static void draw_momenta(Backend *backend, Momenta *momenta, Noise noise) {
    DrawMomentaArgs args = {momenta->field, noise_arguments(noise)};
    LAUNCH_SITES(gpu_of(backend), KERNEL(draw_momenta, PRECISION_FULL), args);
}

static void combine_momenta(Backend *backend, Momenta *p, double keep, double add,
                            const Momenta *q) {
    CombineMomentaArgs args = {
        .to = p->field, .from = q ? q->field : p->field, .keep = keep, .add = q ? add : 0};
    LAUNCH_SITES(gpu_of(backend), KERNEL(combine_momenta, PRECISION_FULL), args);
}

static void add_laplacian(Backend *backend, Momenta *p, double add, const Momenta *q) {
    Gpu *gpu = gpu_of(backend);
    fill_gauge_halo(gpu, 1);
    fill_momenta_halo(gpu, q->field, 1);
    StepArgs args = {.momenta = p->field, .links = gpu->links, .other = q->field, .step = add};
    LAUNCH_SITES(gpu, KERNEL(laplacian, PRECISION_FULL), args);
}

static void reduce_norms(Gpu *gpu, const Momenta *momenta, bool largest) {
    MeasureArgs args = {momenta->field, sums_begin(gpu, 1)};
    LAUNCH_SITES(gpu, KERNEL(momentum_norms, PRECISION_FULL, .options = {largest}), args);
}

static double kinetic_energy(Backend *backend, const Momenta *momenta) {
    double sum;
    reduce_norms(gpu_of(backend), momenta, false);
    sums_read(gpu_of(backend), 1, &sum);
    return sum / 2;
}

static double largest_momentum(Backend *backend, const Momenta *momenta) {
    reduce_norms(gpu_of(backend), momenta, true);
    return sqrt(maximum_read(gpu_of(backend)));
}

void gpu_install_momenta(Backend *backend) {
    backend->new_momenta = new_momenta;
    backend->free_momenta = free_momenta;
    backend->draw_momenta = draw_momenta;
    backend->combine_momenta = combine_momenta;
    backend->add_laplacian = add_laplacian;
    backend->kinetic_energy = kinetic_energy;
    backend->largest_momentum = largest_momentum;
}
