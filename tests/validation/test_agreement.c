// The GPU against the reference on unequal extents, and proof that the comparison sees faults.
#include "tests/support/backends.h"
#include "tests/support/program.h"
#include "validation/compare.h"
#include "validation/reference/matrix.h"
#include "validation/self_test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static Twins rough_twins(Lattice lattice, double roughness) {
    Twins twins = {.device = open_backend(ON_GPU, lattice),
                   .reference = open_backend(ON_REFERENCE, lattice),
                   .key = 0xfedcba9876543210};
    twins_roughen(&twins, roughness);
    return twins;
}

static void operations_on_four_different_extents(void **) {
    Twins twins = rough_twins((Lattice){{6, 10, 4, 8}}, USUAL_ROUGHNESS);
    compare_gauge_operations(&twins, (GaugeAction){5.7, 0, 0});
    compare_gauge_operations(&twins, (GaugeAction){9.1, -1.05, 0});
    compare_gauge_operations(&twins, (GaugeAction){5.8, -0.144, 0.024});
    const Dirac operators[] = {
        {ONE_LINK, 0, 0.2, false}, {TWO_STOUT, 0, 0, false}, {HISQ, -0.33, -0.4, false}};
    for (int i = 0; i < COUNT_OF(operators); i++)
        compare_quark_operations(&twins, operators[i], 1);
    Theory theory = one_flavour(ONE_LINK, 1);
    assert_true(compare_measurements(&twins, &theory, &(Error){}));
    assert_all_passed(&twins);
}

// As after a hot start: HISQ's first level then has nearly singular links, which the filter meets.
static void operations_on_random_links(void **) {
    Twins twins = rough_twins((Lattice){{4, 4, 6, 4}}, 3);
    Dirac filtered = {.smearing = {.kind = SMEARING_HISQ, .force_filter = 5e-4}};
    compare_quark_operations(&twins, filtered, 1);
    int64_t count = twins.reference->take_counters(twins.reference).filtered_links;
    assert_true(count > 0);
    // The device has kicked in full and mixed precision, and on coarse links.
    assert_int_equal(twins.device->take_counters(twins.device).filtered_links, 3 * count);
    compare_quark_operations(&twins, (Dirac){.smearing = TWO_STOUT}, 1);
    assert_all_passed(&twins);
}

// A cyclic shift of the rows of either the unit matrix or the Fourier matrix.
static Matrix special_rotation(const Lattice *lattice, Site site) {
    uint32_t choices[4];
    noise_words(test_noise(7), site_index(lattice, site), 0, choices);
    Matrix m;
    for (int i = 0; i < COLOURS; i++)
        for (int j = 0; j < COLOURS; j++)
            m.e[(i + choices[0] % COLOURS) % COLOURS][j] =
                choices[1] % 2 ? IDENTITY.e[i][j] : cexp(2 * M_PI * I * i * j / 3) / (I * sqrt(3));
    return m;
}

static Matrix special_link(const Lattice *lattice, Site site, int mu, const void *) {
    Matrix here = special_rotation(lattice, site);
    Matrix there = special_rotation(lattice, site_shift(lattice, site, mu, 1));
    return mul_adj(&here, &there);
}

// Packed links divide by a column's largest entry. Here the others are zero or just as large, and
// they stay so after smearing, since the field is a gauge transform of unit links.
static void operations_on_links_with_zeros_and_ties(void **) {
    Twins twins = rough_twins((Lattice){{4, 4, 6, 4}}, 0);
    set_links(twins.device, special_link, nullptr);
    set_links(twins.reference, special_link, nullptr);
    compare_quark_operations(&twins, (Dirac){.smearing = ONE_LINK}, 1);
    compare_quark_operations(&twins, (Dirac){.smearing = HISQ}, 1);
    assert_all_passed(&twins);
}

static void heavy_mesons_agree_at_every_distance(void **) {
    constexpr int NT = 64;
    Twins twins = rough_twins((Lattice){{4, 4, 4, NT}}, USUAL_ROUGHNESS);
    Theory theory = one_flavour(ONE_LINK, 1.5);
    Results device = measured(twins.device, &theory, (MeasureSettings){.mesons.every = 1});
    Results reference = measured(twins.reference, &theory, (MeasureSettings){.mesons.every = 1});
    const double *pion = values_of(&reference, "pion/q");
    assert_true(pion[NT / 2] < 1e-30);
    for (int t = 0; t < NT; t++)
        assert_near(values_of(&device, "pion/q")[t] / pion[t], 1, 1e-9);
    results_free(&device);
    results_free(&reference);
    free(twins.checks);
}

// The device's own operations, behind the faulty ones below.
static Backend sound;

static void hop_with_one_wrong_site(Backend *backend, QuarkField *out, const Dirac *dirac,
                                    const QuarkField *in, Precision precision) {
    sound.hop(backend, out, dirac, in, precision);
    Vector *values = allocate(lattice_volume(&backend->lattice) / 2, sizeof *values);
    backend->read_quark(backend, out, values);
    values[37].e[1] += 1e-9;
    backend->write_quark(backend, out, values);
    free(values);
}

static void solve_with_a_wrong_last_shift(Backend *backend, Solve *solves, int count,
                                          Precision precision) {
    sound.solve(backend, solves, count, precision);
    if (solves->solutions)
        backend->combine_quarks(backend, solves->solutions[solves->function->pole_count - 1],
                                1 + 1e-7, 0, solves->source);
}

static void draw_with_half_the_key(Backend *backend, Momenta *p, Noise noise) {
    noise.key = (uint32_t)noise.key;
    sound.draw_momenta(backend, p, noise);
}

static void drift_that_favours_one_way(Backend *backend, const Momenta *p, double step) {
    sound.drift(backend, p, step + 1e-14);
}

static void kick_without_rectangles(Backend *backend, Momenta *p, GaugeAction action, double step,
                                    Precision precision) {
    action.rectangle *= precision == PRECISION_FULL;
    sound.kick_gauge(backend, p, action, step, precision);
}

static void kick_that_is_slightly_weak(Backend *backend, Momenta *p, Solve *solves, int count,
                                       Precision precision) {
    solves->step *= 1 - 1e-6;
    sound.kick_quarks(backend, p, solves, count, precision);
}

static void assert_self_test_names(Backend *device, const char *operation) {
    Theory theory = one_flavour(ONE_LINK, 0.1);
    theory.gauge = GAUGE_IWASAKI;
    Error error = {};
    assert_false(self_test(device, &theory, &error));
    assert_int_equal(error.status, STATUS_FAULT);
    assert_contains(error.message, operation);
}

#define assert_caught(operation, faulty, name)                                                     \
    (device->operation = (faulty), assert_self_test_names(device, name),                           \
     device->operation = sound.operation)

static void self_test_catches_each_faulty_kernel(void **state) {
    Backend *device = test_backend(state, SELF_TEST_LATTICE);
    sound = *device;
    Theory theory = one_flavour(HISQ, 0.1);
    Error error = {};
    if (!self_test(device, &theory, &error))
        fail_msg("%s", error.message);
    assert_caught(hop, hop_with_one_wrong_site, "Dirac operator");
    assert_caught(solve, solve_with_a_wrong_last_shift, "solver: shift 1024, full");
    assert_caught(draw_momenta, draw_with_half_the_key, "Gaussians");
    assert_caught(drift, drift_that_favours_one_way, "reversal");
    assert_caught(kick_gauge, kick_without_rectangles, "gauge force, mixed");
    assert_caught(kick_quarks, kick_that_is_slightly_weak, "force of the poles, full");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_gpu(operations_on_four_different_extents),
        on_gpu(operations_on_random_links),
        on_gpu(operations_on_links_with_zeros_and_ties),
        on_gpu(heavy_mesons_agree_at_every_distance),
        on_gpu(self_test_catches_each_faulty_kernel),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
