// Best rational approximations of powers, in partial fractions.
#pragma once

#include "physics/operators.h"

// f(x) = ((x + low) / (x + high))^power for 0 <= x <= upper; if high is INFINITY, (x + low)^power.
typedef struct {
    double low, high; // 0 < low < high
    double power;     // not 0, at least -1 and below 1
    double upper;
} PowerFunction;

double power_value(const PowerFunction *function, double x);

// The approximation with the fewest poles whose relative error is at most `error`, apart from the
// rounding of its coefficients. Its shifts lie between low and high, and its tolerances are 0. A
// power of -1 is exact with one pole. False if more than MAX_POLES would be needed.
bool remez(const PowerFunction *function, double error, Rational *result);

// The number of poles that remez() needs, to within one, without computing them.
int remez_pole_estimate(const PowerFunction *function, double error);
