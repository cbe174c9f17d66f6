#include "physics/statistics.h"

#include "physics/error.h"

#include <gsl/gsl_fft_real.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Wolff's S: the slowest mode is taken to be about this much slower than tau_int.
static const double WINDOW_FACTOR = 2;

Samples samples_create(int replicas, int64_t count, int width) {
    return (Samples){.replicas = replicas,
                     .width = width,
                     .count = count,
                     .first = allocate(replicas + 1, sizeof(int64_t)),
                     .trajectory = allocate(count, sizeof(int64_t)),
                     .values = allocate(count * width, sizeof(double))};
}

Samples samples_like(const Samples *model, int width) {
    Samples samples = samples_create(model->replicas, model->count, width);
    memcpy(samples.first, model->first, (model->replicas + 1) * sizeof(int64_t));
    memcpy(samples.trajectory, model->trajectory, model->count * sizeof(int64_t));
    return samples;
}

Samples samples_range(const Samples *samples, int64_t from, int64_t to) {
    Samples part = samples_create(1, to - from, samples->width);
    part.first[1] = part.count;
    memcpy(part.trajectory, samples->trajectory + from, part.count * sizeof(int64_t));
    memcpy(part.values, samples->values + from * part.width,
           part.count * part.width * sizeof(double));
    return part;
}

void samples_free(Samples *samples) {
    free(samples->first);
    free(samples->trajectory);
    free(samples->values);
    *samples = (Samples){};
}

double samples_mean(const Samples *samples, int column) {
    if (samples->count == 0)
        return NAN;
    // Summing differences makes the mean of a constant exact, and so its error zero.
    const double *values = samples->values + column;
    double sum = 0;
    for (int64_t i = 0; i < samples->count; i++)
        sum += values[i * samples->width] - values[0];
    return values[0] + sum / (double)samples->count;
}

// The least length from `minimum` on that has only the factors for which GSL's FFT is fast.
static size_t smooth_length(size_t minimum) {
    size_t best = SIZE_MAX;
    for (size_t fives = 2; fives < best; fives *= 5)
        for (size_t threes = fives; threes < best; threes *= 3) {
            size_t length = threes;
            while (length < minimum)
                length *= 2;
            if (length < best)
                best = length;
        }
    return best;
}

// Adds the sum over i of d[i] d[i + t] to products[t], for d = one replica's values less `mean`.
static void add_products(const double *values, int stride, int64_t count, double mean, int64_t lags,
                         double *products) {
    size_t n = smooth_length(count + lags);
    double *data = allocate(n, sizeof(double));
    double *power = allocate(n, sizeof(double));
    gsl_fft_real_wavetable *table = gsl_fft_real_wavetable_alloc(n);
    gsl_fft_real_workspace *work = gsl_fft_real_workspace_alloc(n);

    for (int64_t i = 0; i < count; i++)
        data[i] = values[i * stride] - mean;
    gsl_fft_real_transform(data, 1, n, table, work);
    power[0] = data[0] * data[0];
    power[n / 2] = data[n - 1] * data[n - 1];
    for (size_t k = 1; k < n / 2; k++)
        power[k] = power[n - k] = data[2 * k - 1] * data[2 * k - 1] + data[2 * k] * data[2 * k];
    // The power spectrum is real and even, so a second forward transform inverts the first.
    gsl_fft_real_transform(power, 1, n, table, work);
    for (int64_t t = 0; t < lags; t++)
        products[t] += power[t ? 2 * t - 1 : 0] / (double)n;

    gsl_fft_real_workspace_free(work);
    gsl_fft_real_wavetable_free(table);
    free(power);
    free(data);
}

// Deviations are taken from the mean of all replicas, so that disagreement widens the error.
static void autocovariance(const Samples *samples, int column, int64_t lags, double *gamma) {
    double mean = samples_mean(samples, column);
    double *pairs = allocate(lags, sizeof(double));
    memset(gamma, 0, lags * sizeof(double));
    for (int r = 0; r < samples->replicas; r++) {
        int64_t count = samples->first[r + 1] - samples->first[r];
        int64_t reach = count < lags ? count : lags;
        if (count > 0)
            add_products(samples->values + samples->first[r] * samples->width + column,
                         samples->width, count, mean, reach, gamma);
        for (int64_t t = 0; t < reach; t++)
            pairs[t] += (double)(count - t);
    }
    for (int64_t t = 0; t < lags; t++)
        gamma[t] /= fmax(pairs[t], 1);
    free(pairs);
}

void autocorrelation(const Samples *samples, int column, int64_t lags, double *rho) {
    autocovariance(samples, column, lags, rho);
    for (int64_t t = lags - 1; t >= 0; t--)
        rho[t] = rho[0] > 0 ? rho[t] / rho[0] : t == 0;
}

static double mean_spacing(const Samples *samples) {
    int64_t span = 0, steps = 0;
    for (int r = 0; r < samples->replicas; r++) {
        int64_t first = samples->first[r], last = samples->first[r + 1] - 1;
        if (last > first) {
            span += samples->trajectory[last] - samples->trajectory[first];
            steps += last - first;
        }
    }
    return steps ? (double)span / (double)steps : 1;
}

// Sums tau_int, in samples, until the tail that is left out falls below the noise that it would
// add.
static double sum_to_window(const double *gamma, int64_t lags, double count, int64_t *window) {
    double tau = 0.5;
    for (int64_t w = 1; w < lags; w++) {
        *window = w;
        tau += gamma[w] / gamma[0];
        if (tau <= 0.5)
            return 0.5;
        double slowest = WINDOW_FACTOR / log((2 * tau + 1) / (2 * tau - 1));
        if (exp(-(double)w / slowest) < slowest / sqrt((double)w * count))
            break;
    }
    return tau;
}

Estimate gamma_method(const Samples *samples, int column) {
    Estimate estimate = {.mean = samples_mean(samples, column),
                         .error = NAN,
                         .tau_int = NAN,
                         .tau_error = NAN,
                         .spacing = mean_spacing(samples),
                         .samples = samples->count};
    if (samples->count < 2)
        return estimate;

    int64_t lags = 1;
    for (int r = 0; r < samples->replicas; r++)
        if ((samples->first[r + 1] - samples->first[r]) / 2 > lags)
            lags = (samples->first[r + 1] - samples->first[r]) / 2;
    double *gamma = allocate(lags, sizeof(double));
    autocovariance(samples, column, lags, gamma);

    double n = (double)samples->count;
    double tau = gamma[0] > 0 ? sum_to_window(gamma, lags, n, &estimate.window) : 0.5;
    double window = (double)estimate.window;
    double unbiased = tau * (1 + (2 * window + 1) / n);
    estimate.error = sqrt(2 * unbiased * gamma[0] / n);
    estimate.tau_int = estimate.spacing * unbiased / (1 + 1 / n);
    estimate.tau_error = estimate.spacing * 2 * tau * sqrt(fabs(window + 0.5 - tau) / n);
    free(gamma);
    return estimate;
}

double degrees_of_freedom(const Estimate *estimate) {
    return (double)estimate->samples / (double)(2 * estimate->window + 1);
}

static double *column_means(const Samples *samples) {
    double *means = allocate(samples->width, sizeof(double));
    for (int c = 0; c < samples->width; c++)
        means[c] = samples_mean(samples, c);
    return means;
}

Samples samples_project(const Samples *samples, double value, const double *gradient) {
    double *means = column_means(samples);
    Samples projected = samples_like(samples, 1);
    for (int64_t i = 0; i < samples->count; i++) {
        double deviation = 0;
        for (int c = 0; c < samples->width; c++)
            deviation += gradient[c] * (samples->values[i * samples->width + c] - means[c]);
        projected.values[i] = value + deviation;
    }
    free(means);
    return projected;
}

static double naive_error(const Samples *samples, int column, double mean) {
    double sum = 0;
    for (int64_t i = 0; i < samples->count; i++) {
        double deviation = samples->values[i * samples->width + column] - mean;
        sum += deviation * deviation;
    }
    return sqrt(sum) / (double)samples->count;
}

Samples samples_derive(const Samples *samples, DerivedFunction *function, const void *context) {
    // Well below the error: neighbouring columns may move together, as along a flow, and then a
    // step in one alone is a far larger disturbance than its size suggests.
    const double relative_step = 1e-4;
    double *means = column_means(samples);
    double *gradient = allocate(samples->width, sizeof(double));
    double value = samples->count ? function(means, context) : NAN;
    bool finite = isfinite(value);
    for (int c = 0; c < samples->width && finite; c++) {
        double mean = means[c], step = relative_step * naive_error(samples, c, mean);
        double above = mean + step, below = mean - step;
        if (above == below)
            continue;
        means[c] = above;
        double rise = function(means, context);
        means[c] = below;
        rise -= function(means, context);
        means[c] = mean;
        gradient[c] = rise / (above - below);
        finite = isfinite(gradient[c]);
    }
    Samples derived = finite ? samples_project(samples, value, gradient)
                             : samples_create(samples->replicas, 0, 1);
    free(gradient);
    free(means);
    return derived;
}

Samples samples_variance(const Samples *x, const Samples *squares) {
    if (x->count < 2)
        return samples_create(x->replicas, 0, 1);
    Estimate mean = gamma_method(x, 0);
    Samples variance = samples_like(x, 1);
    for (int64_t i = 0; i < x->count; i++) {
        double deviation = x->values[i] - mean.mean;
        double noise = squares ? x->values[i] * x->values[i] - squares->values[i] : 0;
        variance.values[i] = deviation * deviation - noise + mean.error * mean.error;
    }
    return variance;
}

static double binder_from_moments(const double *m, const void *) {
    double square = m[0] * m[0], second = m[1] - square;
    return (m[3] - 4 * m[2] * m[0] + 6 * m[1] * square - 3 * square * square) / (second * second);
}

Samples samples_binder(const Samples *x) {
    constexpr int MOMENTS = 4;
    double mean = samples_mean(x, 0);
    Samples powers = samples_like(x, MOMENTS);
    for (int64_t i = 0; i < x->count; i++) {
        double power = 1;
        for (int k = 0; k < MOMENTS; k++)
            powers.values[i * MOMENTS + k] = power *= x->values[i] - mean;
    }
    Samples binder = samples_derive(&powers, binder_from_moments, nullptr);
    samples_free(&powers);
    return binder;
}
