// The solver's contract, held against true residuals.
#include "physics/interrupt.h"
#include "tests/support/backends.h"

#include <math.h>

static const Lattice LATTICE = {{4, 4, 6, 4}};
constexpr int POLES = 4;

static Rational four_poles(void) {
    return (Rational){
        .constant = 0.5,
        .upper = 10,
        .pole_count = POLES,
        .poles = {{0.01, 0.1, 1e-4}, {0.05, 0.2, 1e-11}, {2, -1, 1e-7}, {300, 50, 1e-11}}};
}

static double norm_of(Backend *backend, const QuarkField *field) {
    return sqrt(squared_norm(backend, field));
}

static void each_shift_meets_its_own_tolerance(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 1, 0.35);
    Rational function = four_poles();
    for (Parity parity = EVEN; parity <= ODD; parity++) {
        QuarkField *b = random_quark(backend, parity, 2), *x[POLES];
        QuarkField *other = backend->new_quark(backend, !parity);
        QuarkField *residual = backend->new_quark(backend, parity);
        QuarkField *sum = backend->new_quark(backend, parity);
        for (int i = 0; i < POLES; i++)
            x[i] = backend->new_quark(backend, parity);
        Solve solve = {{HISQ, -0.1, 0.2, false}, &function, b, 1000, .result = sum, .solutions = x};
        backend->solve(backend, &solve, 1, PRECISION_FULL);
        assert_true(solve.converged && !solve.above_range);
        double norm = norm_of(backend, b);
        assert_near(solve.form, creal(backend->dot(backend, b, sum)), 1e-7 * norm * norm);

        backend->combine_quarks(backend, sum, 1, -function.constant, b);
        for (int i = 0; i < POLES; i++) {
            backend->hop(backend, other, &solve.dirac, x[i], PRECISION_FULL);
            backend->hop(backend, residual, &solve.dirac, other, PRECISION_FULL);
            backend->combine_quarks(backend, residual, 1, -function.poles[i].shift, x[i]);
            backend->combine_quarks(backend, residual, 1, 1, b);
            backend->combine_quarks(backend, residual, 1 / function.poles[i].tolerance, 0, b);
            assert_near(norm_of(backend, residual) / norm, 0, 1.001);
            backend->combine_quarks(backend, sum, 1, -function.poles[i].residue, x[i]);
            backend->free_quark(backend, x[i]);
        }
        backend->combine_quarks(backend, sum, 1e13, 0, b);
        assert_near(norm_of(backend, sum) / norm, 0, 1);
        QuarkField *fields[] = {b, other, residual, sum};
        for (int i = 0; i < COUNT_OF(fields); i++)
            backend->free_quark(backend, fields[i]);
    }
}

static void trouble_is_reported(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 1, 0.35);
    QuarkField *b = random_quark(backend, EVEN, 2), *zero = backend->new_quark(backend, EVEN);
    Rational function = four_poles(), narrow = function;
    narrow.upper = 4; // the spectrum ends near 5
    Solve solves[] = {{.function = &function, b, 1000},
                      {.function = &function, b, 5},
                      {.function = &narrow, b, 1000},
                      {.function = &function, zero, 1000}};
    backend->solve(backend, solves, COUNT_OF(solves), PRECISION_FULL);
    assert_true(solves[0].converged && !solves[0].above_range);
    assert_false(solves[1].converged);
    assert_true(solves[2].above_range);
    assert_true(solves[3].converged && solves[3].form == 0);
    assert_int_equal(backend->take_counters(backend).invalid_values, 0);

    interrupt_set(true);
    backend->solve(backend, solves, 1, PRECISION_FULL);
    interrupt_set(false);
    assert_false(solves[0].converged);

    backend->combine_quarks(backend, b, NAN, 0, zero);
    backend->solve(backend, solves, 1, PRECISION_FULL);
    assert_true(backend->take_counters(backend).invalid_values > 0);
    backend->free_quark(backend, b);
    backend->free_quark(backend, zero);
}

static void hop_by_mu_is_the_derivative_of_hop(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 1, 0.35);
    const double h = 1e-5;
    QuarkField *in = random_quark(backend, ODD, 2);
    QuarkField *sum = backend->new_quark(backend, EVEN), *out = backend->new_quark(backend, EVEN);
    backend->hop_by_mu(backend, sum, &(Dirac){HISQ, -0.3, 0.2, false}, in);
    double norm = norm_of(backend, sum);
    for (int sign = -1; sign <= 1; sign += 2) {
        backend->hop(backend, out, &(Dirac){HISQ, -0.3, 0.2 + sign * h, false}, in, PRECISION_FULL);
        backend->combine_quarks(backend, sum, 1, -sign / (2 * h), out);
    }
    assert_near(norm_of(backend, sum) / norm, 0, 1e-9);
    backend->free_quark(backend, in);
    backend->free_quark(backend, sum);
    backend->free_quark(backend, out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(each_shift_meets_its_own_tolerance),
        on_both_backends(trouble_is_reported),
        on_both_backends(hop_by_mu_is_the_derivative_of_hop),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
