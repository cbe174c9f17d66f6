// The integer Box-Muller: against libm, against the normal distribution, and on the device.
#include "gpu/gaussian_tables.h"
#include "gpu/shaders/box_muller.h"
#include "tests/support/backends.h"

#include <math.h>
#include <stdlib.h>

static GaussianTables tables;

static inline uint64_t table_entry(int row, uint64_t index, int column) {
    return tables.entries[row][index][column];
}

static double to_double(uint64_t fixed) {
    return ldexp((double)(int64_t)fixed, -GAUSSIAN_BITS);
}

static void uniforms(Noise noise, int64_t site, int draw, uint64_t *a, uint64_t *b) {
    uint32_t w[4];
    noise_words(noise, site, draw, w);
    *a = w[0] | (uint64_t)w[1] << 32 | 1;
    *b = w[2] | (uint64_t)w[3] << 32;
}

static GaussianPair predicted(Noise noise, int64_t site, int draw) {
    uint64_t a, b;
    uniforms(noise, site, draw, &a, &b);
    return box_muller(a, b);
}

static void assert_matches_libm(uint64_t a, uint64_t b) {
    long double logarithm = a >> 63 ? log1pl(-ldexpl(-a, -64)) : logl(ldexpl(a, -64));
    long double radius = sqrtl(-2 * logarithm), angle = 2 * M_PIl * ldexpl(b, -64);
    GaussianPair pair = box_muller(a, b);
    assert_near((double)(ldexpl((int64_t)pair.cosine, -GAUSSIAN_BITS) - radius * cosl(angle)), 0,
                1e-16);
    assert_near((double)(ldexpl((int64_t)pair.sine, -GAUSSIAN_BITS) - radius * sinl(angle)), 0,
                1e-16);
}

static void matches_libm_from_the_centre_to_the_farthest_tail(void **) {
    for (int site = 0; site < 100000; site++) {
        uint64_t a, b;
        uniforms(test_noise(1), site, 0, &a, &b);
        assert_matches_libm(a, b);
        assert_matches_libm(a >> site % 64 | 1, b);
        assert_matches_libm(-(a >> (16 + site % 48) | 1) | (uint64_t)-1 << 24, b);
    }
    for (uint64_t edge = 0; edge < 1024; edge++) { // of the tables' intervals
        assert_matches_libm(edge << 54 | 1, edge << 54);
        assert_matches_libm((edge << 54) - 1, (edge << 54) - 1);
    }
    assert_true(to_double(box_muller(1, 0).cosine) > 9.4);
}

// Each within five standard errors.
static void moments_and_tails_are_normal(void **) {
    constexpr int PAIRS = 1 << 21;
    const double n = 2.0 * PAIRS, moments[] = {1, 0, 1, 0, 3, 0, 15, 0, 105, 0, 945, 0, 10395};
    double sums[7] = {}, beyond[5] = {};
    for (int site = 0; site < PAIRS; site++) {
        GaussianPair pair = predicted(test_noise(2), site, 0);
        for (int part = 0; part < 2; part++) {
            double g = to_double(part ? pair.sine : pair.cosine), power = 1;
            for (int k = 1; k < COUNT_OF(sums); k++)
                sums[k] += power *= g;
            for (int k = 1; k < COUNT_OF(beyond); k++)
                beyond[k] += fabs(g) > k + 0.3;
        }
    }
    for (int k = 1; k < COUNT_OF(sums); k++)
        assert_near(sums[k] / n, moments[k], 5 * sqrt((moments[2 * k] - pow(moments[k], 2)) / n));
    for (int k = 1; k < COUNT_OF(beyond); k++) {
        double expected = n * erfc((k + 0.3) / M_SQRT2);
        assert_near(beyond[k], expected, 5 * sqrt(expected));
    }
}

static void assert_draws_independent(Noise other, int64_t sites_apart, int other_draw) {
    constexpr int SAMPLES = 1 << 16;
    static double x[SAMPLES], y[SAMPLES];
    for (int site = 0; site < SAMPLES; site++) {
        x[site] = to_double(predicted(test_noise(3), site, 0).cosine);
        y[site] = to_double(predicted(other, site + sites_apart, other_draw).cosine);
    }
    assert_independent(x, y, SAMPLES);
}

static void sites_draws_and_labels_are_independent(void **) {
    const int64_t distances[] = {1, 2, 46, 1 << 16, 1 << 24, 1LL << 31, 1LL << 32, 1LL << 47};
    for (int i = 0; i < COUNT_OF(distances); i++)
        assert_draws_independent(test_noise(3), distances[i], 0);
    assert_draws_independent(test_noise(3), 0, 1);
    Noise others[] = {test_noise(3), test_noise(3), test_noise(3), test_noise(3)};
    others[0].key ^= 1ULL << 32;
    others[1].trajectory++;
    others[2].instance++;
    others[3].purpose = PURPOSE_MOMENTA;
    for (int i = 0; i < COUNT_OF(others); i++)
        assert_draws_independent(others[i], 0, 0);
}

static void the_host_predicts_the_devices_bits(void **state) {
    Lattice lattice = {{6, 4, 10, 6}};
    Backend *backend = test_backend(state, lattice);
    Noise noise = {.key = 0x9e3779b97f4a7c15,
                   .trajectory = 0xfffffff0,
                   .purpose = PURPOSE_TUNING,
                   .instance = 0xabcdef};
    int64_t volume = lattice_volume(&lattice);
    Momenta *momenta = backend->new_momenta(backend);
    Algebra *p = allocate(DIMENSIONS * volume, sizeof *p);
    backend->draw_momenta(backend, momenta, noise);
    backend->read_momenta(backend, momenta, 0, volume, p);
    const int dropped = GAUSSIAN_BITS - MOMENTUM_BITS;
    for (int64_t site = 0; site < volume; site++)
        for (int a = 0; a < DIMENSIONS * GENERATORS; a++) {
            GaussianPair pair = predicted(noise, site, a / 2);
            int64_t bits = (int64_t)(a % 2 ? pair.sine : pair.cosine) + (1 << (dropped - 1));
            assert_near(p[DIMENSIONS * site + a / GENERATORS].e[a % GENERATORS],
                        ldexp((double)(bits >> dropped), -MOMENTUM_BITS), 0);
        }
    free(p);
    backend->free_momenta(backend, momenta);
}

int main(void) {
    gaussian_tables_build(&tables);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_libm_from_the_centre_to_the_farthest_tail),
        cmocka_unit_test(moments_and_tails_are_normal),
        cmocka_unit_test(sites_draws_and_labels_are_independent),
        on_gpu(the_host_predicts_the_devices_bits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
