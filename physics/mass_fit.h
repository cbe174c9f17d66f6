// Masses from a correlator that is periodic and does not oscillate, as the Goldstone pion's.
//
// A correlator has one column for each distance from 0 to T - 1, T even and at least 4. It is
// folded first. Each result is a derived quantity as samples_project() gives it, without rows if
// the data do not determine it.
#pragma once

#include "physics/statistics.h"

// acosh((C(t - 1) + C(t + 1)) / 2 C(t)), for t from 1 to T / 2.
Samples effective_mass(const Samples *correlator, int t);

typedef struct {
    Samples mass;
    int from;     // the fit covers the distances from this to T / 2
    bool plateau; // the fits that start later agree with it; false if there are none
} MassFit;

// Fits A cosh(m (t - T / 2)) with the weights of the points' errors; the error of m accounts for
// all correlations. `from` is below T / 2. If it is 0, the range starts one step after the
// earliest start whose mass agrees with that of each later one.
MassFit mass_fit(const Samples *correlator, int from);
