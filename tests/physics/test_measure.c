// What measure() promises beyond the known answers.
#include "physics/interrupt.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"

#include <gsl/gsl_rstat.h>
#include <math.h>
#include <stdlib.h>

static const Lattice SMALL = {{4, 4, 4, 4}};

// The mean of one entry of `name` over many trajectories' noise must be within four errors.
static void assert_unbiased(Backend *backend, const Theory *theory, MeasureSettings settings,
                            const char *name, int entry, double expected) {
    gsl_rstat_workspace *sample = gsl_rstat_alloc();
    for (int trajectory = 1; trajectory <= 400; trajectory++) {
        Results results = {};
        assert_true(measure(backend, theory, &settings, 5, trajectory, &results, &(Error){}));
        gsl_rstat_add(values_of(&results, name)[entry], sample);
        results_free(&results);
    }
    assert_near(gsl_rstat_mean(sample), expected, 4 * gsl_rstat_sd_mean(sample));
    gsl_rstat_free(sample);
}

static void noise_estimates_have_no_bias(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 1, 0.35);
    Theory theory = one_flavour(ONE_LINK, 1);
    theory.flavours[0].imaginary_mu = 0.1;
    TraceSettings all = {1, VECTORS_EXACT}, two = {1, 2};
    Results exact =
        measured(backend, &theory, (MeasureSettings){.condensate = all, .number_density = all});
    const char *names[] = {"condensate/q", "condensate_squared/q", "number_density/q",
                           "number_density_squared/q"};
    // The density's noise is as large as its value, so a plain square would be off by 8 errors.
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_unbiased(backend, &theory,
                        i < 2 ? (MeasureSettings){.condensate = two}
                              : (MeasureSettings){.number_density = two},
                        names[i], 0, *values_of(&exact, names[i]));
    results_free(&exact);
}

static void random_wall_averages_its_points(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 2, 0.35);
    Theory theory = one_flavour(ONE_LINK, 1);
    const int entry = 5 * 4 + 1; // channel 5 at distance 1
    double mean = 0;
    MeasureSettings settings = {};
    for (int n = 0; n < 8; n++) {
        settings.mesons =
            (MesonSettings){1, .source = {1 + n % 2 * 2, (n & 2), 3, n / 4 * 2}, ALONG_Z};
        Results point = measured(backend, &theory, settings);
        mean += values_of(&point, "screening_mesons/q")[entry] / 8;
        results_free(&point);
    }
    settings.mesons.kind = SOURCE_RANDOM_WALL;
    assert_unbiased(backend, &theory, settings, "screening_mesons/q", entry, mean);
}

// Against the propagator on the host, site by site.
static void channels_have_their_signs(void **state) {
    const Lattice lattice = {{4, 4, 6, 4}};
    Backend *backend = test_backend(state, lattice);
    set_rough_links(backend, 3, 0.35);
    const double mass = 1.2;
    Theory theory = one_flavour(ONE_LINK, mass);
    const Rational inverse = {
        .upper = INFINITY, .pole_count = 1, .poles = {{mass * mass, 1, 1e-14}}};
    Source point = {.first = {1, 2, 3, 1}, .stride = {4, 4, 6, 4}};
    QuarkField *b = backend->new_quark(backend, ODD);
    QuarkField *x[] = {backend->new_quark(backend, EVEN), backend->new_quark(backend, ODD)};
    Vector values[2][4 * 4 * 6 * 4 / 2];
    double expected[8][6] = {};
    for (point.colour = 0; point.colour < COLOURS; point.colour++) {
        backend->fill_quark(backend, b, &point);
        Solve solve = {.function = &inverse, b, 1000, .result = x[ODD]};
        backend->solve(backend, &solve, 1, PRECISION_FULL);
        backend->hop(backend, x[EVEN], &solve.dirac, x[ODD], PRECISION_FULL);
        backend->read_quark(backend, x[EVEN], values[EVEN]);
        backend->read_quark(backend, x[ODD], values[ODD]);
        for (int i = 0; i < COLOURS * lattice_volume(&lattice); i++) {
            Site s = site_at(&lattice, i / COLOURS);
            Parity parity = site_parity(s);
            double size =
                cabs(values[parity][i / COLOURS / 2].e[i % COLOURS]) * (parity ? mass : 1);
            for (int c = 0; c < 8; c++) {
                int flips =
                    (c & 1) * (s.x[0] - 1) + (c >> 1 & 1) * s.x[1] + (c >> 2) * (s.x[3] - 1);
                expected[c][(s.x[2] + 3) % 6] += (flips % 2 ? -1 : 1) * size * size;
            }
        }
    }
    Results results = measured(
        backend, &theory, (MeasureSettings){.mesons = {1, .source = {1, 2, 3, 1}, ALONG_T_AND_Z}});
    for (int i = 0; i < 8 * 6; i++)
        assert_near(values_of(&results, "screening_mesons/q")[i], expected[i / 6][i % 6], 1e-11);
    results_free(&results);
    backend->free_quark(backend, b);
    backend->free_quark(backend, x[EVEN]);
    backend->free_quark(backend, x[ODD]);
}

static void flavours_measured_together_keep_their_own_mesons(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 4, 0.35);
    Theory theory = {.flavour_count = 7};
    const double masses[] = {3, 1, 2, 1, 4, 5, 2.5};
    for (int f = 0; f < theory.flavour_count; f++)
        theory.flavours[f] =
            (Flavour){{(char)('a' + f)}, 1, masses[f], .imaginary_mu = 0.3 * (f == 2)};
    Results together = measured(backend, &theory, (MeasureSettings){.mesons.every = 1});
    for (int f = 0; f < theory.flavour_count; f++) {
        Theory single = {.flavour_count = 1, .flavours = {theory.flavours[f]}};
        Results alone = measured(backend, &single, (MeasureSettings){.mesons.every = 1});
        for (int t = 0; t < 4; t++)
            assert_near(values_of(&together, alone.items[0].name)[t] / alone.items[0].values[t], 1,
                        1e-10);
        results_free(&alone);
    }
    results_free(&together);
}

static double flowed_energy(Backend *backend, FlowSettings flow) {
    flow.every = 1;
    flow.until = 0.35;
    flow.interval = 0.2;
    Results results = measured(backend, &(Theory){}, (MeasureSettings){.flow = flow});
    assert_int_equal(results_find(&results, "flow/t")->size, 3);
    assert_near(values_of(&results, "flow/t")[2], 0.35, 0);
    double energy = values_of(&results, "flow/energy")[2];
    results_free(&results);
    return energy;
}

static void flow_converges_with_fixed_and_adaptive_steps(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 5, 0.35);
    double fine = flowed_energy(backend, (FlowSettings){.step = 0.005});
    double medium = flowed_energy(backend, (FlowSettings){.step = 0.0125});
    double coarse = flowed_energy(backend, (FlowSettings){.step = 0.025});
    double third_order = (pow(0.025, 3) - pow(0.005, 3)) / (pow(0.0125, 3) - pow(0.005, 3));
    assert_near((coarse - fine) / (medium - fine), third_order, 0.2 * third_order);
    // The first step is far too long, and must be taken back.
    assert_near(flowed_energy(backend, (FlowSettings){.step = 0.15, .tolerance = 1e-3}), fine,
                1e-3);
    assert_near(flowed_energy(backend, (FlowSettings){.step = 0.15, .tolerance = 1e-5}), fine,
                1e-5);
    assert_near(flowed_energy(backend, (FlowSettings){.step = 0.025, .precision = FLOW_MIXED}),
                coarse, 1e-6);
}

// For t^2 E = a t + b t^2, both scales solve quadratic equations.
static void scales_from_a_known_curve(void **) {
    constexpr int COUNT = 30;
    const double a = 0.1, b = 0.02;
    double t[COUNT] = {}, energy[COUNT] = {};
    for (int n = 1; n < COUNT; n++) {
        t[n] = 0.05 * n + 0.002 * n * n;
        energy[n] = a / t[n] + b;
    }
    assert_near(flow_t0(t, energy, COUNT), (sqrt(a * a + 1.2 * b) - a) / (2 * b), 1e-12);
    assert_near(flow_w0(t, energy, COUNT), sqrt((sqrt(a * a + 2.4 * b) - a) / (4 * b)), 1e-12);
    for (int count = 0; count < 10; count++)
        assert_true(isnan(flow_t0(t, energy, count)) && isnan(flow_w0(t, energy, count)));
}

// For t^2 E = a t^4, w0^8 = 0.3 / (4 a): it must follow a also where w0^2 passes a recorded time.
static void w0_does_not_stick_to_a_recorded_time(void **) {
    constexpr int COUNT = 20;
    double t[COUNT], energy[COUNT];
    for (int i = -3; i <= 3; i++) {
        double a = 0.075 * (1 + 1e-5 * i);
        for (int n = 0; n < COUNT; n++) {
            t[n] = 0.1 * n;
            energy[n] = a * t[n] * t[n];
        }
        assert_near(flow_w0(t, energy, COUNT), pow(0.075 / a, 0.125), 1e-8);
    }
}

static void assert_links_kept(Backend *backend, MeasureSettings settings, Status status) {
    Theory theory = one_flavour(ONE_LINK, 1);
    Matrix *before = copy_of_links(backend);
    Results results = {};
    Error error = {};
    assert_int_equal(measure(backend, &theory, &settings, 1, 1, &results, &error),
                     status == STATUS_OK);
    assert_int_equal(error.status, status);
    Matrix *after = copy_of_links(backend);
    assert_memory_equal(before, after, DIMENSIONS * lattice_volume(&SMALL) * sizeof *before);
    results_free(&results);
    free(before);
    free(after);
}

static void links_survive_success_and_failure(void **state) {
    Backend *backend = test_backend(state, SMALL);
    set_rough_links(backend, 6, 0.35);
    MeasureSettings flow = {
        .flow = {1, FLOW_ZEUTHEN, .until = 0.05, .step = 0.05, .tolerance = 0.01}};
    assert_links_kept(backend, flow, STATUS_OK);
    assert_links_kept(backend, (MeasureSettings){.condensate = {1, 2}, .max_iterations = 2},
                      STATUS_NUMERICS);
    interrupt_set(true);
    assert_links_kept(backend, flow, STATUS_STOPPED);
    assert_links_kept(backend, (MeasureSettings){.mesons.every = 1}, STATUS_STOPPED);
    interrupt_set(false);
}

static void bad_settings_are_refused_by_name(void **) {
    const Theory theory = one_flavour(ONE_LINK, 1);
    const struct {
        MeasureSettings settings;
        const char *key;
    } cases[] = {
        {{.condensate = {1, 0}}, "condensate.vectors"},
        {{.number_density = {1, VECTORS_EXACT}}, "number_density.vectors"},
        {{.mesons = {1, .source = {0, 0, 24, 0}}}, "mesons.source"},
        {{.flow = {1, .until = 0, .step = 0.01}}, "flow.until"},
        {{.flow = {1, .until = 1e300, .step = 0.01}}, "flow.until"},
        {{.flow = {1, FLOW_SYMANZIK, .until = 1, .step = 0.125}}, "flow.step"},
        {{.flow = {1, .until = 1, .step = 0.01, .tolerance = 1e-20}}, "flow.tolerance"},
        {{.wilson_loops = {1, .max_r = 25}}, "wilson_loops.max_r"},
    };
    const Lattice lattice = {{32, 32, 24, 8}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error error = {};
        assert_false(measure_check(&cases[i].settings, &theory, &lattice, &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, cases[i].key);
    }
    assert_false(
        measure_check(&(MeasureSettings){.mesons.every = 1}, &(Theory){}, &lattice, &(Error){}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_reference(noise_estimates_have_no_bias),
        on_reference(random_wall_averages_its_points),
        on_both_backends(channels_have_their_signs),
        on_both_backends(flavours_measured_together_keep_their_own_mesons),
        on_both_backends(flow_converges_with_fixed_and_adaptive_steps),
        cmocka_unit_test(scales_from_a_known_curve),
        cmocka_unit_test(w0_does_not_stick_to_a_recorded_time),
        on_both_backends(links_survive_success_and_failure),
        cmocka_unit_test(bad_settings_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
