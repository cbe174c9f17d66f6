// What is particular to the CPU reference.
#include "tests/support/backends.h"

#include <math.h>
#include <omp.h>

// A number that depends on every threaded stage of a HISQ trajectory.
static double energy_after_a_kick(void **state, int threads) {
    omp_set_num_threads(threads);
    Backend *backend = test_backend(state, (Lattice){{4, 6, 4, 6}});
    set_rough_links(backend, 1, 0.35);
    QuarkField *source = random_quark(backend, EVEN, 2);
    Momenta *p = backend->new_momenta(backend);
    const Rational function = {.upper = INFINITY, .pole_count = 1, .poles = {{1, 1, 1e-3}}};
    Solve solve = {{HISQ, -0.1, 0.1, false}, &function, source, 100, .step = 1};
    backend->kick_quarks(backend, p, &solve, 1, PRECISION_FULL);
    backend->kick_gauge(backend, p, (GaugeAction){6, -0.3, 0.01}, 0.1, PRECISION_FULL);
    backend->drift(backend, p, 0.1);
    double sum = backend->kinetic_energy(backend, p) * backend->loops(backend, false).rectangle;
    backend->free_momenta(backend, p);
    backend->free_quark(backend, source);
    return sum * solve.form;
}

static void bits_do_not_depend_on_threads(void **state) {
    assert_near(energy_after_a_kick(state, 3), energy_after_a_kick(state, 1), 0);
}

// Callers look at the error only before they act, so every operation must survive a fault.
static void operations_do_nothing_after_a_fault(void **state) {
    Backend *backend = test_backend(state, (Lattice){{4, 4, 4, 4}});
    error_set(&backend->error, STATUS_BAD_INPUT, "not enough memory");
    Theory theory = one_flavour(HISQ, 0.1);
    const MeasureSettings kinds[] = {{.condensate = {1, 2}},
                                     {.number_density = {1, 2}},
                                     {.mesons.every = 1},
                                     {.flow = {1, FLOW_ZEUTHEN, .until = 1, .step = 0.1}},
                                     {.wilson_loops.every = 1}};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        Results results = {};
        Error error = {};
        assert_false(measure(backend, &theory, &kinds[i], 1, 1, &results, &error));
        assert_string_equal(error.message, "not enough memory");
        results_free(&results);
    }
    const Rational function = {.pole_count = 1, .poles = {{1, 1, 1e-3}}};
    Solve solve = {
        {HISQ, 0, 0, false}, &function, backend->new_quark(backend, EVEN), 100, .step = 1};
    backend->kick_quarks(backend, backend->new_momenta(backend), &solve, 1, PRECISION_FULL);
    assert_false(solve.converged);
    backend->error = (Error){};
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_reference(bits_do_not_depend_on_threads),
        on_reference(operations_do_nothing_after_a_fault),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
