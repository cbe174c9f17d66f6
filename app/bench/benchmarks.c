#include "app/bench/benchmarks.h"

#include <math.h>

static const double FORCE_RESIDUAL = 1e-6, EXACT_RESIDUAL = 1e-10;

static Noise bench_noise(int instance) {
    return (Noise){.key = 1, .purpose = PURPOSE_TEST, .instance = instance};
}

static Dirac bench_dirac(const Bench *bench) {
    return theory_dirac(&bench->file->theory, 0);
}

static Rational shifts(double tolerance) {
    Rational function = {.upper = INFINITY, .pole_count = BENCH_SHIFTS};
    for (int i = 0; i < BENCH_SHIFTS; i++) {
        double shift = 1e-4 + 2.5e-5 * pow(3, i);
        function.poles[i] = (Pole){.shift = shift, .residue = shift, .tolerance = tolerance};
    }
    return function;
}

static void copy(Bench *bench, Precision, int) {
    bench->backend->restore_links(bench->backend, bench->start);
}

static void gaussians(Bench *bench, Precision, int) {
    bench->backend->draw_momenta(bench->backend, bench->momenta, bench_noise(0));
}

static void drift(Bench *bench, Precision, int count) {
    for (int i = 0; i < count; i++)
        bench->backend->drift(bench->backend, bench->momenta, i % 2 ? -0.02 : 0.02);
}

static void gauge_force(Bench *bench, Precision precision, int) {
    bench->backend->kick_gauge(bench->backend, bench->momenta,
                               theory_gauge_action(&bench->file->theory), 1e-6, precision);
}

static void loops(Bench *bench, Precision, int) {
    bench->backend->loops(bench->backend, false);
}

static void clover(Bench *bench, Precision, int) {
    bench->backend->clover(bench->backend);
}

static void hop(Bench *bench, Precision precision, int) {
    Dirac dirac = bench_dirac(bench);
    bench->backend->hop(bench->backend, bench->hopped, &dirac, bench->sources[0], precision);
}

// A drift, even by nothing, makes a back end smear again.
static void smear(Bench *bench, Precision precision, int count) {
    bench->backend->drift(bench->backend, bench->momenta, 0);
    hop(bench, precision, count);
}

// One iteration is enough to give every pole a solution to work on.
static void fermion_force(Bench *bench, Precision precision, int) {
    Rational function = shifts(FORCE_RESIDUAL);
    Solve solve = {bench_dirac(bench), &function, bench->sources[0], .max_iterations = 1,
                   .step = 1e-6};
    bench->backend->drift(bench->backend, bench->momenta, 0);
    bench->backend->kick_quarks(bench->backend, bench->momenta, &solve, 1, precision);
}

// Solves for the first `count` sources, into the sets of solutions from number `into` on.
static void solve_into(Bench *bench, Dirac dirac, Precision precision, int count, int into) {
    Backend *backend = bench->backend;
    // The true residual ends slightly above the iterated one.
    Rational function =
        shifts(precision == PRECISION_FULL ? 0.99 * EXACT_RESIDUAL : FORCE_RESIDUAL);
    Solve solves[BENCH_SOURCES];
    for (int n = 0; n < count; n++) {
        QuarkField **solutions = bench->solutions[into + n];
        for (int i = 0; i < BENCH_SHIFTS; i++)
            solutions[i] = solutions[i] ? solutions[i] : backend->new_quark(backend, EVEN);
        solves[n] = (Solve){dirac, &function, bench->sources[n], .max_iterations = 100000,
                            .solutions = solutions};
    }
    backend->solve(backend, solves, count, precision);
    bench->iterations = solves[0].iterations;
    if (!solves[0].converged && backend->error.status == STATUS_OK)
        error_set(bench->error, STATUS_NUMERICS, "the benchmark's solve did not converge");
}

static void solve(Bench *bench, Precision precision, int count) {
    solve_into(bench, bench_dirac(bench), precision, count, 0);
}

static void solve_coarsely(Bench *bench, Precision precision, int count) {
    Dirac dirac = bench_dirac(bench);
    dirac.coarse = true;
    solve_into(bench, dirac, precision, count, 0);
}

static double norm(Backend *backend, const QuarkField *field) {
    return sqrt(squared_norm(backend, field));
}

// The largest over the shifts, against solutions in full precision.
static double solution_error(Bench *bench) {
    Backend *backend = bench->backend;
    solve_into(bench, bench_dirac(bench), PRECISION_FULL, 1, 1);
    double largest = 0;
    for (int i = 0; i < BENCH_SHIFTS; i++) {
        QuarkField *x = bench->solutions[0][i], *exact = bench->solutions[1][i];
        backend->combine_quarks(backend, x, 1, -1, exact);
        largest = fmax(largest, norm(backend, x) / norm(backend, exact));
    }
    return largest;
}

// The largest over the shifts.
static double true_residual(Bench *bench) {
    Backend *backend = bench->backend;
    Dirac dirac = bench_dirac(bench);
    Rational function = shifts(0);
    QuarkField *residual = backend->new_quark(backend, EVEN);
    double largest = 0;
    for (int i = 0; i < BENCH_SHIFTS; i++) {
        backend->hop(backend, bench->hopped, &dirac, bench->solutions[0][i], PRECISION_FULL);
        backend->hop(backend, residual, &dirac, bench->hopped, PRECISION_FULL);
        backend->combine_quarks(backend, residual, 1, -function.poles[i].shift,
                                bench->solutions[0][i]);
        backend->combine_quarks(backend, residual, 1, 1, bench->sources[0]);
        largest = fmax(largest, norm(backend, residual) / norm(backend, bench->sources[0]));
    }
    backend->free_quark(backend, residual);
    return largest;
}

// Of the first flavour alone.
static void run_measurement(Bench *bench, MeasureSettings settings) {
    Theory theory = bench->file->theory;
    theory.flavour_count = theory.flavour_count > 0;
    Results results = {};
    measure(bench->backend, &theory, &settings, 1, 1, &results, bench->error);
    results_free(&results);
}

static MeasureSettings flow_settings(FlowAction action, int steps) {
    const double step = 0.02;
    return (MeasureSettings){
        .flow = {.every = 1, .action = action, .step = step, .until = steps * step}};
}

static void wilson_flow(Bench *bench, Precision, int count) {
    run_measurement(bench, flow_settings(FLOW_WILSON, count));
}

static void zeuthen_flow(Bench *bench, Precision, int count) {
    run_measurement(bench, flow_settings(FLOW_ZEUTHEN, count));
}

static void wilson_loops(Bench *bench, Precision, int) {
    run_measurement(bench, (MeasureSettings){.wilson_loops = {.every = 1}});
}

static void condensate(Bench *bench, Precision, int count) {
    run_measurement(bench, (MeasureSettings){.condensate = {.every = 1, .vectors = count}});
}

static void mesons(Bench *bench, Precision, int) {
    run_measurement(bench, (MeasureSettings){.mesons = {.every = 1}});
}

#define FORCE .precision = PRECISION_FORCE
#define FULL .precision = PRECISION_FULL

const Benchmark BENCHMARKS[] = {
    {"copy", "copying the links", copy, FULL, .count = 1},
    {"gaussians", "drawing the momenta", gaussians, FULL, .count = 1},
    {"drift", "the link update", drift, FULL, .count = 2},
    {"gauge_force", "the gauge force", gauge_force, FORCE, .count = 1},
    {"gauge_force_exact", "the same at full precision", gauge_force, FULL, .count = 1},
    {"smear", "making the force's links, and one hop", smear, FORCE, 1, .quarks = true},
    {"smear_exact", "the same at full precision", smear, FULL, 1, .quarks = true},
    {"hop_exact", "D on one parity in full precision", hop, FULL, 1, .quarks = true},
    {"fermion_force", "a force of 12 poles, with smearing but no solve", fermion_force, FORCE, 1,
     .quarks = true},
    {"solve_force_1", "12 shifts to 1e-6", solve, FORCE, 1, true, "solution_error", solution_error},
    {"solve_force_4", "the same, for one source of four", solve, FORCE, 4, .quarks = true},
    {"solve_coarse_1", "solve_force_1 on coarse links", solve_coarsely, FORCE, 1, true,
     "coarse_error", solution_error},
    {"solve_coarse_4", "the same, for one source of four", solve_coarsely, FORCE, 4,
     .quarks = true},
    {"solve_exact_2", "12 shifts to 1e-10, for one source of two", solve, FULL, 2, true,
     "true_residual", true_residual},
    {"loops", "plaquette, rectangle and Polyakov loop", loops, FULL, .count = 1},
    {"clover", "clover energy and charge", clover, FULL, .count = 1},
    {"flow_step", "a Wilson-flow step and its observables", wilson_flow, FULL, .count = 10},
    {"zeuthen_step", "the same for the Zeuthen flow", zeuthen_flow, FULL, .count = 10},
    {"wilson_loops", "all loops up to half the extents", wilson_loops, FULL, .count = 1},
    {"condensate", "one noise vector of four, first flavour", condensate, FULL, 4, .quarks = true},
    {"mesons", "correlators from a point, first flavour", mesons, FULL, 1, .quarks = true},
};
const int BENCHMARK_COUNT = COUNT_OF(BENCHMARKS);

Workload bench_workload(const RunFile *file) {
    Workload work = {.lattice = file->lattice};
    MeasureSettings settings = flow_settings(FLOW_ZEUTHEN, 1);
    work.quarks = file->theory.flavour_count > 0;
    settings.condensate = (TraceSettings){.every = work.quarks, .vectors = BENCH_SOURCES};
    settings.mesons.every = work.quarks;
    measure_workload(&settings, &file->theory, &work);
    work.saved_links++;
    work.momenta++;
    work.quark_fields += work.quarks ? BENCH_SOURCES * (1 + BENCH_SHIFTS) + 2 : 0;
    work.smearing = file->theory.smearing;
    work.force_poles = BENCH_SHIFTS;
    work.full_poles = 2 * BENCH_SHIFTS; // every solution is kept
    return work;
}

Bench bench_open(Backend *backend, const RunFile *file, Error *error) {
    Bench bench = {backend, file, error, .start = backend->save_links(backend),
                   .momenta = backend->new_momenta(backend)};
    backend->draw_momenta(backend, bench.momenta, bench_noise(0));
    if (file->theory.flavour_count == 0)
        return bench;
    bench.hopped = backend->new_quark(backend, ODD);
    for (int n = 0; n < BENCH_SOURCES; n++) {
        bench.sources[n] = backend->new_quark(backend, EVEN);
        Source noise = gaussian_source(bench_noise(1 + n));
        backend->fill_quark(backend, bench.sources[n], &noise);
    }
    return bench;
}

void bench_close(Bench *bench) {
    Backend *backend = bench->backend;
    for (int n = 0; n < BENCH_SOURCES; n++) {
        backend->free_quark(backend, bench->sources[n]);
        for (int i = 0; i < BENCH_SHIFTS; i++)
            backend->free_quark(backend, bench->solutions[n][i]);
    }
    backend->free_quark(backend, bench->hopped);
    backend->free_momenta(backend, bench->momenta);
    backend->free_links(backend, bench->start);
}
