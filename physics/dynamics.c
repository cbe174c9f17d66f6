#include "physics/dynamics.h"

#include "physics/clock.h"
#include "physics/counts.h"
#include "physics/integrator.h"
#include "physics/interrupt.h"
#include "physics/terms.h"

#include <math.h>
#include <stdlib.h>

// Noise fields alive at once: as many as share a pass over the links.
constexpr int HEAT_BATH_BATCH = 4;

typedef struct {
    int term; // from 1
    QuarkField *field;
} Pseudofermion;

// These have one entry for each term, the gauge action's being first.
typedef struct {
    double of[MAX_TERMS + 1];
} Steps;

struct Dynamics {
    Backend *backend;
    MdSettings plan;
    GaugeAction gauge;
    int term_count;
    int levels[MAX_TERMS + 1];
    Dirac diracs[MAX_TERMS + 1];
    TermRationals *rationals;
    Stage *stages;
    int stage_count;

    Momenta *momenta;
    Pseudofermion *pseudofermions;
    int pseudofermion_count;

    // The batch being put together, and the term of each solve.
    Solve *solves;
    int *solve_terms, solve_count;

    DynamicsLog log;
    double clock; // up to which the time has been booked
};

Dynamics *dynamics_create(Backend *backend, const Theory *theory, const MdSettings *plan,
                          Error *error) {
    Term terms[MAX_TERMS];
    int count = terms_of(theory, plan, terms), total = 0;
    for (int t = 0; t < count; t++)
        total += terms[t].pseudofermions;

    Dynamics *d = allocate(1, sizeof *d);
    d->backend = backend;
    d->plan = *plan;
    d->gauge = theory_gauge_action(theory);
    d->term_count = count + 1;
    d->levels[0] = plan->gauge_level;
    d->rationals = allocate(count + 1, sizeof *d->rationals);
    d->stages = integrator_stages(plan, &d->stage_count);
    d->pseudofermions = allocate(total + 1, sizeof *d->pseudofermions);
    d->solves = allocate(total + 1, sizeof *d->solves);
    d->solve_terms = allocate(total + 1, sizeof *d->solve_terms);
    for (int t = 1; t <= count; t++) {
        const Term *term = &terms[t - 1];
        d->levels[t] = term->level;
        d->diracs[t] = theory_dirac(theory, term->ladder);
        if (theory->smearing.kind == SMEARING_HISQ)
            d->diracs[t].smearing.force_filter = plan->force_filter;
        for (int i = 0; i < term->pseudofermions; i++)
            d->pseudofermions[d->pseudofermion_count++].term = t;
        if (!term_rationals(term, plan, &backend->lattice, &d->rationals[t], error)) {
            dynamics_free(d);
            return nullptr;
        }
    }
    return d;
}

void dynamics_release(Dynamics *d) {
    d->backend->free_momenta(d->backend, d->momenta);
    d->momenta = nullptr;
    for (int i = 0; i < d->pseudofermion_count; i++) {
        d->backend->free_quark(d->backend, d->pseudofermions[i].field);
        d->pseudofermions[i].field = nullptr;
    }
}

void dynamics_free(Dynamics *d) {
    if (!d)
        return;
    dynamics_release(d);
    free(d->rationals);
    free(d->stages);
    free(d->pseudofermions);
    free(d->solves);
    free(d->solve_terms);
    free(d);
}

// The estimate may be one short, and the spectrum's bound may grow.
static int pole_allowance(const PowerFunction *function, double error) {
    return function->power == -1 ? 1 : smaller(MAX_POLES, remez_pole_estimate(function, error) + 1);
}

int dynamics_quark_fields(int pseudofermions) {
    return pseudofermions + smaller(pseudofermions, HEAT_BATH_BATCH);
}

void dynamics_workload(const Theory *theory, const MdSettings *plan, const Lattice *lattice,
                       Workload *workload) {
    workload->lattice = *lattice;
    workload->quarks = theory->flavour_count > 0;
    workload->smearing = theory->smearing;
    workload->smearing.force_filter = plan->force_filter;
    if (plan->force_precision == FORCE_FULL)
        workload->force_precision = PRECISION_FULL;
    raise_to(&workload->momenta, 1);
    raise_to(&workload->force_momenta, 1);

    Term terms[MAX_TERMS];
    int count = terms_of(theory, plan, terms), fields = 0;
    for (int t = 0; t < count; t++) {
        fields += terms[t].pseudofermions;
        workload->naik_epsilon |= theory_dirac(theory, terms[t].ladder).naik_epsilon != 0;
        PowerFunction function = term_function(&terms[t], plan->spectrum_bound);
        raise_to(&workload->force_poles, pole_allowance(&function, plan->force_rational_error));
        function.power = 0.5; // the hardest
        raise_to(&workload->full_poles, pole_allowance(&function, plan->action_rational_error));
    }
    raise_to(&workload->quark_fields, dynamics_quark_fields(fields));
}

int dynamics_term_count(const Dynamics *d) {
    return d->term_count;
}

const DynamicsLog *dynamics_log(const Dynamics *d) {
    return &d->log;
}

Momenta *dynamics_momenta(Dynamics *d) {
    return d->momenta;
}

double gauge_energy(GaugeAction action, const Loops *loops, const Lattice *lattice) {
    double plaquette = mean_plaquette(*loops);
    return (double)lattice_volume(lattice) *
           (6 * action.plaquette * (1 - plaquette) +
            12 * action.rectangle * (1 - loops->rectangle) +
            16 * action.parallelogram * (1 - loops->parallelogram));
}

// The seconds since the last call. It waits for the device, so it is called only around solves,
// which wait anyway; what lies between them is the gauge term's.
static double lap(Dynamics *d) {
    d->backend->finish(d->backend);
    double before = d->clock;
    d->clock = seconds_now();
    return d->clock - before;
}

static Solve *add_solve(Dynamics *d, int term, const Rational *function, const QuarkField *source) {
    d->solve_terms[d->solve_count] = term;
    Solve *solve = &d->solves[d->solve_count++];
    *solve = (Solve){.dirac = d->diracs[term],
                     .function = function,
                     .source = source,
                     .max_iterations = d->plan.max_iterations};
    return solve;
}

// Runs the batch: as a kick if there are momenta, or else in full precision. Returns the sum of its
// forms.
static double run_solves(Dynamics *d, Momenta *momenta) {
    Backend *backend = d->backend;
    int count = d->solve_count;
    d->solve_count = 0;
    if (!count)
        return 0;
    d->log.terms[0].seconds += lap(d);
    if (momenta)
        backend->kick_quarks(backend, momenta, d->solves, count, plan_precision(&d->plan));
    else
        backend->solve(backend, d->solves, count, PRECISION_FULL);
    double seconds = lap(d), shares = 0, forms = 0;
    for (int i = 0; i < count; i++)
        shares += d->solves[i].iterations + 1;
    for (int i = 0; i < count; i++) {
        const Solve *solve = &d->solves[i];
        TermWork *work = &d->log.terms[d->solve_terms[i]];
        *(momenta ? &work->force_iterations : &work->action_iterations) += solve->iterations;
        work->seconds += seconds * (solve->iterations + 1) / shares;
        d->log.unconverged |= !solve->converged;
        d->log.above_range |= solve->above_range;
        forms += solve->form;
    }
    return forms;
}

bool dynamics_in_trouble(const Dynamics *d) {
    return d->log.unconverged || d->log.above_range || d->backend->error.status || interrupted();
}

// phi = f(A)^(-1/2) noise for `count` pseudofermions from `first`; returns the noise's norm.
static double heat_bath(Dynamics *d, int first, int count, Noise noise) {
    Backend *backend = d->backend;
    QuarkField *sources[HEAT_BATH_BATCH];
    double norm = 0;
    for (int i = 0; i < count; i++) {
        Pseudofermion *phi = &d->pseudofermions[first + i];
        noise.instance = first + i;
        phi->field = backend->new_quark(backend, EVEN);
        sources[i] = backend->new_quark(backend, EVEN);
        Source source = gaussian_source(noise);
        backend->fill_quark(backend, sources[i], &source);
        norm += squared_norm(backend, sources[i]);
        add_solve(d, phi->term, &d->rationals[phi->term].heat_bath, sources[i])->result =
            phi->field;
    }
    run_solves(d, nullptr);
    for (int i = 0; i < count; i++)
        backend->free_quark(backend, sources[i]);
    return norm;
}

double dynamics_refresh(Dynamics *d, uint64_t key, uint32_t trajectory) {
    dynamics_release(d);
    lap(d);
    d->log = (DynamicsLog){};
    Noise noise = {.key = key, .trajectory = trajectory, .purpose = PURPOSE_PSEUDOFERMION};
    double action = 0;
    for (int first = 0; first < d->pseudofermion_count; first += HEAT_BATH_BATCH)
        action +=
            heat_bath(d, first, smaller(HEAT_BATH_BATCH, d->pseudofermion_count - first), noise);
    noise.purpose = PURPOSE_MOMENTA;
    d->momenta = d->backend->new_momenta(d->backend);
    d->backend->draw_momenta(d->backend, d->momenta, noise);
    return action;
}

static double quark_energy(Dynamics *d, int first_term, int last_term) {
    for (int i = 0; i < d->pseudofermion_count; i++) {
        const Pseudofermion *phi = &d->pseudofermions[i];
        if (phi->term >= first_term && phi->term <= last_term)
            add_solve(d, phi->term, &d->rationals[phi->term].action, phi->field);
    }
    return run_solves(d, nullptr);
}

double dynamics_quark_energy(Dynamics *d) {
    return quark_energy(d, 1, d->term_count - 1);
}

double dynamics_energy(Dynamics *d, int term) {
    if (term)
        return quark_energy(d, term, term);
    Loops loops = d->backend->loops(d->backend, d->gauge.parallelogram != 0);
    return gauge_energy(d->gauge, &loops, &d->backend->lattice);
}

static void kick(Dynamics *d, Momenta *momenta, const Steps *steps) {
    if (steps->of[0] != 0)
        d->backend->kick_gauge(d->backend, momenta, d->gauge, steps->of[0],
                               plan_precision(&d->plan));
    for (int t = 0; t < d->term_count; t++)
        d->log.terms[t].kicks += steps->of[t] != 0;
    for (int i = 0; i < d->pseudofermion_count; i++) {
        const Pseudofermion *phi = &d->pseudofermions[i];
        double step = steps->of[phi->term];
        if (step == 0)
            continue;
        Solve *solve = add_solve(d, phi->term, &d->rationals[phi->term].force, phi->field);
        solve->step = step;
        solve->dirac.coarse = d->plan.force_precision == FORCE_COARSE;
    }
    run_solves(d, momenta);
}

void dynamics_kick(Dynamics *d, Momenta *momenta, int term, double step) {
    Steps steps = {};
    steps.of[term] = step;
    kick(d, momenta, &steps);
}

static void kick_levels(Dynamics *d, Momenta *momenta, const double by_level[MAX_LEVELS]) {
    Steps steps = {};
    for (int t = 0; t < d->term_count; t++)
        steps.of[t] = by_level[d->levels[t]];
    kick(d, momenta, &steps);
}

// The force-gradient kick without a Hessian. The displacement is split evenly between a kick and a
// drift, which keeps both well inside the range and resolution of fixed-point momenta.
static void kick_displaced(Dynamics *d, const Stage *stage, Momenta *scratch) {
    Backend *backend = d->backend;
    double root = sqrt(stage->displaced.displacement), by_level[MAX_LEVELS] = {};
    by_level[stage->displaced.level] = root;
    backend->combine_momenta(backend, scratch, 0, 0, nullptr);
    kick_levels(d, scratch, by_level);
    backend->drift(backend, scratch, root);
    by_level[stage->displaced.level] = stage->displaced.kick;
    kick_levels(d, d->momenta, by_level);
    backend->drift(backend, scratch, -root);
}

void dynamics_integrate(Dynamics *d) {
    Backend *backend = d->backend;
    Momenta *scratch = nullptr;
    // Where two outer steps meet, the last stage of one merges with the first of the next.
    int64_t period = d->stage_count - 1, last = period * d->plan.steps;
    for (int64_t i = 0; d->plan.length > 0 && i <= last && !dynamics_in_trouble(d); i++) {
        Stage stage = d->stages[i == last ? period : i % period];
        for (int l = 0; i % period == 0 && i > 0 && i < last && l < MAX_LEVELS; l++)
            stage.kick[l] *= 2;
        kick_levels(d, d->momenta, stage.kick);
        if (stage.displaced.kick != 0) {
            if (!scratch)
                scratch = backend->new_momenta(backend);
            kick_displaced(d, &stage, scratch);
        }
        if (i < last)
            backend->drift(backend, d->momenta, stage.drift);
    }
    backend->free_momenta(backend, scratch);
    d->log.terms[0].seconds += lap(d);
}

void dynamics_reverse(Dynamics *d) {
    d->backend->combine_momenta(d->backend, d->momenta, -1, 0, nullptr);
}

// A step like the integrator's own, so that the kicks which measure a force are not clamped.
static const double PROBE_STEP = 1.0 / 16;

static double size_of_force(Backend *backend, const Momenta *kicked) {
    double links = DIMENSIONS * (double)lattice_volume(&backend->lattice);
    return sqrt(2 * backend->kinetic_energy(backend, kicked) / links) / PROBE_STEP;
}

double dynamics_force_size(Dynamics *d, int term, double *rate) {
    const double moment = 1.0 / 128;
    Backend *backend = d->backend;
    Momenta *force = backend->new_momenta(backend);
    dynamics_kick(d, force, term, PROBE_STEP);
    double size = size_of_force(backend, force);
    if (rate) {
        backend->drift(backend, d->momenta, moment);
        dynamics_kick(d, force, term, -PROBE_STEP);
        backend->drift(backend, d->momenta, -moment);
        *rate = size_of_force(backend, force) / moment;
    }
    backend->free_momenta(backend, force);
    return size;
}

static void scale_force_tolerances(Dynamics *d, double factor) {
    for (int t = 1; t < d->term_count; t++)
        for (int i = 0; i < d->rationals[t].force.pole_count; i++)
            d->rationals[t].force.poles[i].tolerance *= factor;
}

double dynamics_force_error(Dynamics *d) {
    const double tighter = 16; // a power of two, so that the tolerances come back exactly
    Momenta *difference = d->backend->new_momenta(d->backend);
    Steps forward = {}, backward = {};
    for (int t = 1; t < d->term_count; t++) {
        forward.of[t] = PROBE_STEP;
        backward.of[t] = -PROBE_STEP;
    }
    kick(d, difference, &forward);
    scale_force_tolerances(d, 1 / tighter);
    kick(d, difference, &backward);
    scale_force_tolerances(d, tighter);
    double size = size_of_force(d->backend, difference);
    d->backend->free_momenta(d->backend, difference);
    return size;
}

// A level's kicks over a whole trajectory, added in quadrature.
static double combined_step(const Dynamics *d, int level) {
    double squares = 0;
    for (int i = 0; i < d->stage_count - 1; i++) {
        const Stage *stage = &d->stages[i];
        squares += pow((i ? 1 : 2) * stage->kick[level], 2);
        squares += stage->displaced.level == level ? pow(stage->displaced.kick, 2) : 0;
    }
    return sqrt(squares * d->plan.steps);
}

// Rounding errors are independent from kick to kick, and each does work on unit momenta.
double dynamics_rounding_noise(Dynamics *d) {
    Momenta *difference = d->backend->new_momenta(d->backend);
    int planned = d->plan.force_precision;
    for (int sign = 1; sign >= -1; sign -= 2) {
        Steps steps = {};
        for (int t = 1; t < d->term_count; t++)
            steps.of[t] = sign * combined_step(d, d->levels[t]);
        d->plan.force_precision = sign > 0 ? FORCE_MIXED : FORCE_COARSE;
        kick(d, difference, &steps);
    }
    d->plan.force_precision = planned;
    double noise = sqrt(2 * d->backend->kinetic_energy(d->backend, difference));
    d->backend->free_momenta(d->backend, difference);
    return noise;
}
