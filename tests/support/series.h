// Random series whose variance and autocorrelation are known.
#pragma once

#include <gsl/gsl_rng.h>

// A Gaussian process of unit variance with the autocorrelation decay^t.
typedef struct {
    gsl_rng *generator;
    double decay, value;
} Wander;

// Starts in equilibrium. `tau_int` is at least 0.5, which gives independent numbers.
Wander wander_start(gsl_rng *generator, double tau_int);
double wander_next(Wander *wander);

// For gsl_rng_free().
gsl_rng *seeded_generator(unsigned long seed);
