// The edges of the fixed-point momenta and sums.
#include "tests/support/backends.h"

#include <math.h>
#include <stdlib.h>

static const Lattice LATTICE = {{6, 4, 6, 6}}; // its sites do not fill whole blocks

static void clamped_kicks_are_counted_and_still_reverse(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    set_rough_links(backend, 1, 0.35);
    Matrix *before = copy_of_links(backend);
    Momenta *p = backend->new_momenta(backend);
    backend->draw_momenta(backend, p, test_noise(2));
    double energy = backend->kinetic_energy(backend, p);
    for (int way = 0; way < 2; way++) {
        backend->drift(backend, p, 0.3);
        backend->kick_gauge(backend, p, (GaugeAction){.plaquette = 500}, 1, PRECISION_FORCE);
        backend->drift(backend, p, 0.3);
        backend->combine_momenta(backend, p, -1, 0, nullptr);
        Counters counters = backend->take_counters(backend);
        assert_true(counters.clamped_kicks > 100);
        assert_int_equal(counters.invalid_values, 0);
    }
    Matrix *after = copy_of_links(backend);
    for (int64_t n = 0; n < DIMENSIONS * lattice_volume(&LATTICE) * 9; n++)
        assert_true(before[n / 9].e[n % 9 / 3][n % 3] == after[n / 9].e[n % 9 / 3][n % 3]);
    assert_near(backend->kinetic_energy(backend, p), energy, 0);
    backend->free_momenta(backend, p);
    free(before);
    free(after);
}

static void sums_hold_over_many_orders(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    QuarkField *a = random_quark(backend, ODD, 3), *b = backend->new_quark(backend, ODD);
    double square = creal(backend->dot(backend, a, a));
    for (int exponent = -40; exponent <= 50; exponent += 10) {
        backend->combine_quarks(backend, b, 0, -ldexp(1, exponent), a);
        assert_near(ldexp(creal(backend->dot(backend, a, b)), -exponent), -square, 1e-15 * square);
    }
    assert_int_equal(backend->take_counters(backend).invalid_values, 0);
    backend->free_quark(backend, a);
    backend->free_quark(backend, b);
}

static void overflows_and_nans_are_flagged(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    QuarkField *a = random_quark(backend, EVEN, 3), *b = backend->new_quark(backend, EVEN);
    const double factors[] = {1e25, INFINITY, NAN};
    for (int i = 0; i < COUNT_OF(factors); i++) {
        backend->combine_quarks(backend, b, 0, factors[i], a);
        backend->dot(backend, a, b);
        assert_true(backend->take_counters(backend).invalid_values > 0);
    }
    Momenta *p = backend->new_momenta(backend);
    backend->kick_gauge(backend, p, (GaugeAction){.plaquette = NAN}, 1, PRECISION_FORCE);
    assert_true(backend->take_counters(backend).invalid_values > 0);
    assert_int_equal(backend->take_counters(backend).invalid_values, 0);
    backend->free_momenta(backend, p);
    backend->free_quark(backend, a);
    backend->free_quark(backend, b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_gpu(clamped_kicks_are_counted_and_still_reverse),
        on_gpu(sums_hold_over_many_orders),
        on_gpu(overflows_and_nans_are_flagged),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
