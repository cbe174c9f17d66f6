// Errors of autocorrelated samples by the Gamma method (U. Wolff, hep-lat/0306017).
#pragma once

#include <stdint.h>

// Rows of numbers from one Markov chain, or from several independent replicas one after another.
typedef struct {
    int replicas, width;
    int64_t count;       // rows in all
    int64_t *first;      // replica r has the rows from first[r] to before first[r + 1], or none
    int64_t *trajectory; // of each row, rising within a replica
    double *values;      // count * width, all finite
} Samples;

// Zeroed room for `count` rows. The caller fills in `first`, `trajectory` and `values`.
Samples samples_create(int replicas, int64_t count, int width);
// Zeroed rows of another width, on the same trajectories.
Samples samples_like(const Samples *model, int width);
// A copy of rows `from` to before `to`, which lie in one replica.
Samples samples_range(const Samples *samples, int64_t from, int64_t to);
void samples_free(Samples *samples);

double samples_mean(const Samples *samples, int column); // NaN without rows

typedef struct {
    double mean;
    double error;              // NaN from fewer than two samples, as are the times
    double tau_int, tau_error; // in trajectories; spacing / 2 without autocorrelation
    double spacing;            // the mean number of trajectories between two samples
    int64_t samples;
    int64_t window; // the last lag that was summed, in samples
} Estimate;

// With automatic windowing (S = 2) and the correction of the leading bias. Lags count samples,
// which keeps the error right when their spacing is uneven. The cost is O(count log count).
Estimate gamma_method(const Samples *samples, int column);

// The normalised autocorrelation at lags 0 to lags - 1; 0 where no replica is that long.
void autocorrelation(const Samples *samples, int column, int64_t lags, double *rho);

// Those of a chi-squared distribution that is as uncertain as the square of the error.
double degrees_of_freedom(const Estimate *estimate);

// A derived quantity, to first order: one column, value + gradient . (row - mean). Its mean is
// `value`, and its error is that of the quantity.
Samples samples_project(const Samples *samples, double value, const double *gradient);

// The same for any smooth function of the columns' means, by a numerical gradient. There are no
// rows if the function is not finite around the means.
typedef double DerivedFunction(const double *means, const void *context);
Samples samples_derive(const Samples *samples, DerivedFunction *function, const void *context);

// <x^2> - <x>^2 of one column, without the bias that the error of <x> causes. `squares` may be
// nullptr, or estimates x^2 on the same rows, where x itself is noisy.
Samples samples_variance(const Samples *x, const Samples *squares);

// The Binder cumulant <(x - <x>)^4> / <(x - <x>)^2>^2 of one column: 3 for a Gaussian.
Samples samples_binder(const Samples *x);
