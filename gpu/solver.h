// The multi-shift solver: Golub-Kahan bidiagonalisation of D, with up to MAX_BATCH sources in each
// pass over the links. Its scalars stay on the device; the host only learns, a round of RING
// iterations late, which solves have finished, and lets others take their places.
#pragma once

#include "gpu/dirac.h"

// What a solve leaves, in its precision.
typedef struct {
    const Solve *solve;
    Address solutions[POLE_LIMIT]; // x_i; all the same, sum_i residue_i x_i, if that is enough
    Address spare[POLE_LIMIT];     // free to use
} Solutions;

typedef struct {
    Precision precision;
    const Tape *tape;    // to build the links from, or nullptr
    bool every_solution; // otherwise those that the Solve asks for
    // Called as each solve converges, in an order that depends on the memory available.
    void (*harvest)(Gpu *, const Hop *, const Solutions *, const void *context);
    const void *context;
} SolverJob;

void solver_run(Gpu *gpu, Solve *solves, int count, const SolverJob *job);

// The quark vectors that one solve holds.
int solver_vectors(int poles, bool every_solution);
