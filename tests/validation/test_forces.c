// Each force is the derivative of its action.
#include "tests/support/backends.h"

#include <math.h>

static const Lattice LATTICE = {{4, 6, 4, 4}};

// A gauge action, or the sum of step b^dag r(A) b over some solves.
typedef struct {
    GaugeAction gauge;
    Solve *solves;
    int count;
} Action;

static double action_value(Backend *backend, const Action *action) {
    if (action->count == 0) {
        Loops loops = backend->loops(backend, true);
        return -(double)lattice_volume(&LATTICE) *
               (3 * action->gauge.plaquette * (loops.plaquette_spatial + loops.plaquette_temporal) +
                12 * action->gauge.rectangle * loops.rectangle +
                16 * action->gauge.parallelogram * loops.parallelogram);
    }
    backend->solve(backend, action->solves, action->count, PRECISION_FULL);
    double sum = 0;
    for (int i = 0; i < action->count; i++) {
        assert_true(action->solves[i].converged);
        sum += action->solves[i].step * action->solves[i].form;
    }
    return sum;
}

// Along U -> exp(i s q) U, by the five-point rule.
static double numerical_derivative(Backend *backend, const Action *action, const Momenta *q,
                                   double h) {
    static const double OFFSETS[] = {-2, -1, 1, 2}, WEIGHTS[] = {1, -8, 8, -1};
    SavedLinks *start = backend->save_links(backend);
    double sum = 0;
    for (int i = 0; i < COUNT_OF(OFFSETS); i++) {
        backend->drift(backend, q, OFFSETS[i] * h);
        sum += WEIGHTS[i] * action_value(backend, action);
        backend->restore_links(backend, start);
    }
    backend->free_links(backend, start);
    return sum / (12 * h);
}

static Momenta *kicked(Backend *backend, const Action *action) {
    Momenta *p = backend->new_momenta(backend);
    if (action->count == 0)
        backend->kick_gauge(backend, p, action->gauge, 1, PRECISION_FULL);
    else
        backend->kick_quarks(backend, p, action->solves, action->count, PRECISION_FULL);
    return p;
}

// Along a Gaussian direction the derivative is about the force's norm, and an error in any
// component of the force shows in it.
static void assert_force_is_derivative(Backend *backend, const Action *action) {
    Momenta *p = kicked(backend, action), *q = backend->new_momenta(backend);
    backend->draw_momenta(backend, q, test_noise(77));
    double p_energy = backend->kinetic_energy(backend, p), norm = sqrt(2 * p_energy);
    backend->combine_momenta(backend, p, 1, 1, q);
    double p_dot_q =
        backend->kinetic_energy(backend, p) - p_energy - backend->kinetic_energy(backend, q);
    assert_true(norm > 1);
    assert_near(-p_dot_q, numerical_derivative(backend, action, q, 2e-4), 1e-8 * norm);
    assert_int_equal(backend->take_counters(backend).invalid_values, 0);
    backend->free_momenta(backend, p);
    backend->free_momenta(backend, q);
}

static void gauge_forces(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 1, 0.35);
    const GaugeAction actions[] = {
        {.plaquette = 5.7}, {.rectangle = -1.3}, {.parallelogram = 0.8}, {5.8, -0.144, 0.0237}};
    for (int i = 0; i < COUNT_OF(actions); i++)
        assert_force_is_derivative(backend, &(Action){.gauge = actions[i]});
}

static const Rational FUNCTION = {.constant = 0.3,
                                  .upper = INFINITY,
                                  .pole_count = 3,
                                  .poles = {{0.5, 0.7, 1e-11}, {1, -0.4, 1e-11}, {6, 2, 1e-11}}};

// Two pseudofermions with their own steps: one plain, one with a chemical potential and an epsilon.
static void assert_quark_force(Backend *backend, Smearing smearing) {
    QuarkField *first = random_quark(backend, EVEN, 3), *second = random_quark(backend, EVEN, 4);
    Dirac plain = {.smearing = smearing}, twisted = {.smearing = smearing, .imaginary_mu = 0.3};
    twisted.naik_epsilon = smearing.kind == SMEARING_HISQ ? -0.33 : 0;
    Solve solves[] = {{plain, &FUNCTION, first, .max_iterations = 1000, .step = 1},
                      {twisted, &FUNCTION, second, .max_iterations = 1000, .step = -0.6}};
    assert_force_is_derivative(backend, &(Action){.solves = solves, .count = 2});
    backend->free_quark(backend, first);
    backend->free_quark(backend, second);
}

static void one_link_force(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 2, 0.35);
    assert_quark_force(backend, ONE_LINK);
}

static void stout_force(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 3, 0.35);
    assert_quark_force(backend, (Smearing){SMEARING_STOUT, .stout_steps = 3, .stout_rho = 0.12});
    assert_quark_force(backend, (Smearing){SMEARING_STOUT, .stout_steps = 1, .stout_rho = 0.9});
}

static void hisq_force(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 4, 0.35);
    assert_quark_force(backend, HISQ);
}

// Closed formulas for the exponential and the projection divide by differences of eigenvalues,
// which vanish here.
static void smeared_forces_on_degenerate_links(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    const double roughness[] = {0, 1e-6};
    for (int i = 0; i < COUNT_OF(roughness); i++) {
        set_rough_links(backend, 5, roughness[i]);
        assert_quark_force(backend, HISQ);
        assert_quark_force(backend,
                           (Smearing){SMEARING_STOUT, .stout_steps = 1, .stout_rho = 0.15});
    }
}

static double filtered_force_norm(Backend *backend, double filter, int64_t *filtered_links) {
    QuarkField *source = random_quark(backend, EVEN, 3);
    Dirac dirac = {.smearing = {.kind = SMEARING_HISQ, .force_filter = filter}};
    Solve solve = {dirac, &FUNCTION, source, .max_iterations = 1000, .step = 1e-3};
    Momenta *p = kicked(backend, &(Action){.solves = &solve, .count = 1});
    double norm = sqrt(backend->kinetic_energy(backend, p));
    *filtered_links = backend->take_counters(backend).filtered_links;
    backend->free_momenta(backend, p);
    backend->free_quark(backend, source);
    return norm;
}

static void filter_acts_on_singular_links_alone(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    const double filter = 5e-5, singular_value = 1e-4;
    int64_t count = 0;
    set_rough_links(backend, 6, 0.35);
    double exact = filtered_force_norm(backend, 0, &count);
    assert_near(filtered_force_norm(backend, filter, &count), exact, 0);
    assert_int_equal(count, 0);

    // The force is all spike, which goes as 1 / s. Every y link has one.
    set_striped_links(backend, 2 * acos(sqrt(singular_value)), -1);
    transform_gauge(backend, 7);
    exact = filtered_force_norm(backend, 0, &count);
    assert_int_equal(count, 0);
    double damping = singular_value / sqrt(singular_value * singular_value + filter);
    assert_near(filtered_force_norm(backend, filter, &count) / exact, damping, 0.01 * damping);
    assert_int_equal(count, lattice_volume(&LATTICE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(gauge_forces),
        on_both_backends(one_link_force),
        on_both_backends(stout_force),
        on_both_backends(hisq_force),
        on_both_backends(smeared_forces_on_degenerate_links),
        on_both_backends(filter_acts_on_singular_links_alone),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
