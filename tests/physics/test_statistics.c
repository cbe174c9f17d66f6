#include "physics/error.h"
#include "physics/statistics.h"
#include "tests/support/check.h"
#include "tests/support/series.h"

#include <math.h>

// Columns of mean 0 and variance 1, independent of each other, with a sample on every trajectory.
static Samples synthetic(gsl_rng *generator, int replicas, int64_t length, int width, double tau) {
    Samples samples = samples_create(replicas, replicas * length, width);
    for (int r = 0; r < replicas; r++) {
        samples.first[r + 1] = (r + 1) * length;
        for (int c = 0; c < width; c++) {
            Wander wander = wander_start(generator, tau);
            for (int64_t i = 0; i < length; i++) {
                samples.trajectory[r * length + i] = i + 1;
                samples.values[(r * length + i) * width + c] = wander_next(&wander);
            }
        }
    }
    return samples;
}

static Estimate estimate_and_free(Samples samples) {
    Estimate estimate = gamma_method(&samples, 0);
    samples_free(&samples);
    return estimate;
}

static void recovers_known_error_and_time(void **state) {
    const double taus[] = {0.5, 2, 8, 50};
    const int64_t count = 400000;
    for (int i = 0; i < COUNT_OF(taus); i++) {
        Estimate estimate = estimate_and_free(synthetic(*state, 1, count, 1, taus[i]));
        double exact = sqrt(2 * taus[i] / (double)count);
        double uncertainty = sqrt(((double)estimate.window + 0.5) / (double)count);
        assert_true(uncertainty < 0.04);
        assert_near(estimate.error, exact, 4 * uncertainty * exact);
        assert_near(estimate.tau_int, taus[i], 4 * estimate.tau_error);
        assert_near(estimate.mean, 0, 4 * exact);
    }
}

static void pulls_of_short_replicas_have_unit_variance(void **state) {
    constexpr int TRIALS = 1000;
    double squares = 0, tau = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Estimate estimate = estimate_and_free(synthetic(*state, 4, 500, 1, 4));
        squares += pow(estimate.mean / estimate.error, 2) / TRIALS;
        tau += estimate.tau_int / TRIALS;
    }
    assert_near(squares, 1, 4 * sqrt(2.0 / TRIALS));
    assert_near(tau, 4, 0.1);
}

static void transform_equals_direct_sum(void **state) {
    constexpr int LAGS = 20;
    for (int64_t count = LAGS; count < 80; count++) {
        // Three replicas: a short one, an empty one and a longer one.
        Samples samples = synthetic(*state, 3, count, 2, 3);
        samples.first[1] = samples.first[2] = 7;
        double rho[LAGS], direct[LAGS], mean = samples_mean(&samples, 1);
        autocorrelation(&samples, 1, LAGS, rho);
        for (int t = 0; t < LAGS; t++) {
            double sum = 0, pairs = 0;
            for (int64_t i = 0; i + t < samples.count; i++)
                if ((i < 7) == (i + t < 7)) {
                    sum += (samples.values[2 * i + 1] - mean) *
                           (samples.values[2 * (i + t) + 1] - mean);
                    pairs++;
                }
            direct[t] = sum / pairs;
            assert_near(rho[t], direct[t] / direct[0], 1e-12);
        }
        samples_free(&samples);
    }
}

static void uneven_spacing_keeps_the_error(void **state) {
    // Half of the samples are 2 trajectories apart and half 5, as after a change of `every`.
    const int64_t count = 200000;
    Samples samples = synthetic(*state, 1, count, 1, 0.5);
    Wander wander = wander_start(*state, 20);
    for (int64_t i = 0, trajectory = 0; i < count; i++) {
        for (int step = 0; step < (i < count / 2 ? 2 : 5); step++, trajectory++)
            samples.values[i] = wander_next(&wander);
        samples.trajectory[i] = trajectory;
    }
    double near = pow(wander.decay, 2), far = pow(wander.decay, 5);
    double exact = sqrt(((1 + near) / (1 - near) + (1 + far) / (1 - far)) / 2 / (double)count);
    Estimate estimate = estimate_and_free(samples);
    assert_near(estimate.error, exact, 0.07 * exact);
    assert_near(estimate.spacing, 3.5, 1e-4);
}

static void degenerate_series_have_defined_results(void **state) {
    assert_true(isnan(estimate_and_free(synthetic(*state, 2, 0, 1, 1)).mean));
    Estimate single = estimate_and_free(synthetic(*state, 1, 1, 1, 1));
    assert_true(isfinite(single.mean) && isnan(single.error));

    Samples pair = synthetic(*state, 1, 2, 1, 1);
    assert_true(gamma_method(&pair, 0).error > 0.4 * fabs(pair.values[0] - pair.values[1]));
    samples_free(&pair);

    Samples constant = synthetic(*state, 1, 100, 1, 1);
    for (int i = 0; i < 100; i++)
        constant.values[i] = 0.1;
    assert_true(isnan(estimate_and_free(samples_binder(&constant)).mean));
    Estimate estimate = estimate_and_free(constant);
    assert_true(estimate.mean == 0.1 && estimate.error == 0 && estimate.tau_int == 0.5);
}

static double ratio(const double *means, const void *) {
    return means[0] / means[1];
}

static void derived_error_cancels_shared_noise(void **state) {
    // Both columns have the same slow relative noise, and the first has fast noise of its own.
    const int64_t count = 100000;
    Samples samples = synthetic(*state, 1, count, 2, 0.5);
    Wander shared = wander_start(*state, 30);
    for (int64_t i = 0; i < count; i++) {
        double scale = 1 + 0.1 * wander_next(&shared);
        samples.values[2 * i] = 6 * scale + 0.01 * samples.values[2 * i];
        samples.values[2 * i + 1] = 2 * scale;
    }
    Estimate estimate = estimate_and_free(samples_derive(&samples, ratio, nullptr));
    double exact = 0.01 / 2 / sqrt((double)count);
    assert_near(estimate.error, exact, 0.03 * exact);
    assert_near(estimate.mean, 3, 4 * exact);
    samples_free(&samples);
}

static void variance_is_unbiased_in_short_noisy_runs(void **state) {
    // The plain variance would be low by 2 tau / N = 4%, and high by the noise's 50%.
    constexpr int TRIALS = 4000;
    constexpr int LENGTH = 200;
    double mean = 0, squares = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Samples x = synthetic(*state, 1, LENGTH, 1, 4);
        Samples noise = synthetic(*state, 1, LENGTH, 2, 0.5);
        Samples products = samples_like(&x, 1);
        for (int i = 0; i < LENGTH; i++) {
            double a = 3 + x.values[i] + noise.values[2 * i];
            double b = 3 + x.values[i] + noise.values[2 * i + 1];
            x.values[i] = (a + b) / 2;
            products.values[i] = a * b;
        }
        double variance = estimate_and_free(samples_variance(&x, &products)).mean;
        mean += variance / TRIALS;
        squares += variance * variance / TRIALS;
        samples_free(&products);
        samples_free(&noise);
        samples_free(&x);
    }
    assert_near(mean, 1, 4 * sqrt((squares - mean * mean) / TRIALS));
}

static void binder_cumulant_tells_one_peak_from_two(void **state) {
    const int64_t count = 100000;
    Samples x = synthetic(*state, 1, count, 1, 0.5);
    Estimate gaussian = estimate_and_free(samples_binder(&x));
    double exact = sqrt(24 / (double)count);
    assert_near(gaussian.mean, 3, 4 * exact);
    assert_near(gaussian.error, exact, 0.15 * exact);
    for (int64_t i = 0; i < count; i++)
        x.values[i] = 1e6 + copysign(1, x.values[i]);
    assert_near(estimate_and_free(samples_binder(&x)).mean, 1, 1e-3);
    samples_free(&x);
}

int main(void) {
    gsl_rng *generator = seeded_generator(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(recovers_known_error_and_time, generator),
        cmocka_unit_test_prestate(pulls_of_short_replicas_have_unit_variance, generator),
        cmocka_unit_test_prestate(transform_equals_direct_sum, generator),
        cmocka_unit_test_prestate(uneven_spacing_keeps_the_error, generator),
        cmocka_unit_test_prestate(degenerate_series_have_defined_results, generator),
        cmocka_unit_test_prestate(derived_error_cancels_shared_noise, generator),
        cmocka_unit_test_prestate(variance_is_unbiased_in_short_noisy_runs, generator),
        cmocka_unit_test_prestate(binder_cumulant_tells_one_peak_from_two, generator),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    gsl_rng_free(generator);
    return failures;
}
