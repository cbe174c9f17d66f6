#include "physics/statistics.h"
#include "tests/support/chains.h"
#include "tests/support/program.h"

#include <math.h>
#include <stdlib.h>

// The mean plaquette, once <exp(-dH)> = 1 has been checked.
static Estimate sample(Backend *backend, const ChainSettings *settings, int count) {
    set_rough_links(backend, 1, 0.45);
    Chain *chain = start_chain(backend, settings, nullptr);
    Samples samples = samples_create(1, count, 3);
    samples.first[1] = count;
    for (int64_t row = -settings->tune_until; row < count; row++) {
        StepRecord record = step_chain(chain, settings->tune_until + 1 + row);
        if (row < 0)
            continue;
        assert_false(record.forced || record.plan_changed);
        assert_true(record.accepted || record.delta_h > 0);
        samples.trajectory[row] = row;
        samples.values[3 * row] = mean_plaquette(record.loops);
        samples.values[3 * row + 1] = exp(-record.delta_h);
        samples.values[3 * row + 2] = record.accepted - fmin(1, exp(-record.delta_h));
    }
    Estimate plaquette = gamma_method(&samples, 0), boltzmann = gamma_method(&samples, 1);
    Estimate excess = gamma_method(&samples, 2);
    assert_near(boltzmann.mean, 1, 4 * boltzmann.error);
    assert_near(excess.mean, 0, 4 * excess.error);
    samples_free(&samples);
    chain_free(chain);
    return plaquette;
}

// The strong-coupling series, whose next term is 2e-6, with steps so coarse that only the
// accept/reject step can make it come out.
static void pure_gauge_theory_has_the_known_plaquette(void **state) {
    double beta = 1;
    ChainSettings settings = {simple_theory(beta, 0, 0), md_unset(), .key = 1, .tune_until = 20};
    settings.md.integrator = INTEGRATOR_LEAPFROG;
    settings.md.steps = 4;
    Estimate plaquette =
        sample(test_backend(state, SMALLEST_LATTICE), &settings, long_tests() ? 20000 : 800);
    assert_true(plaquette.error < 1e-3);
    double series = beta / 18 + pow(beta, 2) / 216 - 5 * pow(beta, 4) / 93312;
    assert_near(plaquette.mean, series, 4 * plaquette.error);
}

// Without the quarks the plaquette would be 0.0601, which the errors must tell apart.
static void ratios_and_roots_leave_the_ensemble_alone(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    ChainSettings plain = {simple_theory(1, 8, 0.3), md_unset(), .key = 2, .tune_until = 20};
    plain.md.hasenbusch_count = 0;
    plain.md.pseudofermions_count = 1;
    plain.md.pseudofermions[0] = 2;
    ChainSettings split = plain;
    split.key = 3;
    split.theory.flavours[0].count = 6.5;
    split.theory.flavours[split.theory.flavour_count++] =
        (Flavour){.name = "twin", .count = 1.5, .mass = 0.3};
    split.md.hasenbusch[0] = split.md.hasenbusch_count = 1;
    split.md.pseudofermions[0] = 3;

    int count = long_tests() ? 3000 : 130;
    Estimate a = sample(backend, &plain, count), b = sample(backend, &split, count);
    double error = hypot(a.error, b.error);
    assert_near(a.mean, b.mean, 4 * error);
    assert_true(a.mean - 0.0601 > 8 * error);
}

static void a_trajectory_of_length_zero_conserves_the_energy(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    set_rough_links(backend, 2, 0.4);
    ChainSettings settings = {simple_theory(5, 3, 0.1), md_unset(), .key = 4, .tune_until = 2};
    settings.md.length = 0;
    Chain *chain = start_chain(backend, &settings, nullptr);
    for (int trajectory = 1; trajectory <= 2; trajectory++)
        assert_near(step_chain(chain, trajectory).delta_h, 0, 1e-6);
    chain_free(chain);
}

static void a_hot_start_is_uniform_on_the_group(void **state) {
    Backend *backend = test_backend(state, (Lattice){{6, 6, 6, 6}});
    chain_hot_start(backend, 5);
    Matrix *links = copy_of_links(backend);
    double complex moments[3] = {};
    int count = 4 * 6 * 6 * 6 * 6;
    for (int i = 0; i < count; i++) {
        double complex trace = links[i].e[0][0] + links[i].e[1][1] + links[i].e[2][2];
        moments[0] += trace / count;
        moments[1] += trace * conj(trace) / count;
        moments[2] += trace * trace * trace / count;
    }
    assert_near(cabs(moments[0]), 0, 4 / sqrt(count));
    assert_near(cabs(moments[1] - 1), 0, 4 / sqrt(count));
    assert_near(cabs(moments[2] - 1), 0, 4 * sqrt(5.0 / count));
    free(links);
}

// These steps are good in equilibrium, but give a dH above 20 on the first trajectory.
static void a_cold_start_does_not_get_stuck(void **state) {
    Backend *backend = test_backend(state, (Lattice){{6, 6, 6, 6}});
    Notes notes = {};
    ChainSettings settings = {simple_theory(6, 0, 0), md_unset(), 6, 0, keep_note, &notes};
    settings.md.integrator = INTEGRATOR_LEAPFROG;
    settings.md.steps = 25;
    Chain *chain = start_chain(backend, &settings, nullptr);
    StepRecord record = step_chain(chain, 1);
    assert_true(record.delta_h > 20 && record.accepted && record.forced);
    assert_contains(notes.text, "far from equilibrium");
    for (int trajectory = 2; trajectory <= 40; trajectory++) {
        record = step_chain(chain, trajectory);
        assert_false(record.forced && trajectory > 20);
    }
    assert_near(mean_plaquette(record.loops), 0.6, 0.02);
    chain_free(chain);
}

static void a_hot_start_with_hisq_does_not_get_stuck(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    chain_hot_start(backend, 9);
    Notes notes = {};
    ChainSettings settings = {simple_theory(5.6, 3, 0.05), md_unset(), 9, 0, keep_note, &notes};
    settings.theory.smearing.kind = SMEARING_HISQ;
    Chain *chain = start_chain(backend, &settings, nullptr);
    for (int trajectory = 1; trajectory <= 3; trajectory++)
        assert_near(step_chain(chain, trajectory).delta_h, 0, 2);
    assert_true(mean_plaquette(backend->loops(backend, false)) > 0.45);
    assert_contains(notes.text, "smoothed");
    chain_free(chain);
}

static Backend exact; // the operations that a test has replaced

// Friction of the wrong sign: every trajectory gains a little energy.
static void heating_kick(Backend *backend, Momenta *p, GaugeAction action, double step,
                         Precision precision) {
    exact.kick_gauge(backend, p, action, step, precision);
    backend->combine_momenta(backend, p, 1 + 0.002 * step, 0, nullptr);
}

static void a_faulty_force_cannot_keep_skipping_the_test(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    exact = *backend;
    backend->kick_gauge = heating_kick;
    ChainSettings settings = {simple_theory(6, 0, 0), md_unset(), .key = 8};
    Chain *chain = start_chain(backend, &settings, nullptr);
    for (int trajectory = 1; trajectory <= 25; trajectory++) {
        StepRecord record = step_chain(chain, trajectory);
        assert_true(trajectory <= 10 || record.rejected_in_a_row >= trajectory - 10);
    }
    chain_free(chain);
}

static bool moved;

// At the end of every trajectory, the momenta seem to have gained 1000 and the quarks to have lost
// 950 of it, as with steps that are far too coarse for a large lattice.
static double gaining_kinetic_energy(Backend *backend, const Momenta *p) {
    return exact.kinetic_energy(backend, p) + 1000 * moved;
}

static void noted_drift(Backend *backend, const Momenta *p, double step) {
    exact.drift(backend, p, step);
    moved = true;
}

static void losing_solve(Backend *backend, Solve *solves, int count, Precision precision) {
    exact.solve(backend, solves, count, precision);
    solves->form -= 950;
    moved = false;
}

static void a_steady_flow_from_the_quarks_is_no_relaxation(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    chain_hot_start(backend, 10);
    exact = *backend;
    backend->kinetic_energy = gaining_kinetic_energy;
    backend->drift = noted_drift;
    backend->solve = losing_solve;
    ChainSettings settings = {simple_theory(1, 2, 1), md_unset(), .key = 10};
    Chain *chain = start_chain(backend, &settings, nullptr);
    for (int trajectory = 1; trajectory <= 15; trajectory++) {
        StepRecord record = step_chain(chain, trajectory);
        assert_near(record.delta_h, 50, 3);
        assert_int_equal(record.accepted, trajectory <= 10);
    }
    chain_free(chain);
}

// Whatever it looks like, a field from elsewhere is taken to be in equilibrium if the user says so.
static void without_thermalisation_a_given_field_always_meets_the_test(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    set_rough_links(backend, 3, 0.05);
    Matrix *start = copy_of_links(backend);
    Notes notes = {};
    ChainSettings settings = {simple_theory(6, 0, 0), md_unset(), 7, 0, keep_note, &notes};
    settings.md.integrator = INTEGRATOR_LEAPFROG;
    settings.md.steps = 8;
    Chain *chain = start_chain(backend, &settings, nullptr);
    for (int trajectory = 1; trajectory <= 10; trajectory++) {
        assert_string_equal(notes.text, "");
        StepRecord record = step_chain(chain, trajectory);
        assert_int_equal(record.rejected_in_a_row, trajectory);
        assert_near(mean_plaquette(record.loops), mean_plaquette(backend->loops(backend, false)),
                    0);
    }
    assert_true(links_equal(backend, start));
    assert_contains(notes.text, "stuck");
    assert_contains(notes.text, "md.steps");
    chain_free(chain);
    free(start);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_reference(pure_gauge_theory_has_the_known_plaquette),
        on_reference(ratios_and_roots_leave_the_ensemble_alone),
        on_both_backends(a_trajectory_of_length_zero_conserves_the_energy),
        on_both_backends(a_hot_start_is_uniform_on_the_group),
        on_reference(a_cold_start_does_not_get_stuck),
        on_reference(a_hot_start_with_hisq_does_not_get_stuck),
        on_reference(a_faulty_force_cannot_keep_skipping_the_test),
        on_reference(a_steady_flow_from_the_quarks_is_no_relaxation),
        on_reference(without_thermalisation_a_given_field_always_meets_the_test),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
