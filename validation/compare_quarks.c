#include "validation/compare.h"

#include <math.h>
#include <stdio.h>

constexpr int MAX_ITERATIONS = 20000;

typedef struct {
    Twins *twins;
    Dirac dirac;
    char label[80];        // tells the operators of one theory apart
    Rational functions[2]; // by Precision
    QuarkField *source[SIDES], *odd[SIDES], *result[SIDES], *solutions[SIDES][COMPARED_POLES];
} Quarks;

static double solve_limit(Precision precision) {
    return precision == PRECISION_FULL ? LIMIT_TIGHT_SOLVE : LIMIT_MIXED_SOLVE;
}

static Rational spread_poles(double smallest_shift, double tolerance) {
    Rational function = {.constant = 0.25, .upper = INFINITY, .pole_count = COMPARED_POLES};
    for (int i = 0; i < COMPARED_POLES; i++) {
        double shift = smallest_shift * pow(4, i);
        function.poles[i] = (Pole){shift, sqrt(shift) / 2, tolerance};
    }
    return function;
}

static Solve solve_on(const Quarks *q, int side, Precision precision) {
    return (Solve){.dirac = q->dirac,
                   .function = &q->functions[precision],
                   .source = q->source[side],
                   .max_iterations = MAX_ITERATIONS};
}

static void fill_gaussian(const Quarks *q, int side, QuarkField *field, uint32_t instance) {
    Source source = gaussian_source((Noise){q->twins->key, 7, PURPOSE_PSEUDOFERMION, instance});
    twin(q->twins, side)->fill_quark(twin(q->twins, side), field, &source);
}

static void compare_hops(const Quarks *q) {
    Twins *twins = q->twins;
    Backend *device = twins->device, *reference = twins->reference;
    for (Parity to = EVEN; to <= ODD; to++) {
        QuarkField *const *in = to == ODD ? q->source : q->odd;
        QuarkField *const *out = to == ODD ? q->odd : q->result;
        for (int side = 0; side < SIDES; side++)
            fill_gaussian(q, side, in[side], 0);
        const char *parity = to == ODD ? "odd" : "even";
        twins_check(twins, quark_difference(twins, in[DEVICE], in[REFERENCE]), 1e-14,
                    "Gaussians: %s sites%s", to == ODD ? "even" : "odd", q->label);
        reference->hop(reference, out[REFERENCE], &q->dirac, in[REFERENCE], PRECISION_FULL);
        for (Precision precision = PRECISION_FORCE; precision <= PRECISION_FULL; precision++) {
            device->hop(device, out[DEVICE], &q->dirac, in[DEVICE], precision);
            twins_check(twins, quark_difference(twins, out[DEVICE], out[REFERENCE]),
                        precision == PRECISION_FULL ? LIMIT_ROUNDING : LIMIT_MIXED_KERNEL,
                        "Dirac operator to %s sites, %s%s", parity, PRECISION_WORDS[precision],
                        q->label);
        }
        Dirac coarse = q->dirac;
        coarse.coarse = true;
        device->hop(device, out[DEVICE], &coarse, in[DEVICE], PRECISION_FORCE);
        twins_check(twins, quark_difference(twins, out[DEVICE], out[REFERENCE]),
                    LIMIT_COARSE_KERNEL, "Dirac operator to %s sites, coarse%s", parity, q->label);
    }
}

// A back end may take one route for the separate solutions and another for their sum alone.
static Solve run_solve(Quarks *q, int side, Precision precision, bool separately) {
    Solve solve = solve_on(q, side, precision);
    solve.result = q->result[side];
    solve.solutions = separately ? q->solutions[side] : nullptr;
    twin(q->twins, side)->solve(twin(q->twins, side), &solve, 1, precision);
    return solve;
}

// The same solve within a batch must give the same bits as `alone`.
static double batch_difference(const Quarks *q, const Solve *alone, Precision precision) {
    Backend *device = q->twins->device;
    QuarkField *other = q->solutions[DEVICE][0], *result = q->solutions[DEVICE][1];
    fill_gaussian(q, DEVICE, other, 1);
    Solve batch[COMPARED_BATCH];
    for (int i = 0; i < COMPARED_BATCH; i++)
        batch[i] = solve_on(q, DEVICE, precision);
    for (int i = 0; i < COMPARED_BATCH; i += 2)
        batch[i].source = other;
    batch[1].result = result;
    device->solve(device, batch, COMPARED_BATCH, precision);

    Twins both_on_device = {.device = device, .reference = device};
    double difference = quark_difference(&both_on_device, result, alone->result);
    for (int i = 1; i < COMPARED_BATCH; i++)
        difference += fabs(batch[i].form / (i % 2 ? alone->form : batch[0].form) - 1);
    return difference;
}

static void compare_solves(Quarks *q) {
    Twins *twins = q->twins;
    Solve exact = run_solve(q, REFERENCE, PRECISION_FULL, true);
    for (Precision precision = PRECISION_FORCE; precision <= PRECISION_FULL; precision++) {
        const char *word = PRECISION_WORDS[precision];
        Solve solve = run_solve(q, DEVICE, precision, true);
        double limit = solve_limit(precision);
        twins_check(twins, !solve.converged + !exact.converged, 0, "solver: unconverged, %s%s",
                    word, q->label);
        for (int i = 0; i < COMPARED_POLES; i++)
            twins_check(
                twins, quark_difference(twins, q->solutions[DEVICE][i], q->solutions[REFERENCE][i]),
                limit, "solver: shift %g, %s%s", solve.function->poles[i].shift, word, q->label);
        solve = run_solve(q, DEVICE, precision, false);
        twins_check(twins, quark_difference(twins, solve.result, exact.result), limit,
                    "solver: sum of the poles, %s%s", word, q->label);
        twins_check(twins, fabs(solve.form / exact.form - 1),
                    precision == PRECISION_FULL ? LIMIT_ROUNDING : LIMIT_MIXED_KERNEL,
                    "solver: quadratic form, %s%s", word, q->label);
        twins_check(twins, batch_difference(q, &solve, precision), 0,
                    "solver: alone and in a batch, %s%s", word, q->label);
    }
}

static void kick(const Quarks *q, int side, Momenta *p, Precision precision) {
    Backend *backend = twin(q->twins, side);
    Solve solve = solve_on(q, side, precision);
    solve.step = 0.25;
    backend->combine_momenta(backend, p, 0, 0, nullptr);
    backend->kick_quarks(backend, p, &solve, 1, precision);
}

static void compare_force(const Quarks *q) {
    Twins *twins = q->twins;
    Momenta *p[SIDES];
    for (int side = 0; side < SIDES; side++)
        p[side] = twin(twins, side)->new_momenta(twin(twins, side));
    kick(q, REFERENCE, p[REFERENCE], PRECISION_FULL);
    for (Precision precision = PRECISION_FORCE; precision <= PRECISION_FULL; precision++) {
        kick(q, DEVICE, p[DEVICE], precision);
        twins_check(twins, momenta_difference(twins, p), solve_limit(precision),
                    "force of the poles, %s%s", PRECISION_WORDS[precision], q->label);
    }
    Quarks coarse = *q;
    coarse.dirac.coarse = true;
    kick(&coarse, DEVICE, p[DEVICE], PRECISION_FORCE);
    twins_check(twins, momenta_difference(twins, p), LIMIT_COARSE_SOLVE,
                "force of the poles, coarse%s", q->label);
    for (int side = 0; side < SIDES; side++)
        twin(twins, side)->free_momenta(twin(twins, side), p[side]);
}

void compare_quark_operations(Twins *twins, Dirac dirac, double smallest_shift) {
    Quarks q = {.twins = twins,
                .dirac = dirac,
                .functions = {[PRECISION_FORCE] = spread_poles(smallest_shift, 1e-6),
                              [PRECISION_FULL] = spread_poles(smallest_shift, TIGHT_TOLERANCE)}};
    if (dirac.naik_epsilon != 0 || dirac.imaginary_mu != 0)
        snprintf(q.label, sizeof q.label, " (epsilon %.3g, mu %.3g)", dirac.naik_epsilon,
                 dirac.imaginary_mu);
    for (int side = 0; side < SIDES; side++) {
        Backend *backend = twin(twins, side);
        q.source[side] = backend->new_quark(backend, EVEN);
        q.odd[side] = backend->new_quark(backend, ODD);
        q.result[side] = backend->new_quark(backend, EVEN);
        for (int i = 0; i < COMPARED_POLES; i++)
            q.solutions[side][i] = backend->new_quark(backend, EVEN);
    }
    compare_hops(&q); // leaves the sources filled
    compare_solves(&q);
    compare_force(&q);
    for (int side = 0; side < SIDES; side++) {
        Backend *backend = twin(twins, side);
        backend->free_quark(backend, q.source[side]);
        backend->free_quark(backend, q.odd[side]);
        backend->free_quark(backend, q.result[side]);
        for (int i = 0; i < COMPARED_POLES; i++)
            backend->free_quark(backend, q.solutions[side][i]);
    }
}

void compare_operators(Twins *twins, const Theory *theory, double force_filter,
                       double smallest_shift, int most) {
    for (int f = 0; f < theory->flavour_count && most > 0; f++) {
        Dirac dirac = theory_dirac(theory, f);
        bool seen = false;
        for (int earlier = 0; earlier < f; earlier++) {
            Dirac other = theory_dirac(theory, earlier);
            seen |= dirac_equal(&dirac, &other);
        }
        if (seen)
            continue;
        dirac.smearing.force_filter = force_filter;
        compare_quark_operations(twins, dirac, smallest_shift);
        most--;
    }
}
