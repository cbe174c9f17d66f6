// Multi-shift conjugate gradients. The system with the smallest shift is iterated; the residual of
// every other one is a multiple zeta of its residual, so all share one product with A a step.
#include "physics/interrupt.h"
#include "validation/reference/quarks.h"

#include <math.h>

// A step is x += alpha p, r -= alpha (A + shift) p, p = r + beta p.
typedef struct {
    double alpha, beta;
} Step;

typedef struct {
    double zeta, previous_zeta;
    bool active;
    Vector *x, *p; // nullptr if only the form is wanted
} Shifted;

// Follows a step of the iterated system, whose shift is smaller by `gap` and whose new residual is
// `residual`. Returns this system's step length.
static double follow(const Reference *r, Shifted *s, double gap, Step step, Step previous,
                     const Vector *residual) {
    double ratio = s->previous_zeta * previous.alpha /
                   (step.alpha * previous.beta * (s->previous_zeta - s->zeta) +
                    s->previous_zeta * previous.alpha * (1 + gap * step.alpha));
    double alpha = step.alpha * ratio, beta = step.beta * ratio * ratio, zeta = s->zeta * ratio;
    s->previous_zeta = s->zeta;
    s->zeta = zeta;
    Vector *restrict x = s->x, *restrict p = s->p;
    if (x) {
        PARALLEL_FOR (n, r->volume / 2)
            FOR_COLOURS (i) {
                x[n].e[i] += alpha * p[n].e[i];
                p[n].e[i] = zeta * residual[n].e[i] + beta * p[n].e[i];
            }
    }
    return alpha;
}

// Drops the systems that have converged, and says whether any is left.
static bool any_active(Shifted *systems, const Rational *function, double relative_residual) {
    bool any = false;
    for (int i = 0; i < function->pole_count; i++) {
        if (systems[i].zeta * relative_residual <= function->poles[i].tolerance)
            systems[i].active = false;
        any |= systems[i].active;
    }
    return any;
}

// The steps define the Lanczos matrix T, whose eigenvalues are the Ritz values. They are all below
// `bound` for as long as the pivots of bound - T stay positive.
static double next_pivot(double pivot, double bound, Step step, Step previous) {
    double diagonal = 1 / step.alpha + previous.beta / previous.alpha;
    return bound - diagonal - previous.beta / (previous.alpha * previous.alpha * pivot);
}

void multi_shift_cg(Reference *r, Solve *solve, Vector *solutions) {
    const Rational *function = solve->function;
    const Pole *poles = function->poles;
    size_t size = r->volume / 2;
    solve->form = NAN;
    solve->iterations = 0;
    solve->converged = solve->above_range = false;
    Vector *residual = vectors_new(r, 4 + (solutions ? function->pole_count : 0));
    if (!dirac_select(r, &solve->dirac)) {
        free(residual);
        return;
    }
    Vector *p = residual + size, *dp = p + size, *ddp = dp + size;
    const Vector *b = solve->source->sites;
    Parity parity = solve->source->parity;

    Shifted systems[MAX_POLES];
    for (int i = 0; i < function->pole_count; i++) {
        systems[i] = (Shifted){.zeta = 1, .previous_zeta = 1, .active = true};
        if (solutions) {
            systems[i].x = solutions + i * size;
            systems[i].p = ddp + (i + 1) * size;
            vectors_combine(r, systems[i].p, 0, 1, b);
        }
    }
    vectors_combine(r, residual, 0, 1, b);
    vectors_combine(r, p, 0, 1, b);
    double source_norm = vectors_real_dot(r, b, b), norm = source_norm, pivot = 1;
    double shift = poles[0].shift;
    Step previous = {.alpha = 1};
    solve->form = function->constant * source_norm;

    while (isfinite(norm)) {
        solve->converged = norm == 0 || !any_active(systems, function, sqrt(norm / source_norm));
        if (solve->converged || solve->iterations >= solve->max_iterations || interrupted())
            break;
        dirac_apply(r, dp, !parity, p);
        dirac_apply(r, ddp, parity, dp);
        vectors_combine(r, ddp, -1, shift, p);
        Step step = {.alpha = norm / vectors_real_dot(r, p, ddp)};
        vectors_combine(r, residual, 1, -step.alpha, ddp);
        double new_norm = vectors_real_dot(r, residual, residual);
        step.beta = new_norm / norm;
        vectors_combine(r, p, step.beta, 1, residual);

        // b^dag x is the sum of alpha |r|^2 over the steps, which rounding hardly disturbs.
        for (int i = 0; i < function->pole_count; i++)
            if (systems[i].active) {
                double own_norm = systems[i].zeta * systems[i].zeta * norm;
                double alpha =
                    follow(r, &systems[i], poles[i].shift - shift, step, previous, residual);
                solve->form += poles[i].residue * alpha * own_norm;
            }
        pivot = next_pivot(pivot, function->upper + shift, step, previous);
        solve->above_range |= pivot <= 0;
        previous = step;
        norm = new_norm;
        solve->iterations++;
    }
    free(residual);
}

static void solve_one(Reference *r, Solve *solve) {
    const Rational *function = solve->function;
    bool vectors = solve->result || solve->solutions;
    Vector *solutions = vectors ? vectors_new(r, function->pole_count) : nullptr;
    multi_shift_cg(r, solve, solutions);
    if (solutions && !failed(r)) {
        if (solve->result)
            vectors_combine(r, solve->result->sites, 0, function->constant, solve->source->sites);
        for (int i = 0; i < function->pole_count; i++) {
            const Vector *x = solutions + (size_t)i * (r->volume / 2);
            if (solve->result)
                vectors_combine(r, solve->result->sites, 1, function->poles[i].residue, x);
            if (solve->solutions)
                vectors_combine(r, solve->solutions[i]->sites, 0, 1, x);
        }
    }
    free(solutions);
}

static void solve(Backend *backend, Solve *solves, int count, Precision) {
    for (int i = 0; i < count; i++)
        solve_one(reference_of(backend), &solves[i]);
}

void install_solver(Backend *backend) {
    backend->solve = solve;
}
