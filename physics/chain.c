#include "physics/chain.h"

#include "physics/chain_state.h"
#include "physics/counts.h"
#include "physics/interrupt.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <xxhash.h>

constexpr int MOST_REDOS = 6;
constexpr int FORCES_EVERY = 20;
constexpr int STUCK_AFTER = 10;
constexpr int EARLY_TRAJECTORIES = 10;
constexpr int SMOOTHING_TRAJECTORIES = 20;

// Rounding leaves about 1e-14 after a trajectory.
static const double UNITARITY_LIMIT = 1e-9;

// A dH that passes the test once in twenty times.
static const double HOPELESS = 3;

struct Chain {
    Backend *backend;
    ChainSettings settings;
    ChainState state;
    Dynamics *dynamics;
    MdSettings built; // the plan of `dynamics`
};

typedef enum {
    OUTCOME_DONE,
    OUTCOME_ABANDONED, // by a fault or on request
    OUTCOME_ABOVE_RANGE,
    OUTCOME_UNCONVERGED,
    OUTCOME_INVALID,
    OUTCOME_NOT_UNITARY,
} Outcome;

// One attempt at a trajectory.
typedef struct {
    Loops before, after;
    double kinetic_change, gauge_change;
    bool forces_measured;
    Trial trial;
    Counters counters;
} Proposal;

uint64_t chain_key(uint64_t seed, uint64_t stream, const Theory *theory, const Lattice *lattice,
                   uint64_t start_checksum) {
    const uint64_t words[] = {seed, stream, theory_hash(theory, lattice), start_checksum};
    unsigned char bytes[sizeof words];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(words[i / 8] >> 8 * (i % 8));
    return XXH64(bytes, sizeof bytes, 0);
}

void chain_hot_start(Backend *backend, uint64_t key) {
    // A random walk on the group. Each step shrinks the mean link to under a third.
    for (uint32_t step = 0; step < 16; step++)
        roughen_links(backend, (Noise){.key = key, .purpose = PURPOSE_HOT_START, .instance = step},
                      1);
    backend->reunitarise(backend);
}

static Subject subject_of(const ChainSettings *settings, const Lattice *lattice) {
    return (Subject){.theory = &settings->theory, .lattice = lattice, .settings = &settings->md};
}

static bool first_state(const ChainSettings *settings, const Results *saved, const Lattice *lattice,
                        ChainState *state, Error *error) {
    Subject subject = subject_of(settings, lattice);
    if (!saved) {
        *state = (ChainState){.plan = md_estimate(&settings->md, &settings->theory, lattice),
                              .tuner = tuner_start(subject)};
    } else if (!chain_state_load(saved, &settings->theory, state, error)) {
        return false;
    } else if (!md_equal(&state->settings, &settings->md)) {
        tuner_adopt_settings(&state->tuner, subject, &state->settings, &state->plan);
    }
    state->settings = settings->md;
    return true;
}

bool chain_first_plan(const ChainSettings *settings, const Results *saved, const Lattice *lattice,
                      MdSettings *plan, Error *error) {
    ChainState state;
    if (!first_state(settings, saved, lattice, &state, error))
        return false;
    *plan = state.plan;
    return true;
}

Workload chain_workload(const ChainSettings *settings, const Results *saved,
                        const Lattice *lattice) {
    ChainState state;
    Error reported_later = {};
    if (!first_state(settings, saved, lattice, &state, &reported_later))
        first_state(settings, nullptr, lattice, &state, &reported_later);
    Workload workload = {.saved_links = 1};
    dynamics_workload(&settings->theory, &state.plan, lattice, &workload);
    if (state.last_step < settings->tune_until) {
        // No ladder has terms with more poles than the one without Hasenbusch masses.
        MdSettings widest = state.plan;
        if (settings->md.hasenbusch_count == MD_UNSET) {
            widest.hasenbusch_count = 0;
            widest.pseudofermions_count = widest.term_levels_count = MD_UNSET;
        }
        dynamics_workload(&settings->theory, &widest, lattice, &workload);
        int most = planner_most_pseudofermions(&settings->md, &settings->theory);
        raise_to(&workload.quark_fields, dynamics_quark_fields(most));
    }
    return workload;
}

static bool build_dynamics(Chain *chain, const MdSettings *plan, Error *error) {
    if (chain->dynamics && md_equal(&chain->built, plan))
        return true;
    dynamics_free(chain->dynamics);
    chain->built = *plan;
    chain->dynamics = dynamics_create(chain->backend, &chain->settings.theory, plan, error);
    return chain->dynamics;
}

Chain *chain_create(Backend *backend, const ChainSettings *settings, const Results *state,
                    Error *error) {
    Chain *chain = allocate(1, sizeof *chain);
    chain->backend = backend;
    chain->settings = *settings;
    if (first_state(settings, state, &backend->lattice, &chain->state, error) &&
        build_dynamics(chain, &chain->state.plan, error))
        return chain;
    chain_free(chain);
    return nullptr;
}

void chain_free(Chain *chain) {
    if (chain)
        dynamics_free(chain->dynamics);
    free(chain);
}

const MdSettings *chain_plan(const Chain *chain) {
    return &chain->state.plan;
}

void chain_save(const Chain *chain, Results *state) {
    chain_state_save(&chain->state, state);
}

[[gnu::format(printf, 2, 3)]]
static void note(const Chain *chain, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (chain->settings.note)
        chain->settings.note(chain->settings.context, message);
}

// Before the links move, so with the pseudofermions in equilibrium.
static void measure_forces(Chain *chain, const ChainState *state, int64_t trajectory,
                           Proposal *proposal) {
    Trial *trial = &proposal->trial;
    bool survey = trajectory <= chain->settings.tune_until && state->settled &&
                  tuner_wants_survey(&state->tuner);
    proposal->forces_measured = survey || !state->last_step || trajectory % FORCES_EVERY == 0;
    for (int t = 0; proposal->forces_measured && t < dynamics_term_count(chain->dynamics); t++)
        trial->forces[t] =
            dynamics_force_size(chain->dynamics, t, survey && t ? &trial->rates[t] : nullptr);
    if (!survey)
        return;
    Noise noise = {chain->settings.key, (uint32_t)trajectory, PURPOSE_TUNING, 0};
    trial->surveyed = survey_spectrum(chain->backend, &chain->settings.theory, &state->plan, noise,
                                      &trial->survey);
    if (state->settings.force_tolerance == MD_UNSET)
        trial->force_error = dynamics_force_error(chain->dynamics);
    if (state->settings.force_precision == MD_UNSET && state->plan.force_precision != FORCE_FULL)
        trial->rounding_noise = dynamics_rounding_noise(chain->dynamics);
}

static bool is_hot(const Loops *loops) {
    return fabs(mean_plaquette(*loops)) < 0.05;
}

static bool is_cold(const Loops *loops) {
    return mean_plaquette(*loops) > 1 - 1e-9;
}

// On random links, a smeared force is too spiky for any useful step. A few trajectories without
// quarks or a test smooth them; the larger beta stands in for the quarks' own effect.
static void smooth_hot_links(const Chain *chain, int64_t trajectory) {
    Backend *backend = chain->backend;
    Theory quenched = chain->settings.theory;
    quenched.flavour_count = 0;
    quenched.beta *= 1.2;
    MdSettings open = md_unset(), plan = md_estimate(&open, &quenched, &backend->lattice);
    Dynamics *dynamics = dynamics_create(backend, &quenched, &plan, &backend->error);
    for (uint64_t i = 1; dynamics && i <= SMOOTHING_TRAJECTORIES; i++) {
        dynamics_refresh(dynamics, chain->settings.key + i, (uint32_t)trajectory);
        dynamics_integrate(dynamics);
    }
    dynamics_free(dynamics);
    note(chain, "the random links were first smoothed by %d trajectories without quarks or a test",
         SMOOTHING_TRAJECTORIES);
}

static Outcome propose(Chain *chain, const ChainState *state, int64_t trajectory,
                       Proposal *proposal) {
    Backend *backend = chain->backend;
    Dynamics *dynamics = chain->dynamics;
    GaugeAction gauge = theory_gauge_action(&chain->settings.theory);
    backend->take_counters(backend); // what came before is not this trajectory's
    *proposal = (Proposal){.before = backend->loops(backend, gauge.parallelogram != 0)};
    Loops start = proposal->before;
    if (!state->settled && is_hot(&start) && chain->settings.theory.flavour_count &&
        chain->settings.theory.smearing.kind != SMEARING_NONE) {
        smooth_hot_links(chain, trajectory);
        start = backend->loops(backend, gauge.parallelogram != 0);
    }
    double quarks = dynamics_refresh(dynamics, chain->settings.key, (uint32_t)trajectory);
    double kinetic = backend->kinetic_energy(backend, dynamics_momenta(dynamics));
    if (!dynamics_in_trouble(dynamics))
        measure_forces(chain, state, trajectory, proposal);
    dynamics_integrate(dynamics);

    double off_group = 0;
    if (!dynamics_in_trouble(dynamics)) {
        off_group = backend->reunitarise(backend);
        proposal->after = backend->loops(backend, gauge.parallelogram != 0);
        proposal->kinetic_change =
            backend->kinetic_energy(backend, dynamics_momenta(dynamics)) - kinetic;
        proposal->gauge_change = gauge_energy(gauge, &proposal->after, &backend->lattice) -
                                 gauge_energy(gauge, &start, &backend->lattice);
        proposal->trial.delta_h = proposal->kinetic_change + proposal->gauge_change +
                                  (dynamics_quark_energy(dynamics) - quarks);
    }
    dynamics_release(dynamics);
    proposal->counters = backend->take_counters(backend);

    if (backend->error.status || interrupted())
        return OUTCOME_ABANDONED;
    if (proposal->counters.invalid_values || !isfinite(proposal->trial.delta_h))
        return OUTCOME_INVALID;
    if (dynamics_log(dynamics)->above_range)
        return OUTCOME_ABOVE_RANGE;
    if (dynamics_log(dynamics)->unconverged)
        return OUTCOME_UNCONVERGED;
    return off_group <= UNITARITY_LIMIT ? OUTCOME_DONE : OUTCOME_NOT_UNITARY;
}

// Prepares another attempt, or says what the user must change. `glitches` counts the failures that
// no limit explains: one may be the hardware's, so it is tried again as it was.
static bool widen(const Chain *chain, ChainState *state, Outcome outcome, int redos, int *glitches,
                  Error *error) {
    MdSettings *plan = &state->plan;
    bool again = redos < MOST_REDOS;
    if (outcome == OUTCOME_ABOVE_RANGE) {
        if (!again || plan->spectrum_bound > 1e11)
            return error_set(error, STATUS_NUMERICS,
                             "the spectrum of -D^2 reaches beyond %g; raise md.spectrum_bound and "
                             "resume",
                             plan->spectrum_bound);
        double wider = fmax(8, 2 * plan->spectrum_bound);
        note(chain, "redone with md.spectrum_bound = %g, since the spectrum reached beyond %g",
             wider, plan->spectrum_bound);
        plan->spectrum_bound = wider;
        return true;
    }
    if (outcome == OUTCOME_UNCONVERGED) {
        if (redos > 2 || state->settings.max_iterations != MD_UNSET || plan->max_iterations > 5e8)
            return error_set(error, STATUS_NUMERICS,
                             "a solve did not converge in %d iterations; raise md.max_iterations "
                             "and resume",
                             plan->max_iterations);
        note(chain, "redone with md.max_iterations = %d, since a solve did not converge in %d",
             4 * plan->max_iterations, plan->max_iterations);
        plan->max_iterations *= 4;
        return true;
    }
    const char *cause =
        outcome == OUTCOME_INVALID ? "a NaN or an overflowing sum came up" : "the links left SU(3)";
    if (!again || (*glitches)++)
        return error_set(error, STATUS_NUMERICS,
                         "%s again when the trajectory was redone; raise md.steps or set "
                         "md.force_precision to full and resume, and check the device with "
                         "'quarkiln compare'",
                         cause);
    note(chain, "redone, since %s; if that does not recur, suspect the device", cause);
    return true;
}

// Leaves the proposal in the links, or else the saved ones.
static bool propose_until_sound(Chain *chain, ChainState *state, int64_t trajectory,
                                const SavedLinks *saved, Proposal *proposal, int *redos,
                                Error *error) {
    Backend *backend = chain->backend;
    for (int glitches = 0; build_dynamics(chain, &state->plan, error); ++*redos) {
        Outcome outcome = propose(chain, state, trajectory, proposal);
        if (outcome == OUTCOME_DONE)
            return true;
        backend->restore_links(backend, saved);
        if (backend->error.status)
            return error_forward(error, &backend->error);
        if (outcome == OUTCOME_ABANDONED)
            return error_set(error, STATUS_STOPPED, "the trajectory was interrupted");
        if (!widen(chain, state, outcome, *redos, &glitches, error))
            return false;
    }
    return false;
}

// Far from equilibrium, dH is a fixed small part of the energy that flows between the links and the
// momenta. It grows with the volume and has one sign, so the test would reject for ever.
static bool is_due_to_flow(const Proposal *proposal) {
    return fabs(proposal->trial.delta_h) < fabs(proposal->kinetic_change) / 4;
}

// Equilibrium would give such a flow less than once in 10^8. It must show in the gauge action too,
// which cannot move one way for ever. The pseudofermions are drawn anew each time, so with coarse
// steps on a large lattice their action can feed the momenta without end.
static bool is_relaxing(const Proposal *proposal, const Lattice *lattice) {
    double spread = sqrt(DIMENSIONS * GENERATORS * (double)lattice_volume(lattice));
    return is_due_to_flow(proposal) && fabs(proposal->kinetic_change) > 6 * spread &&
           fabs(proposal->gauge_change) > 3 * spread;
}

// The start is left behind with the first proposal that passes the test while the field is not
// relaxing. From then on, nothing but the test decides.
static void decide(const Chain *chain, ChainState *state, int64_t trajectory, Proposal *proposal,
                   StepRecord *record) {
    Trial *trial = &proposal->trial;
    // Past thermalisation, only a cold or hot start may still be relaxing.
    if (!state->last_step && trajectory > chain->settings.tune_until &&
        !is_cold(&proposal->before) && !is_hot(&proposal->before))
        state->settled = true;
    trial->transient = !state->settled && is_relaxing(proposal, &chain->backend->lattice);
    Noise noise = {chain->settings.key, (uint32_t)trajectory, PURPOSE_METROPOLIS, 0};
    bool passed = noise_uniform(noise) < exp(-trial->delta_h);
    record->delta_h = trial->delta_h;
    // On a small lattice the flow does not stand out. This weaker sign of it could also come from
    // a faulty force, for ever, so it counts only early on.
    bool early = trajectory <= chain->settings.tune_until || trajectory <= EARLY_TRAJECTORIES;
    bool blocked =
        early && !state->settled && trial->delta_h > HOPELESS && is_due_to_flow(proposal);
    record->forced = !passed && (trial->transient || blocked);
    record->accepted = passed || record->forced;
    record->loops = record->accepted ? proposal->after : proposal->before;
    state->settled |= passed && !trial->transient;
    state->rejected_in_a_row = record->accepted ? 0 : state->rejected_in_a_row + 1;
    trial->settled = state->settled;
    trial->remaining = chain->settings.tune_until - trajectory;
}

static void record_work(const Chain *chain, const Proposal *proposal, StepRecord *record) {
    record->counters = proposal->counters;
    record->steps = chain->built.steps;
    record->term_count = dynamics_term_count(chain->dynamics);
    for (int t = 0; t < record->term_count; t++) {
        TermRecord *term = &record->terms[t];
        if (t)
            snprintf(term->name, sizeof term->name, "quarks%d", (short)t);
        else
            snprintf(term->name, sizeof term->name, "gauge");
        term->work = dynamics_log(chain->dynamics)->terms[t];
        term->force = proposal->forces_measured ? proposal->trial.forces[t] : NAN;
    }
}

static void report(const Chain *chain, const StepRecord *record) {
    if (record->forced)
        note(chain, "accepted despite dH = %.3g, since the start is still far from equilibrium",
             record->delta_h);
    int rounds = record->rejected_in_a_row / STUCK_AFTER;
    if (rounds && record->rejected_in_a_row % STUCK_AFTER == 0 && !(rounds & (rounds - 1)))
        note(chain,
             "warning: the chain is stuck at zero acceptance: the last %d trajectories were "
             "rejected (latest dH = %.3g); raise md.steps from %d, or leave it out and retune",
             record->rejected_in_a_row, record->delta_h, record->steps);
}

bool chain_step(Chain *chain, int64_t trajectory, StepRecord *record, Error *error) {
    Backend *backend = chain->backend;
    ChainState state = chain->state;
    bool tuning = trajectory <= chain->settings.tune_until;
    if (tuning && state.last_tuned != state.last_step)
        tuner_restart(&state.tuner);
    *record = (StepRecord){};
    Proposal proposal;
    SavedLinks *saved = backend->save_links(backend);
    bool sound =
        propose_until_sound(chain, &state, trajectory, saved, &proposal, &record->redos, error);
    if (sound) {
        decide(chain, &state, trajectory, &proposal, record);
        if (!record->accepted)
            backend->restore_links(backend, saved);
    }
    backend->free_links(backend, saved);
    if (backend->error.status)
        return error_forward(error, &backend->error);
    if (!sound)
        return false;

    record_work(chain, &proposal, record);
    if (tuning) {
        tuner_learn(&state.tuner, subject_of(&chain->settings, &backend->lattice), &proposal.trial,
                    &state.plan);
        state.last_tuned = trajectory;
    }
    state.last_step = trajectory;
    record->rejected_in_a_row = state.rejected_in_a_row;
    record->plan_changed = !md_equal(&state.plan, &chain->state.plan);
    chain->state = state;
    report(chain, record);
    return true;
}
