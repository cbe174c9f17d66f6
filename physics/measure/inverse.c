// The solves of measurements, by defect correction: each pass solves for the residual at the
// force's precision, which moves under half the bytes, and then corrects the residual in full.
// Errors are in the norm |e|^2 = e^dag (A + m^2) e, where a residual r leaves at most |r| / m.
#include "physics/measure/parts.h"

#include <math.h>

// The size of D's rounding errors at the force's precision. A pass leaves about this part, over m,
// of the error that it began with.
static const double ROUNDING = 2e-6;

// Heavier solves are too short to repay smearing the links twice a pass.
static const double HEAVIEST = 0.1;

// Where mass times volume is less, a solve ends early by finding the few low modes one by one, and
// each pass would have to find them again.
static const double FEWEST_LOW_MODES = 200;

// Corrections any smaller would leave the range of double-float.
static const double TIGHTEST = 1e-25;

// Rounded passes that leave more than this part of the error are not worth their restarts.
static const double WORST_CONTRACTION = 0.02;

// Lets a pass that aimed at the goal count as having reached it, whatever the last digits.
static const double SLACK = 1.001;

typedef struct {
    Inversion *inversion;
    QuarkField *correction;
    Rational function;  // of the present pass
    double residual;    // its norm; the source's field holds it as a unit vector
    double goal;        // the residual that would do without rounding
    double error;       // of the solution so far
    double last_change; // the size of the latest correction; 0 before the first
    double contraction; // from ROUNDING, unless the corrections shrink more slowly
} Progress;

static Rational inverse_function(double mass, double tolerance) {
    return (Rational){.upper = INFINITY, .pole_count = 1, .poles = {{mass * mass, 1, tolerance}}};
}

static bool run_solves(const Measuring *m, const Inverse *inverse, Solve *solves, int count,
                       Precision precision) {
    for (int i = 0; i < count; i++) {
        solves[i].dirac = inverse->dirac;
        solves[i].max_iterations = m->max_iterations;
    }
    m->backend->solve(m->backend, solves, count, precision);
    if (!measuring_alive(m))
        return false;
    for (int i = 0; i < count; i++)
        if (!solves[i].converged)
            return error_set(m->error, STATUS_NUMERICS,
                             "a solve for the %s did not converge in %d iterations: raise "
                             "measure.max_iterations",
                             inverse->name, solves[i].iterations);
    return true;
}

static bool invert_at_once(const Measuring *m, const Inverse *inverse, Inversion *inversions,
                           int count) {
    const Rational function = inverse_function(inverse->mass, inverse->tolerance);
    Solve solves[INVERSION_BATCH];
    for (int i = 0; i < count; i++)
        solves[i] = (Solve){.function = &function,
                            .source = inversions[i].source,
                            .result = inversions[i].solution};
    if (!run_solves(m, inverse, solves, count, PRECISION_FULL))
        return false;
    for (int i = 0; i < count; i++)
        inversions[i].form = solves[i].form;
    return true;
}

// Returns the field's norm. Sums on a GPU are in fixed point, so a residual must not stay small.
static double normalise(Backend *backend, QuarkField *field) {
    double norm = sqrt(squared_norm(backend, field));
    if (norm > 0)
        backend->combine_quarks(backend, field, 0, 1 / norm, field);
    return norm;
}

// The form grows by 2 Re d^dag r - |d|^2, so that what it lacks is the square of the error.
static void apply_correction(Backend *backend, const Inverse *inverse, Progress *p,
                             QuarkField *hopped) {
    Inversion *inversion = p->inversion;
    QuarkField *r = inversion->source, *d = p->correction;
    if (inversion->solution)
        backend->combine_quarks(backend, inversion->solution, p->last_change > 0, p->residual, d);
    backend->hop(backend, hopped, &inverse->dirac, d, PRECISION_FULL);
    double shift = inverse->mass * inverse->mass, overlap = creal(backend->dot(backend, d, r));
    double square = shift * squared_norm(backend, d) + squared_norm(backend, hopped);
    inversion->form += p->residual * p->residual * (2 * overlap - square);

    double change = p->residual * sqrt(square);
    double unsolved = p->residual * p->function.poles[0].tolerance;
    if (p->last_change > 0)
        p->contraction = fmax(p->contraction, change / p->last_change);
    p->last_change = change;

    backend->combine_quarks(backend, r, 1, -shift, d);
    backend->hop(backend, d, &inverse->dirac, hopped, PRECISION_FULL);
    backend->combine_quarks(backend, r, 1, 1, d);
    p->residual *= normalise(backend, r);
    // The residual's own bound is rigorous but wide, since rounding fills it with high modes.
    p->error =
        fmin(p->residual / inverse->mass, fmax(unsolved / inverse->mass, p->contraction * change));
}

// Makes one pass, and keeps in `open` the inversions that need another.
static bool make_pass(const Measuring *m, const Inverse *inverse, Progress *open, int *count,
                      QuarkField *hopped) {
    bool rounded = true;
    for (int i = 0; i < *count; i++)
        rounded &= open[i].contraction <= WORST_CONTRACTION;
    Solve solves[INVERSION_BATCH];
    for (int i = 0; i < *count; i++) {
        Progress *p = &open[i];
        double aim = rounded ? fmax(p->goal, ROUNDING * p->error) : p->goal;
        p->function = inverse_function(inverse->mass, aim / p->residual);
        solves[i] = (Solve){
            .function = &p->function, .source = p->inversion->source, .result = p->correction};
    }
    if (!run_solves(m, inverse, solves, *count, rounded ? PRECISION_FORCE : PRECISION_FULL))
        return false;
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        apply_correction(m->backend, inverse, &open[i], hopped);
        if (rounded && open[i].error * inverse->mass > SLACK * open[i].goal)
            open[kept++] = open[i];
    }
    *count = kept;
    return measuring_alive(m);
}

bool invert_in_passes(const Measuring *m, const Inverse *inverse, Inversion *inversions,
                      int count) {
    Backend *backend = m->backend;
    QuarkField *corrections[INVERSION_BATCH];
    QuarkField *hopped = backend->new_quark(backend, !inverse->parity);
    Progress open[INVERSION_BATCH];
    for (int i = 0; i < count; i++) {
        double norm = normalise(backend, inversions[i].source);
        inversions[i].form = 0;
        corrections[i] = backend->new_quark(backend, inverse->parity);
        open[i] = (Progress){&inversions[i],   corrections[i],
                             .residual = norm, .goal = inverse->tolerance * norm,
                             .error = norm,    .contraction = ROUNDING / inverse->mass};
    }
    bool alive = measuring_alive(m);
    for (int left = count; alive && left > 0;)
        alive = make_pass(m, inverse, open, &left, hopped);
    for (int i = 0; i < count; i++)
        backend->free_quark(backend, corrections[i]);
    backend->free_quark(backend, hopped);
    return alive;
}

bool invert(const Measuring *m, const Inverse *inverse, Inversion *inversions, int count) {
    double mass = inverse->mass, volume = (double)lattice_volume(&m->backend->lattice);
    bool pays =
        mass < HEAVIEST && mass * volume >= FEWEST_LOW_MODES && inverse->tolerance >= TIGHTEST;
    return (pays ? invert_in_passes : invert_at_once)(m, inverse, inversions, count);
}
