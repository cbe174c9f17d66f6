// Gauge fields along diag(1, -1, 0), for which loops and the flow are known in closed form.
#include "physics/dynamics.h"
#include "tests/support/backends.h"

#include <math.h>

// One quantum of flux, spread evenly, through each of some planes (mu, nu).
typedef struct {
    int count, planes[2][2];
} Fluxes;

static double flux_in(const Lattice *lattice, int mu, int nu) {
    return 2 * M_PI / (lattice->extent[mu] * lattice->extent[nu]);
}

static Matrix flux_link(const Lattice *lattice, Site site, int direction, const void *context) {
    const Fluxes *fluxes = context;
    double angle = 0;
    for (int i = 0; i < fluxes->count; i++) {
        int mu = fluxes->planes[i][0], nu = fluxes->planes[i][1];
        if (direction == nu)
            angle += flux_in(lattice, mu, nu) * site.x[mu];
        if (direction == mu && site.x[mu] == lattice->extent[mu] - 1)
            angle -= flux_in(lattice, mu, nu) * lattice->extent[mu] * site.x[nu];
    }
    return diagonal_link(angle, -angle);
}

// In the continuum S = (1 / g^2) sum_x tr F_xy^2 = 2 V f^2 / g^2.
static void gauge_actions_are_normalised(void **state) {
    const Lattice lattice = {{16, 12, 4, 4}};
    Backend *backend = test_backend(state, lattice);
    set_links(backend, flux_link, &(Fluxes){1, {{0, 1}}});
    Loops loops = backend->loops(backend, true);
    const double g2 = 1.3, f = flux_in(&lattice, 0, 1);
    double continuum = 2 * (double)lattice_volume(&lattice) * f * f / g2;
    const Theory theories[] = {
        {GAUGE_WILSON, .beta = 6 / g2},
        {GAUGE_IWASAKI, .beta = 6 / g2},
        {GAUGE_DBW2, .beta = 6 / g2},
        {GAUGE_SYMANZIK, .beta = 6 / g2, .beta_convention = BETA_6_OVER_G2},
        {GAUGE_SYMANZIK, .beta = 10 / g2, .beta_convention = BETA_10_OVER_G2},
        {GAUGE_ONE_LOOP, .beta = 10 / g2, .u0 = 1}};
    const double c1[] = {0, -0.331, -1.4088, -1.0 / 12, -1.0 / 12, -1.0 / 12};
    for (int i = 0; i < COUNT_OF(theories); i++)
        assert_near(gauge_energy(theory_gauge_action(&theories[i]), &loops, &lattice) / continuum,
                    1 - (1 + 24 * c1[i]) * f * f / 12, pow(f, 4));
    // Half of the parallelograms enclose one plaquette's flux.
    assert_near(1 - loops.parallelogram, (1 - cos(f)) / 3, 1e-14);
}

static void clover_and_wilson_loops_of_constant_flux(void **state) {
    const Lattice lattice = {{6, 4, 8, 10}};
    Backend *backend = test_backend(state, lattice);
    set_links(backend, flux_link, &(Fluxes){2, {{0, 1}, {2, TIME}}});
    transform_gauge(backend, 1);
    double b = flux_in(&lattice, 0, 1), e = flux_in(&lattice, 2, TIME);
    Clover clover = backend->clover(backend);
    assert_near(clover.energy_spatial, 2 * sin(b) * sin(b), 1e-14);
    assert_near(clover.energy_temporal, 2 * sin(e) * sin(e), 1e-14);
    assert_near(clover.plaquette, mean_plaquette(backend->loops(backend, false)), 1e-14);
    assert_near(clover.charge, 2 * sin(b) / b * sin(e) / e, 1e-12);

    Results results =
        measured(backend, &(Theory){},
                 (MeasureSettings){.wilson_loops = {.every = 1, .max_r = 4, .max_t = 7}});
    for (int r = 1; r <= 4; r++)
        for (int t = 1; t <= 7; t++)
            assert_near(values_of(&results, "wilson_loops")[7 * (r - 1) + t - 1],
                        (2 + (1 + 2 * cos(e * r * t)) / 3) / 3, 1e-13);
    results_free(&results);
}

static Matrix wave_link(const Lattice *lattice, Site site, int mu, const void *) {
    double phase = 0;
    for (int nu = 0; nu < 2; nu++)
        phase += 2 * M_PI * site.x[nu] / lattice->extent[nu];
    double angle = mu == 0 ? 1e-3 * sin(phase) : 0;
    return diagonal_link(angle, -angle);
}

static void weak_wave_decays_at_each_flows_rate(void **state) {
    const Lattice lattice = {{4, 6, 4, 4}};
    Backend *backend = test_backend(state, lattice);
    set_links(backend, wave_link, nullptr);
    transform_gauge(backend, 2);
    const double x = 2, y = 1; // 4 sin^2(p / 2) for the two momenta
    const double improved = 1 + (x + y) / 12;
    const double rates[] = {[FLOW_WILSON] = x + y,
                            [FLOW_SYMANZIK] = improved * (x + y),
                            [FLOW_ZEUTHEN] = improved * (x * (1 - y / 12) + y * (1 - x / 12))};
    for (FlowAction action = FLOW_WILSON; action <= FLOW_ZEUTHEN; action++) {
        FlowSettings flow = {1, action, .until = 0.05, .step = 0.01, .interval = 0.05};
        Results results = measured(backend, &(Theory){}, (MeasureSettings){.flow = flow});
        const double *energy = values_of(&results, "flow/energy");
        assert_near(log(energy[0] / energy[1]) / (2 * flow.until), rates[action], 2e-5);
        results_free(&results);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(gauge_actions_are_normalised),
        on_both_backends(clover_and_wilson_loops_of_constant_flux),
        on_both_backends(weak_wave_decays_at_each_flows_rate),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
