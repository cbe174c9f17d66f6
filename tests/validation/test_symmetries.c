// Transformations of the links that no observable may notice.
#include "tests/support/backends.h"
#include "validation/reference/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Lattice LATTICE = {{4, 4, 6, 4}};
static const Smearing *const SMEARINGS[] = {&ONE_LINK, &TWO_STOUT, &HISQ};

static Theory twisted_theory(Smearing smearing) {
    Theory theory = one_flavour(smearing, 1.5);
    theory.flavours[0].imaginary_mu = 0.2;
    theory.flavours[0].naik_epsilon = smearing.kind == SMEARING_HISQ ? -0.2 : 0;
    return theory;
}

static MeasureSettings mesons_only(void) {
    return (MeasureSettings){.mesons = {.every = 1, .axes = ALONG_T_AND_Z}};
}

static MeasureSettings everything_invariant(void) {
    MeasureSettings settings = mesons_only();
    settings.flow = (FlowSettings){.every = 1, .action = FLOW_ZEUTHEN, .until = 0.04, .step = 0.04};
    settings.wilson_loops.every = 1;
    return settings;
}

// Frees both.
static void assert_same_results(Results before, Results after, double tolerance) {
    assert_int_equal(before.count, after.count);
    for (int i = 0; i < before.count; i++)
        for (int n = 0; n < before.items[i].size; n++)
            if (!isnan(before.items[i].values[n])) // t0 and w0
                assert_near(after.items[i].values[n], before.items[i].values[n], tolerance);
    results_free(&before);
    results_free(&after);
}

static void assert_same_loops(Loops before, Loops after) {
    assert_near(after.rectangle, before.rectangle, 1e-14);
    assert_near(after.parallelogram, before.parallelogram, 1e-14);
    assert_near(cabs(after.polyakov - before.polyakov), 0, 1e-14);
}

static void gauge_invariance(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    for (int i = 0; i < COUNT_OF(SMEARINGS); i++) {
        Theory theory = twisted_theory(*SMEARINGS[i]);
        set_rough_links(backend, i, 0.35);
        Loops loops = backend->loops(backend, true);
        Results before = measured(backend, &theory, everything_invariant());
        transform_gauge(backend, 9);
        assert_true(fabs(backend->loops(backend, false).link_trace) < 0.1 * loops.link_trace);
        assert_same_loops(loops, backend->loops(backend, true));
        assert_same_results(before, measured(backend, &theory, everything_invariant()), 1e-11);
    }
}

// Odd in all, and across the boundary in t.
static const int SHIFT[DIMENSIONS] = {1, 2, 5, 3};

static Matrix shifted_link(const Lattice *lattice, Site site, int mu, const void *links) {
    for (int nu = 0; nu < DIMENSIONS; nu++)
        site = site_shift(lattice, site, nu, -SHIFT[nu]);
    return ((const Matrix *)links)[DIMENSIONS * site_index(lattice, site) + mu];
}

static void change_links(Backend *backend, LinkRule *rule) {
    Matrix *links = copy_of_links(backend);
    set_links(backend, rule, links);
    free(links);
}

static void translation_invariance(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    for (int i = 0; i < COUNT_OF(SMEARINGS); i++) {
        Theory theory = twisted_theory(*SMEARINGS[i]);
        set_rough_links(backend, i, 0.35);
        Loops loops = backend->loops(backend, true);
        MeasureSettings settings = everything_invariant();
        settings.mesons.kind = i == 0 ? SOURCE_CORNER_WALL : SOURCE_POINT;
        // A wall along z would gain a relative sign at the boundary in t.
        settings.mesons.axes = i == 0 ? ALONG_T : ALONG_T_AND_Z;
        Results before = measured(backend, &theory, settings);
        change_links(backend, shifted_link);
        memcpy(settings.mesons.source, SHIFT, sizeof SHIFT);
        assert_same_loops(loops, backend->loops(backend, true));
        assert_same_results(before, measured(backend, &theory, settings), 1e-11);
    }
}

static Matrix centre_link(const Lattice *lattice, Site site, int mu, const void *links) {
    Matrix link = ((const Matrix *)links)[DIMENSIONS * site_index(lattice, site) + mu];
    return mu == TIME && site.x[TIME] == 1 ? phased(cexp(-2 * I * M_PI / 3), link) : link;
}

static void centre_transformation_undoes_a_shift_of_mu(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    for (int i = 0; i < COUNT_OF(SMEARINGS); i++) {
        Theory theory = twisted_theory(*SMEARINGS[i]);
        set_rough_links(backend, i, 0.35);
        Results before = measured(backend, &theory, mesons_only());
        theory.flavours[0].imaginary_mu += 2 * M_PI / (3 * LATTICE.extent[TIME]);
        Results shifted = measured(backend, &theory, mesons_only());
        assert_true(fabs(values_of(&shifted, "pion/q")[2] - values_of(&before, "pion/q")[2]) >
                    1e-5);
        results_free(&shifted);
        change_links(backend, centre_link);
        assert_same_results(before, measured(backend, &theory, mesons_only()), 1e-11);
    }
}

static void projection_of_nearly_singular_links(void **state) {
    Backend *backend = test_backend(state, LATTICE);
    Theory theory = twisted_theory(HISQ);
    const double singular_value = 1e-6, angle = 2 * acos(sqrt(singular_value));
    const double second_angles[] = {-1, -angle}; // one small singular value, and two equal ones
    for (int i = 0; i < COUNT_OF(second_angles); i++) {
        set_striped_links(backend, angle, second_angles[i]);
        Results diagonal = measured(backend, &theory, mesons_only());
        transform_gauge(backend, 5);
        // The phase of a singular value s is known to rounding / s.
        assert_same_results(diagonal, measured(backend, &theory, mesons_only()),
                            1e-15 / singular_value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(gauge_invariance),
        on_both_backends(translation_invariance),
        on_both_backends(centre_transformation_undoes_a_shift_of_mu),
        on_both_backends(projection_of_nearly_singular_links),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
