// The Gaussians' moments, tails and independence, each to within five standard errors.
#include "tests/support/backends.h"
#include "validation/reference/state.h"

#include <math.h>

static const Lattice LATTICE = {{8, 8, 8, 16}};
constexpr int SITES = 8 * 8 * 8 * 16;
constexpr int PER_SITE = DIMENSIONS * GENERATORS;
constexpr int PER_FIELD = SITES * PER_SITE;
constexpr int FIELDS = 4;
constexpr int COUNT = FIELDS * PER_FIELD;

// Fields that differ from the first in the key's upper half, the trajectory or the instance.
static double *drawn_momenta(Backend *backend) {
    const Noise noises[FIELDS] = {{1, 1, PURPOSE_MOMENTA, 0},
                                  {1 + (1ULL << 32), 1, PURPOSE_MOMENTA, 0},
                                  {1, 2, PURPOSE_MOMENTA, 0},
                                  {1, 1, PURPOSE_MOMENTA, 1}};
    double *values = allocate(COUNT, sizeof *values);
    Momenta *p = backend->new_momenta(backend);
    for (int i = 0; i < FIELDS; i++) {
        backend->draw_momenta(backend, p, noises[i]);
        backend->read_momenta(backend, p, 0, SITES, (Algebra *)(values + i * PER_FIELD));
    }
    backend->free_momenta(backend, p);
    return values;
}

static void moments_and_tails(void **state) {
    static const double MOMENTS[] = {1, 0, 1, 0, 3, 0, 15, 0, 105};
    double *values = drawn_momenta(test_backend(state, LATTICE));
    for (int order = 1; order <= 4; order++) {
        double sum = 0, variance = MOMENTS[2 * order] - MOMENTS[order] * MOMENTS[order];
        for (int i = 0; i < COUNT; i++)
            sum += pow(values[i], order);
        assert_near(sum / COUNT, MOMENTS[order], 5 * sqrt(variance / COUNT));
    }
    // A table of 4096 radii would end at 4.1.
    const double bounds[] = {1, 2, 3, 4.1};
    for (int b = 0; b < COUNT_OF(bounds); b++) {
        double beyond = 0, expected = COUNT * erfc(bounds[b] / M_SQRT2);
        for (int i = 0; i < COUNT; i++)
            beyond += fabs(values[i]) > bounds[b];
        assert_near(beyond, expected, 5 * sqrt(expected));
    }
    free(values);
}

// Neither the numbers nor their squares may be correlated.
static void components_sites_and_fields_are_independent(void **state) {
    double *values = drawn_momenta(test_backend(state, LATTICE));
    const int lags[] = {1,
                        2,
                        GENERATORS,
                        PER_SITE,
                        8 * PER_SITE,
                        64 * PER_SITE,
                        512 * PER_SITE,
                        PER_FIELD,
                        2 * PER_FIELD,
                        3 * PER_FIELD};
    for (int i = 0; i < COUNT_OF(lags); i++)
        assert_independent(values, values + lags[i], PER_FIELD);
    free(values);
}

// Where an index kept in a float, or in 32 bits, would wrap.
static void distant_sites_are_independent(void **) {
    const int64_t offsets[] = {0, 1 << 24, 1LL << 32};
    double complex *pairs = allocate((size_t)COUNT_OF(offsets) * SITES, sizeof *pairs);
    for (int i = 0; i < COUNT_OF(offsets) * SITES; i++)
        pairs[i] = gaussian_pair(test_noise(1), offsets[i / SITES] + i % SITES, 0);
    for (int i = 1; i < COUNT_OF(offsets); i++)
        assert_independent((double *)pairs, (double *)(pairs + i * SITES), 2 * SITES);
    free(pairs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(moments_and_tails),
        on_both_backends(components_sites_and_fields_are_independent),
        cmocka_unit_test(distant_sites_are_independent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
