// The reference follows the plan with tight solves. The device does so twice: in the same way,
// which shows small errors, and as a run would, which shows those of the fast kernels.
#include "physics/dynamics.h"
#include "validation/compare.h"

#include <math.h>

constexpr int TRAJECTORY = 1;

// A bias of this size in dH would take 10^10 trajectories to show.
static const double LIMIT_DELTA_H = 1e-5;

typedef struct {
    Backend *backend;
    const Theory *theory;
    Dynamics *dynamics;
    double heat_bath, start_energy;
} Side;

typedef struct {
    Twins *twins;
    const MdSettings *plan;
    Side reference, tight, planned;
} Comparison;

static double gauge_and_kinetic_energy(const Side *side) {
    Backend *backend = side->backend;
    GaugeAction action = theory_gauge_action(side->theory);
    Loops loops = backend->loops(backend, action.parallelogram != 0);
    return gauge_energy(action, &loops, &backend->lattice) +
           backend->kinetic_energy(backend, dynamics_momenta(side->dynamics));
}

static void refresh(Side *side, uint64_t key) {
    side->heat_bath = dynamics_refresh(side->dynamics, key, TRAJECTORY);
    side->start_energy = side->heat_bath + gauge_and_kinetic_energy(side);
}

static double delta_h(const Side *side) {
    return gauge_and_kinetic_energy(side) + dynamics_quark_energy(side->dynamics) -
           side->start_energy;
}

static double force_limit(const Comparison *c, const Side *side) {
    static const double LIMITS[] = {[FORCE_MIXED] = LIMIT_MIXED_SOLVE,
                                    [FORCE_FULL] = LIMIT_TIGHT_SOLVE,
                                    [FORCE_COARSE] = LIMIT_COARSE_SOLVE};
    double rounding = LIMITS[side == &c->planned ? c->plan->force_precision : FORCE_FULL];
    // The tolerance holds for a force's norm, and the difference is that of its worst entry.
    return rounding + (side == &c->planned ? 10 * c->plan->force_tolerance : 0);
}

static const char *side_word(const Comparison *c, const Side *side) {
    return side == &c->planned ? "as planned" : "tight";
}

static void compare_energies(Comparison *c) {
    Twins *twins = c->twins;
    if (c->reference.theory->flavour_count > 0)
        twins_check(twins, fabs(c->planned.heat_bath / c->reference.heat_bath - 1), LIMIT_ROUNDING,
                    "energy: heat bath");
    for (int term = 0; term < dynamics_term_count(c->reference.dynamics); term++) {
        double device = dynamics_energy(c->planned.dynamics, term);
        double reference = dynamics_energy(c->reference.dynamics, term);
        twins_check(twins, fabs(device - reference),
                    LIMIT_DELTA_H + LIMIT_ROUNDING * fabs(reference),
                    term ? "energy: quark term %d" : "energy: gauge", term);
    }

    // As in a Markov step, the proposal is re-unitarised before its energy is taken.
    Backend *device = twins->device;
    SavedLinks *start = device->save_links(device);
    device->reunitarise(device);
    twins_check(twins, fabs(delta_h(&c->planned)), LIMIT_DELTA_H, "zero-length trajectory: dH");
    device->restore_links(device, start);
    device->free_links(device, start);
}

static void kick_from_rest(const Side *side, Momenta *p, int term, double step) {
    side->backend->combine_momenta(side->backend, p, 0, 0, nullptr);
    dynamics_kick(side->dynamics, p, term, step);
}

static void compare_forces(Comparison *c) {
    Twins *twins = c->twins;
    Momenta *p[SIDES];
    for (int side = 0; side < SIDES; side++)
        p[side] = twin(twins, side)->new_momenta(twin(twins, side));
    for (int term = 1; term < dynamics_term_count(c->reference.dynamics); term++) {
        // A ratio of two light masses has almost no force on a rough field. A long step lifts it
        // above the grain of fixed-point kicks, which the trajectories below do include.
        Backend *reference = twins->reference;
        kick_from_rest(&c->reference, p[REFERENCE], term, 1);
        double step = 0.25 / fmax(1e-12, reference->largest_momentum(reference, p[REFERENCE]));
        reference->combine_momenta(reference, p[REFERENCE], step, 0, nullptr);
        for (const Side *side = &c->tight; side; side = side == &c->tight ? &c->planned : nullptr) {
            kick_from_rest(side, p[DEVICE], term, step);
            twins_check(twins, momenta_difference(twins, p), force_limit(c, side),
                        "force: quark term %d, %s", term, side_word(c, side));
        }
    }
    for (int side = 0; side < SIDES; side++)
        twin(twins, side)->free_momenta(twin(twins, side), p[side]);
}

// Leaves the device at the trajectory's end; the reference is there already.
static void compare_trajectory(Comparison *c, const Side *side, double reference_delta_h) {
    Twins *twins = c->twins;
    dynamics_integrate(side->dynamics);
    // The motion is chaotic: a difference grows by up to e^2 in unit time.
    double limit = force_limit(c, side) * exp(2 * c->plan->length);
    const char *word = side_word(c, side);
    Momenta *p[SIDES] = {dynamics_momenta(side->dynamics), dynamics_momenta(c->reference.dynamics)};
    twins_check(twins, links_difference(twins), limit, "trajectory: links, %s", word);
    twins_check(twins, momenta_difference(twins, p), limit, "trajectory: momenta, %s", word);
    // Errors in the forces do work of random sign on each degree of freedom.
    double freedoms = (double)lattice_volume(&side->backend->lattice) * DIMENSIONS * GENERATORS;
    twins_check(twins, fabs(delta_h(side) - reference_delta_h),
                force_limit(c, side) * sqrt(freedoms) * fmax(1, c->plan->length) + LIMIT_DELTA_H,
                "trajectory: dH, %s", word);
}

static void compare_trajectories(Comparison *c) {
    Twins *twins = c->twins;
    Backend *device = twins->device, *reference = twins->reference;
    SavedLinks *start[SIDES] = {device->save_links(device), reference->save_links(reference)};
    dynamics_integrate(c->reference.dynamics);
    double reference_delta_h = delta_h(&c->reference);

    compare_trajectory(c, &c->tight, reference_delta_h);
    device->restore_links(device, start[DEVICE]);
    Momenta *p = dynamics_momenta(c->planned.dynamics), *start_p = device->new_momenta(device);
    device->combine_momenta(device, start_p, 0, 1, p);
    compare_trajectory(c, &c->planned, reference_delta_h);

    dynamics_reverse(c->planned.dynamics);
    dynamics_integrate(c->planned.dynamics);
    reference->restore_links(reference, start[REFERENCE]);
    twins_check(twins, links_difference(twins), 0, "reversal: links after a trajectory");
    dynamics_reverse(c->planned.dynamics);
    Twins both_on_device = {.device = device, .reference = device};
    twins_check(twins, momenta_difference(&both_on_device, (Momenta *[]){p, start_p}), 0,
                "reversal: momenta after a trajectory");

    device->free_momenta(device, start_p);
    device->restore_links(device, start[DEVICE]);
    for (int side = 0; side < SIDES; side++)
        twin(twins, side)->free_links(twin(twins, side), start[side]);
}

bool compare_dynamics(Twins *twins, const Theory *theory, const MdSettings *whole_plan, int steps,
                      Error *error) {
    MdSettings plan = *whole_plan;
    plan.length *= (double)steps / plan.steps;
    plan.steps = steps;
    MdSettings tight = plan;
    tight.force_precision = FORCE_FULL;
    tight.force_tolerance = fmin(plan.force_tolerance, TIGHT_TOLERANCE);

    Comparison c = {.twins = twins,
                    .plan = &plan,
                    .reference = {.backend = twins->reference, .theory = theory},
                    .tight = {.backend = twins->device, .theory = theory},
                    .planned = {.backend = twins->device, .theory = theory}};
    Side *sides[] = {&c.reference, &c.tight, &c.planned};
    bool created = true;
    for (int i = 0; i < COUNT_OF(sides) && created; i++) {
        MdSettings *own = sides[i] == &c.planned ? &plan : &tight;
        // On the smallest lattices, heat baths that stop an iteration apart differ by a hundredth
        // of their tolerance. That must not pass for an error of the force.
        own->action_tolerance = fmin(own->action_tolerance, 100 * own->force_tolerance);
        sides[i]->dynamics = dynamics_create(sides[i]->backend, theory, own, error);
        created = sides[i]->dynamics;
    }
    if (created) {
        for (int i = 0; i < COUNT_OF(sides); i++)
            refresh(sides[i], twins->key);
        compare_energies(&c);
        compare_forces(&c);
        compare_trajectories(&c);
        int unconverged = 0, above_range = 0;
        for (int i = 0; i < COUNT_OF(sides); i++) {
            unconverged += dynamics_log(sides[i]->dynamics)->unconverged;
            above_range += dynamics_log(sides[i]->dynamics)->above_range;
            dynamics_release(sides[i]->dynamics);
        }
        twins_check(twins, unconverged, 0, "trajectories with a solve beyond md.max_iterations");
        twins_check(twins, above_range, 0, "trajectories with a spectrum above md.spectrum_bound");
    }
    for (int i = 0; i < COUNT_OF(sides); i++)
        dynamics_free(sides[i]->dynamics);
    return created && twins_alive(twins, error);
}
