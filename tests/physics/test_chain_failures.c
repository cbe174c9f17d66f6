// Numerical failures, injected into a back end or provoked by narrow limits, never enter the chain.
#include "physics/interrupt.h"
#include "tests/support/chains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    UNCONVERGED_FORCE,
    UNCONVERGED_ACTION,
    NAN_ACTION,
    OVERFLOWED_SUM,
    OFF_GROUP,
    INTERRUPT,
    LOST_DEVICE,
    FAILURES,
} Failure;

static Backend real;
static Failure failure;
static int strikes, kicks; // strikes still to come, and kicks so far

// Only once the links have moved.
static bool strike(Failure kind) {
    bool due = failure == kind && kicks > 3 && strikes > 0;
    strikes -= due;
    return due;
}

static void faulty_kick(Backend *backend, Momenta *p, Solve *solves, int count,
                        Precision precision) {
    real.kick_quarks(backend, p, solves, count, precision);
    kicks++;
    if (strike(UNCONVERGED_FORCE))
        solves[count - 1].converged = false;
    if (strike(INTERRUPT))
        interrupt_set(true);
    if (strike(LOST_DEVICE))
        error_set(&backend->error, STATUS_FAULT, "the device was lost");
}

static void faulty_solve(Backend *backend, Solve *solves, int count, Precision precision) {
    real.solve(backend, solves, count, precision);
    if (!solves->result && strike(UNCONVERGED_ACTION))
        solves->converged = false;
    if (!solves->result && strike(NAN_ACTION))
        solves->form = NAN;
}

static double faulty_reunitarise(Backend *backend) {
    return real.reunitarise(backend) + 1e-7 * strike(OFF_GROUP);
}

static int overflows;

static double faulty_kinetic_energy(Backend *backend, const Momenta *p) {
    overflows += strike(OVERFLOWED_SUM);
    return real.kinetic_energy(backend, p);
}

static Counters faulty_counters(Backend *backend) {
    Counters counters = real.take_counters(backend);
    counters.invalid_values += overflows;
    overflows = 0;
    return counters;
}

static Backend *faulty_backend(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    real = *backend;
    backend->kick_quarks = faulty_kick;
    backend->solve = faulty_solve;
    backend->reunitarise = faulty_reunitarise;
    backend->kinetic_energy = faulty_kinetic_energy;
    backend->take_counters = faulty_counters;
    return backend;
}

static Notes notes;

static ChainSettings usual_settings(void) {
    return (ChainSettings){simple_theory(5, 2, 0.5), md_unset(), 1, 5, keep_note, &notes};
}

static Chain *fresh_chain(Backend *backend, const ChainSettings *settings, Failure kind,
                          int count) {
    set_rough_links(backend, 1, 0.4);
    failure = kind;
    strikes = count;
    kicks = 0;
    notes = (Notes){};
    return start_chain(backend, settings, nullptr);
}

static void one_failure_is_redone_with_the_same_result(void **state) {
    Backend *backend = faulty_backend(state);
    ChainSettings settings = usual_settings();
    Chain *chain = fresh_chain(backend, &settings, FAILURES, 0);
    StepRecord clean = step_chain(chain, 1);
    assert_true(clean.accepted && clean.redos == 0);
    Matrix *expected = copy_of_links(backend);
    chain_free(chain);
    for (Failure kind = 0; kind < INTERRUPT; kind++) {
        chain = fresh_chain(backend, &settings, kind, 1);
        StepRecord record = step_chain(chain, 1);
        assert_true(record.accepted && record.redos == 1 && record.delta_h == clean.delta_h);
        assert_true(links_equal(backend, expected));
        assert_contains(notes.text, "redone");
        chain_free(chain);
    }
    free(expected);
}

static void assert_step_fails(Backend *backend, Chain *chain, Status status, const char *words) {
    Matrix *start = copy_of_links(backend);
    Results before = {}, after = {};
    chain_save(chain, &before);
    Error error = {};
    StepRecord record;
    assert_false(chain_step(chain, 1, &record, &error));
    interrupt_set(false);
    backend->error = (Error){};
    assert_int_equal(error.status, status);
    assert_contains(error.message, words);
    assert_true(status == STATUS_FAULT || links_equal(backend, start));
    chain_save(chain, &after);
    assert_true(states_equal(&before, &after));
    results_free(&before);
    results_free(&after);
    free(start);
}

static void a_lasting_failure_changes_nothing_and_says_what_to_do(void **state) {
    Backend *backend = faulty_backend(state);
    const char *const advice[FAILURES] = {
        "md.max_iterations", "md.max_iterations", "NaN", "NaN", "SU(3)", "interrupted", "lost"};
    ChainSettings settings = usual_settings();
    for (Failure kind = 0; kind < FAILURES; kind++) {
        Chain *chain = fresh_chain(backend, &settings, kind, 1000);
        Status status = kind == INTERRUPT ? STATUS_STOPPED : STATUS_NUMERICS;
        assert_step_fails(backend, chain, kind == LOST_DEVICE ? STATUS_FAULT : status,
                          advice[kind]);
        strikes = 0;
        assert_int_equal(step_chain(chain, 1).redos, 0);
        chain_free(chain);
    }
}

static void a_limit_on_iterations_that_the_user_set_is_kept(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    ChainSettings settings = usual_settings();
    settings.md.max_iterations = 5;
    Chain *chain = fresh_chain(backend, &settings, FAILURES, 0);
    assert_step_fails(backend, chain, STATUS_NUMERICS, "in 5 iterations");
    chain_free(chain);
}

static void a_spectrum_beyond_the_bound_widens_it_for_good(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    ChainSettings settings = usual_settings();
    settings.md.spectrum_bound = 2;
    settings.md.length = 0.1;
    Chain *chain = fresh_chain(backend, &settings, FAILURES, 0);
    StepRecord record = step_chain(chain, 1);
    assert_true(record.redos == 1 && record.plan_changed && fabs(record.delta_h) < 1);
    assert_contains(notes.text, "md.spectrum_bound = 8");
    Results saved = {};
    chain_save(chain, &saved);
    chain_free(chain);
    chain = start_chain(backend, &settings, &saved);
    assert_near(chain_plan(chain)->spectrum_bound, 8, 0);
    chain_free(chain);
    results_free(&saved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_reference(one_failure_is_redone_with_the_same_result),
        on_reference(a_lasting_failure_changes_nothing_and_says_what_to_do),
        on_both_backends(a_limit_on_iterations_that_the_user_set_is_kept),
        on_both_backends(a_spectrum_beyond_the_bound_widens_it_for_good),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
