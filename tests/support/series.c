#include "tests/support/series.h"

#include <gsl/gsl_randist.h>
#include <math.h>

Wander wander_start(gsl_rng *generator, double tau_int) {
    return (Wander){generator, (2 * tau_int - 1) / (2 * tau_int + 1),
                    gsl_ran_gaussian_ziggurat(generator, 1)};
}

double wander_next(Wander *wander) {
    double fresh = sqrt(1 - wander->decay * wander->decay);
    wander->value =
        wander->decay * wander->value + fresh * gsl_ran_gaussian_ziggurat(wander->generator, 1);
    return wander->value;
}

gsl_rng *seeded_generator(unsigned long seed) {
    gsl_rng *generator = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(generator, seed);
    return generator;
}
