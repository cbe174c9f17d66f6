// The device memory that a workload needs: what the caller holds, plus the hungriest operation.
#include "gpu/solver.h"

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// For each site.
static int64_t solve_bytes(const Workload *work, Precision precision, bool for_force) {
    const SmearingSteps *steps = smearing_steps(&work->smearing);
    int poles = for_force ? work->force_poles : work->full_poles;
    int64_t solving = DIMENSIONS * route_bytes(&work->smearing, precision) +
                      solver_vectors(poles, for_force) * vector_bytes(precision) / 2;
    if (!steps)
        return solving;
    int64_t matrix = link_bytes(FORMAT_MATRIX, precision);
    if (for_force) {
        int derivatives = 1 + steps->naik + (steps->naik && work->naik_epsilon);
        solving += DIMENSIONS * (steps->level_count(&work->smearing) - 1 + derivatives) * matrix;
    }
    return larger(solving, steps->peak_matrices(&work->smearing, for_force) * matrix);
}

int64_t gpu_bytes_needed(const Workload *work) {
    int64_t held =
        DIMENSIONS * ((1 + work->saved_links) * GAUGE_BYTES + work->momenta * MOMENTUM_BYTES) +
        work->quark_fields * vector_bytes(PRECISION_FULL) / 2;
    int64_t kicking = (int64_t)4 * GAUGE_BYTES; // Wilson loops; the gauge force needs less
    if (work->quarks)
        kicking = larger(kicking, solve_bytes(work, work->force_precision, true));
    int64_t working = larger(kicking + (int64_t)DIMENSIONS * work->force_momenta * MOMENTUM_BYTES,
                             work->quarks ? solve_bytes(work, PRECISION_FULL, false) : 0);
    Lattice stored = stored_lattice(&work->lattice, work->grid);
    int64_t slab = slab_bytes(&stored);
    int64_t gaps = smearing_steps(&work->smearing) ? slab : slab / 2; // between the fields
    int64_t slabs = ((held + working) * padded_volume(&stored) + gaps + slab - 1) / slab;
    return slabs * slab + fixed_bytes(&work->lattice);
}

int64_t gpu_allocation_needed(const Lattice *lattice) {
    return link_bytes(FORMAT_MATRIX, PRECISION_FULL) * padded_volume(lattice);
}
