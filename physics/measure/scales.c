// The flow scales t0 and w0.
#include "physics/measure.h"

#include <gsl/gsl_poly.h>
#include <math.h>

static const double REFERENCE_VALUE = 0.3;

enum { POINTS = 4 };

// The polynomial through t^2 E at the points nearest to one interval, as divided differences.
typedef struct {
    const double *t;
    int count;
    double differences[POINTS];
} Cubic;

static Cubic cubic_before(const double *t, const double *energy, int count, int end) {
    Cubic cubic = {.count = count < POINTS ? count : POINTS};
    int first = (int)fmax(0, fmin(end - 2, count - cubic.count));
    cubic.t = t + first;
    double values[POINTS];
    for (int i = 0; i < cubic.count; i++)
        values[i] = cubic.t[i] * cubic.t[i] * energy[first + i];
    gsl_poly_dd_init(cubic.differences, cubic.t, values, cubic.count);
    return cubic;
}

// t^2 E, or t times its slope.
static double cubic_at(const Cubic *cubic, double t, bool slope) {
    double taylor[POINTS], work[POINTS];
    gsl_poly_dd_taylor(taylor, t, cubic->differences, cubic->t, cubic->count, work);
    return slope ? t * taylor[1] : taylor[0];
}

static double first_crossing(const double *t, const double *energy, int count, bool slope) {
    for (int end = 1; end < count; end++) {
        Cubic cubic = cubic_before(t, energy, count, end);
        if (!(cubic_at(&cubic, t[end], slope) >= REFERENCE_VALUE))
            continue;
        double low = t[end - 1], high = t[end];
        for (int i = 0; i < 60; i++) {
            double middle = (low + high) / 2;
            *(cubic_at(&cubic, middle, slope) < REFERENCE_VALUE ? &low : &high) = middle;
        }
        return high;
    }
    return NAN;
}

double flow_t0(const double *t, const double *energy, int count) {
    return first_crossing(t, energy, count, false);
}

double flow_w0(const double *t, const double *energy, int count) {
    return sqrt(first_crossing(t, energy, count, true));
}
