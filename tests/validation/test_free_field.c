// Quarks on unit links, where plane waves solve everything.
#include "tests/support/backends.h"

#include <math.h>
#include <stdlib.h>

// The eigenvalue of -D^2 for the momentum with these wave numbers, and its derivative by mu.
static double eigenvalue(const Lattice *lattice, const Dirac *dirac, Site n, double *slope) {
    double naik = dirac->smearing.kind == SMEARING_HISQ ? (1 + dirac->naik_epsilon) / 24 : 0;
    double sum = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        double p = (2 * n.x[mu] + (mu == TIME)) * M_PI / lattice->extent[mu];
        p += mu == TIME ? dirac->imaginary_mu : 0;
        double hop = (1 + 3 * naik) * sin(p) - naik * sin(3 * p);
        sum += hop * hop;
        *slope = 2 * hop * ((1 + 3 * naik) * cos(p) - 3 * naik * cos(3 * p));
    }
    return sum;
}

// Returns the eigenvalue, having seen that the wave is an eigenvector with it.
static double assert_plane_wave(Backend *backend, const Dirac *dirac, Site n) {
    const Lattice *lattice = &backend->lattice;
    int64_t volume = lattice_volume(lattice);
    Vector *values = allocate(volume / 2, sizeof *values);
    for (int64_t index = 0; index < volume; index++) {
        Site site = site_at(lattice, index);
        double phase = 0;
        for (int mu = 0; mu < DIMENSIONS; mu++)
            phase += (2 * n.x[mu] + (mu == TIME)) * M_PI / lattice->extent[mu] * site.x[mu];
        if (site_parity(site) == EVEN)
            values[index / 2] = (Vector){{cexp(I * phase), 0, -cexp(I * phase)}};
    }
    QuarkField *wave = backend->new_quark(backend, EVEN), *odd = backend->new_quark(backend, ODD);
    QuarkField *image = backend->new_quark(backend, EVEN);
    backend->write_quark(backend, wave, values);
    backend->hop(backend, odd, dirac, wave, PRECISION_FULL);
    backend->hop(backend, image, dirac, odd, PRECISION_FULL);
    double slope = 0, expected = eigenvalue(lattice, dirac, n, &slope);
    backend->combine_quarks(backend, image, 1, expected, wave);
    backend->read_quark(backend, image, values);
    for (int64_t i = 0; i < COLOURS * volume / 2; i++)
        assert_near(cabs(values[i / COLOURS].e[i % COLOURS]), 0, 1e-13);
    backend->free_quark(backend, wave);
    backend->free_quark(backend, odd);
    backend->free_quark(backend, image);
    free(values);
    return expected;
}

static void spectrum(void **state) {
    const Lattice lattice = {{6, 4, 8, 10}};
    Backend *backend = test_backend(state, lattice);
    const Dirac operators[] = {{ONE_LINK, 0, 0, false},
                               {TWO_STOUT, 0, 0.1, false},
                               {HISQ, 0, 0, false},
                               {HISQ, -0.33, 0.4, false}};
    for (int i = 0; i < COUNT_OF(operators); i++)
        for (int64_t index = 0; index < lattice_volume(&lattice); index += 331)
            assert_plane_wave(backend, &operators[i], site_at(&lattice, index));
}

static void mu_of_pi_over_nt_is_periodic(void **state) {
    const Lattice lattice = {{4, 4, 4, 6}};
    Backend *backend = test_backend(state, lattice);
    int nt = lattice.extent[TIME];
    for (int n = 0; n < nt; n++) {
        Site wave = {{0, 0, 0, n - 1}};
        double p = 2 * M_PI * n / nt, improved = 9.0 / 8 * sin(p) - sin(3 * p) / 24;
        assert_near(assert_plane_wave(backend, &(Dirac){ONE_LINK, 0, M_PI / nt, false}, wave),
                    sin(p) * sin(p), 1e-14);
        assert_near(assert_plane_wave(backend, &(Dirac){HISQ, 0, M_PI / nt, false}, wave),
                    improved * improved, 1e-14);
    }
}

static void exact_traces(void **state) {
    const Lattice lattice = {{4, 4, 4, 4}};
    Backend *backend = test_backend(state, lattice);
    const double mass = 0.3, volume = (double)lattice_volume(&lattice);
    Theory theory = one_flavour(HISQ, mass);
    theory.flavours[0].naik_epsilon = -0.1;
    theory.flavours[0].imaginary_mu = 0.25;
    Dirac dirac = theory_dirac(&theory, 0);
    double condensate = 0, density = 0;
    for (int index = 0; index < volume; index++) {
        double slope = 0, lambda = eigenvalue(&lattice, &dirac, site_at(&lattice, index), &slope);
        condensate += COLOURS * mass / (lambda + mass * mass) / volume;
        density += COLOURS * slope / (2 * (lambda + mass * mass)) / volume;
    }
    TraceSettings exact = {.every = 1, .vectors = VECTORS_EXACT};
    Results results =
        measured(backend, &theory, (MeasureSettings){.condensate = exact, .number_density = exact});
    assert_true(fabs(density) > 0.01);
    assert_near(*values_of(&results, "condensate/q"), condensate, 1e-12);
    assert_near(*values_of(&results, "condensate_squared/q"), condensate * condensate, 1e-12);
    assert_near(*values_of(&results, "number_density/q"), density, 1e-12);
    results_free(&results);
}

// A corner wall has momenta 0 and pi alone, so its propagator is that of one dimension. With
// sinh E = m, it is exp(-E t) / cosh E and its mirror image, which interferes with the sign (-1)^t.
static void heavy_quark_far_from_a_wall(void **state) {
    constexpr int NT = 64;
    Backend *backend = test_backend(state, (Lattice){{4, 4, 4, NT}});
    const double mass = 2, energy = asinh(mass);
    Theory theory = one_flavour(ONE_LINK, mass);
    Results results = measured(
        backend, &theory, (MeasureSettings){.mesons = {.every = 1, .kind = SOURCE_CORNER_WALL}});
    for (int t = 0; t < NT; t++) {
        double propagator =
            (exp(-energy * t) - (t % 2 ? -1 : 1) * exp(-energy * (NT - t))) / cosh(energy);
        double scale = COLOURS * exp(-2 * energy * fmin(t, NT - t));
        assert_near(values_of(&results, "pion/q")[t], COLOURS * propagator * propagator,
                    1e-9 * scale);
    }
    results_free(&results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(spectrum),
        on_both_backends(mu_of_pi_over_nt_is_periodic),
        on_both_backends(exact_traces),
        on_both_backends(heavy_quark_far_from_a_wall),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
