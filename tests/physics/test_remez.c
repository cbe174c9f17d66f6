#include "physics/remez.h"
#include "tests/support/chains.h"
#include "tests/support/program.h"

#include <math.h>

constexpr int POINTS = 4000;

static double grid_point(const PowerFunction *f, int i) {
    return f->low * expm1(log1p(f->upper / f->low) * i / POINTS);
}

// `rounding` receives what the coefficients' last bits can add to it.
static double relative_error(const PowerFunction *f, const Rational *r, double x,
                             double *rounding) {
    long double sum = r->constant, magnitude = fabs(r->constant);
    for (int i = 0; i < r->pole_count; i++) {
        long double term = r->poles[i].residue / ((long double)x + r->poles[i].shift);
        sum += term;
        magnitude += 2 * fabsl(term);
    }
    long double below = isinf(f->high) ? 1 : (long double)x + f->high;
    long double exact = powl(((long double)x + f->low) / below, f->power);
    *rounding = (double)(0x1p-53 * magnitude / exact);
    return (double)(sum / exact - 1);
}

static void meets_the_error_for_any_masses_and_power(void **) {
    Noise stream = test_noise(1);
    for (int trial = 0; trial < (long_tests() ? 3000 : 150); trial++) {
        PowerFunction f = {.low = next_between(&stream, 1e-10, 1e3),
                           .upper = next_between(&stream, 4, 64)};
        f.high = trial % 3 ? f.low * (1 + next_between(&stream, 1e-9, 1e9)) : INFINITY;
        double size = next_between(&stream, 1e-4, 1);
        f.power = (trial % 2 ? size : 1 - size) * (next_uniform(&stream) < 0.5 ? -1 : 0.5);
        double allowed = next_between(&stream, 1e-14, 1e-2);
        Rational r;
        assert_true(remez(&f, allowed, &r));
        assert_near(r.pole_count, remez_pole_estimate(&f, allowed), 1);
        assert_true(r.upper == f.upper);
        for (int i = 0; i < r.pole_count; i++) {
            assert_true(r.poles[i].shift >= (i ? r.poles[i - 1].shift : f.low));
            assert_true(r.poles[i].shift <= f.high && r.poles[i].residue * f.power < 0);
        }
        for (int i = 0; i <= POINTS; i += 5) {
            double rounding, error = relative_error(&f, &r, grid_point(&f, i), &rounding);
            assert_near(error, 0, allowed + rounding);
        }
    }
}

// By Chebyshev's theorem, the best approximation is the one with 2n + 2 alternating equal peaks.
static void the_error_equioscillates(void **) {
    const PowerFunction functions[] = {
        {1e-4, INFINITY, -0.25, 16}, {1e-6, 1e-2, 0.375, 16}, {0.01, 4, -0.9, 16}};
    for (const PowerFunction *f = functions; f < functions + COUNT_OF(functions); f++) {
        Rational r;
        assert_true(remez(f, 1e-8, &r));
        double peaks[POINTS] = {}, last = 0, rounding;
        int count = 0;
        for (int i = 0; i <= POINTS; i++) {
            double error = relative_error(f, &r, grid_point(f, i), &rounding);
            count += error * last <= 0;
            peaks[count - 1] = fmax(peaks[count - 1], fabs(error));
            last = error;
        }
        assert_int_equal(count, 2 * r.pole_count + 2);
        for (int i = 1; i < count; i++)
            assert_near(peaks[i] / peaks[0], 1, 0.01);
    }
}

static void a_power_of_minus_one_is_exact(void **) {
    const PowerFunction functions[] = {{0.01, INFINITY, -1, 16}, {0.01, 0.25, -1, 16}};
    for (int i = 0; i < COUNT_OF(functions); i++) {
        Rational r;
        double rounding;
        assert_true(remez(&functions[i], 1e-3, &r));
        assert_true(r.pole_count == 1 && isinf(r.upper));
        assert_near(relative_error(&functions[i], &r, 0, &rounding), 0, 1e-15);
        assert_near(relative_error(&functions[i], &r, 1000, &rounding), 0, 1e-15);
    }
}

static void too_many_poles_are_refused(void **) {
    Rational r;
    assert_false(remez(&(PowerFunction){1e-16, INFINITY, -0.5, 16}, 1e-16, &r));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meets_the_error_for_any_masses_and_power),
        cmocka_unit_test(the_error_equioscillates),
        cmocka_unit_test(a_power_of_minus_one_is_exact),
        cmocka_unit_test(too_many_poles_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
