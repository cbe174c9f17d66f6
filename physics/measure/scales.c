// The flow scales t0 and w0. Both curves are tabulated first and then interpolated, which keeps the
// scales continuous in the data, as error propagation needs.
#include "physics/measure.h"

#include <gsl/gsl_poly.h>
#include <math.h>
#include <stdlib.h>

static const double REFERENCE_VALUE = 0.3;

constexpr int CUBIC = 4; // points
constexpr int QUARTIC = 5;

// Through neighbouring points of a table, as divided differences.
typedef struct {
    const double *t;
    int count;
    double differences[QUARTIC];
} Polynomial;

// From two points before `index`, or as near to that as the table allows.
static Polynomial polynomial_near(const double *t, const double *values, int count, int index,
                                  int points) {
    Polynomial p = {.count = count < points ? count : points};
    int first = (int)fmax(0, fmin(index - 2, count - p.count));
    p.t = t + first;
    gsl_poly_dd_init(p.differences, p.t, values + first, p.count);
    return p;
}

static double first_crossing(const double *t, const double *values, int count) {
    for (int end = 1; end < count; end++) {
        if (!(values[end] >= REFERENCE_VALUE))
            continue;
        Polynomial p = polynomial_near(t, values, count, end, CUBIC);
        double low = t[end - 1], high = t[end];
        for (int i = 0; i < 60; i++) {
            double middle = (low + high) / 2;
            if (gsl_poly_dd_eval(p.differences, p.t, p.count, middle) < REFERENCE_VALUE)
                low = middle;
            else
                high = middle;
        }
        return high;
    }
    return NAN;
}

// t^2 E, for free().
static double *dimensionless_energy(const double *t, const double *energy, int count) {
    double *values = allocate(count + 1, sizeof *values);
    for (int n = 0; n < count; n++)
        values[n] = t[n] * t[n] * energy[n];
    return values;
}

double flow_t0(const double *t, const double *energy, int count) {
    double *values = dimensionless_energy(t, energy, count);
    double t0 = first_crossing(t, values, count);
    free(values);
    return t0;
}

double flow_w0(const double *t, const double *energy, int count) {
    double *values = dimensionless_energy(t, energy, count);
    double *slopes = allocate(count + 1, sizeof *slopes);
    for (int n = 1; n < count; n++) {
        Polynomial p = polynomial_near(t, values, count, n, QUARTIC);
        double taylor[QUARTIC], work[QUARTIC];
        gsl_poly_dd_taylor(taylor, t[n], p.differences, p.t, p.count, work);
        slopes[n] = t[n] * taylor[1];
    }
    double w0 = sqrt(first_crossing(t, slopes, count));
    free(values);
    free(slopes);
    return w0;
}
