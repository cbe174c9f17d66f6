// Passes at the force's precision keep the promises of one solve in full precision.
#include "physics/measure/parts.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"

#include <math.h>

static const Lattice SMALL = {{4, 4, 4, 4}};

// Each source has another size, so that the errors are seen to be relative.
static QuarkField *new_source(Backend *backend, Parity parity, int number) {
    QuarkField *source = random_quark(backend, parity, number);
    backend->combine_quarks(backend, source, 0, pow(100, number - 1), source);
    return source;
}

static void assert_solved(Backend *backend, const Inverse *inverse, const Inversion *inversion,
                          int number) {
    double mass = inverse->mass;
    QuarkField *b = new_source(backend, inverse->parity, number);
    QuarkField *error = backend->new_quark(backend, inverse->parity);
    QuarkField *hopped = backend->new_quark(backend, !inverse->parity);
    const Rational exact = {.upper = INFINITY, .pole_count = 1, .poles = {{mass * mass, 1, 1e-16}}};
    Solve solve = {inverse->dirac, &exact, b, 10000, .result = error};
    backend->solve(backend, &solve, 1, PRECISION_FULL);
    assert_true(solve.converged);

    double allowed = inverse->tolerance * sqrt(squared_norm(backend, b)) / mass;
    assert_near(inversion->form, solve.form, allowed * allowed + 1e-12 * solve.form);
    backend->combine_quarks(backend, error, 1, -1, inversion->solution);
    backend->hop(backend, hopped, &inverse->dirac, error, PRECISION_FULL);
    assert_near(sqrt(mass * mass * squared_norm(backend, error) + squared_norm(backend, hopped)), 0,
                allowed);
    backend->free_quark(backend, b);
    backend->free_quark(backend, error);
    backend->free_quark(backend, hopped);
}

static Error try_passes(Backend *backend, Inverse inverse, int count, int max_iterations) {
    Error error = {};
    const Measuring m = {.backend = backend, .max_iterations = max_iterations, .error = &error};
    Inversion inversions[INVERSION_BATCH];
    for (int i = 0; i < count; i++) // the solutions begin with something to overwrite
        inversions[i] = (Inversion){new_source(backend, inverse.parity, i),
                                    random_quark(backend, inverse.parity, 9), .form = 1};
    bool solved = invert_in_passes(&m, &inverse, inversions, count);
    assert_int_equal(solved, error.status == STATUS_OK);
    for (int i = 0; i < count; i++) {
        if (solved)
            assert_solved(backend, &inverse, &inversions[i], i);
        backend->free_quark(backend, inversions[i].source);
        backend->free_quark(backend, inversions[i].solution);
    }
    return error;
}

static void passes_reach_the_tolerance(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 1, 0.35);
    const Inverse cases[] = {
        {{.smearing = ONE_LINK}, EVEN, 0.05, 1e-6, "test"},
        {{.smearing = ONE_LINK, .imaginary_mu = 0.2}, ODD, 0.002, 1e-12, "test"},
        {{.smearing = ONE_LINK}, EVEN, 1e-5, 1e-10, "test"}, // too light for any rounding
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(try_passes(backend, cases[i], INVERSION_BATCH - i, 1000).status,
                         STATUS_OK);
    const Inverse smeared = {{.smearing = HISQ}, EVEN, 0.02, 1e-12, "test"};
    assert_int_equal(try_passes(backend, smeared, 1, 1000).status, STATUS_OK);
}

static void (*true_solve)(Backend *, Solve *, int, Precision);
static double force_defect;
static int rounded_passes, full_passes;

// At the force's precision, this solves with another operator.
static void solve_badly(Backend *backend, Solve *solves, int count, Precision precision) {
    ++*(precision == PRECISION_FORCE ? &rounded_passes : &full_passes);
    for (int i = 0; i < count && precision == PRECISION_FORCE; i++)
        solves[i].dirac.imaginary_mu += force_defect;
    true_solve(backend, solves, count, precision);
}

static void rounding_worse_than_assumed_is_noticed(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 2, 0.35);
    true_solve = backend->solve;
    backend->solve = solve_badly;
    const struct {
        double defect;
        int full_passes; // the check's own solve among them
    } cases[] = {{0, 1}, {1e-3, 1}, {0.1, 2}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        force_defect = cases[i].defect;
        rounded_passes = full_passes = 0;
        const Inverse inverse = {{.smearing = ONE_LINK}, EVEN, 0.05, 1e-11, "test"};
        assert_int_equal(try_passes(backend, inverse, 1, 1000).status, STATUS_OK);
        assert_true(rounded_passes >= 2);
        assert_int_equal(full_passes, cases[i].full_passes);
    }
}

static void a_pass_that_does_not_converge_is_an_error(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 3, 0.35);
    Error error =
        try_passes(backend, (Inverse){{.smearing = ONE_LINK}, EVEN, 0.05, 1e-9, "pions"}, 2, 5);
    assert_int_equal(error.status, STATUS_NUMERICS);
    assert_contains(error.message, "pions");
    assert_contains(error.message, "measure.max_iterations");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(passes_reach_the_tolerance),
        on_reference(rounding_worse_than_assumed_is_noticed),
        on_reference(a_pass_that_does_not_converge_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
