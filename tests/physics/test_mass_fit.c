#include "physics/mass_fit.h"
#include "tests/support/check.h"
#include "tests/support/series.h"

#include <math.h>

constexpr int EXTENT = 32;
constexpr int LENGTH = 200;
static const double MASS = 0.4;

static double state_at(double mass, int t) {
    return exp(-mass * t) + exp(-mass * (EXTENT - t));
}

// An amplitude and a mass that wander from field to field, and noise on each point.
static Samples correlator(gsl_rng *generator, double excited) {
    Samples samples = samples_create(1, LENGTH, EXTENT);
    samples.first[1] = LENGTH;
    Wander amplitude = wander_start(generator, 3), slope = wander_start(generator, 2);
    Wander noise = wander_start(generator, 0.5);
    for (int i = 0; i < LENGTH; i++) {
        samples.trajectory[i] = i;
        double scale = 1 + 0.05 * wander_next(&amplitude);
        double mass = MASS + 0.002 * wander_next(&slope);
        for (int t = 0; t < EXTENT; t++)
            samples.values[i * EXTENT + t] = (state_at(mass, t) + excited * state_at(1.2, t)) *
                                             scale * (1 + 0.02 * wander_next(&noise));
    }
    return samples;
}

// The mean and the mean square of the pulls of many fits.
static void fit_many(double excited, int from, double *mean, double *square) {
    constexpr int TRIALS = 150;
    gsl_rng *generator = seeded_generator(2);
    *mean = *square = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Samples samples = correlator(generator, excited);
        MassFit fit = mass_fit(&samples, from);
        Estimate mass = gamma_method(&fit.mass, 0);
        double pull = (mass.mean - MASS) / mass.error;
        *mean += pull / TRIALS;
        *square += pull * pull / TRIALS;
        samples_free(&fit.mass);
        samples_free(&samples);
    }
    gsl_rng_free(generator);
}

static void fit_has_the_right_error(void **) {
    double mean, square;
    fit_many(0, 3, &mean, &square);
    assert_near(mean, 0, 0.35);
    assert_near(square, 1, 0.45);
}

static void chosen_range_avoids_an_excited_state(void **) {
    double mean, square;
    fit_many(2, 2, &mean, &square);
    assert_true(mean > 10);
    fit_many(2, 0, &mean, &square);
    assert_near(mean, 0, 0.7);
    assert_near(square, 1, 0.7);
}

static void effective_mass_is_flat_for_one_state(void **) {
    gsl_rng *generator = seeded_generator(3);
    Samples samples = correlator(generator, 0);
    for (int t = 1; t <= EXTENT / 2; t++) {
        Samples mass = effective_mass(&samples, t);
        Estimate estimate = gamma_method(&mass, 0);
        assert_near(estimate.mean, MASS, 4 * estimate.error);
        assert_true(estimate.error < 0.02);
        samples_free(&mass);
    }
    samples_free(&samples);
    gsl_rng_free(generator);
}

static void correlator_that_does_not_fall_has_no_mass(void **) {
    gsl_rng *generator = seeded_generator(4);
    Samples samples = correlator(generator, 0);
    for (int i = 0; i < LENGTH * EXTENT; i++)
        samples.values[i] = i % EXTENT == EXTENT / 2 ? -1 : 1 / samples.values[i];
    MassFit fit = mass_fit(&samples, 0);
    assert_int_equal(fit.mass.count, 0);
    assert_false(fit.plateau);
    samples_free(&fit.mass);
    samples_free(&samples);
    gsl_rng_free(generator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fit_has_the_right_error),
        cmocka_unit_test(chosen_range_avoids_an_excited_state),
        cmocka_unit_test(effective_mass_is_flat_for_one_state),
        cmocka_unit_test(correlator_that_does_not_fall_has_no_mass),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
