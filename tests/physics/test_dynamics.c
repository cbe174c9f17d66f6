#include "physics/integrator.h"
#include "tests/support/chains.h"
#include "tests/support/program.h"

#include <math.h>
#include <stdlib.h>

// Two ladders: a fractional flavour below a heavier one, and four flavours with another operator.
static Theory mixed_theory(SmearingKind kind) {
    Theory theory = simple_theory(5.5, 1.5, 0.3);
    theory.smearing = (Smearing){.kind = kind, .stout_steps = 1, .stout_rho = 0.1};
    theory.flavours[1] = (Flavour){.name = "middle", .count = 1, .mass = 0.6};
    theory.flavours[2] = (Flavour){.name = "heavy",
                                   .count = 4,
                                   .mass = 1.2,
                                   .naik_auto = kind == SMEARING_HISQ,
                                   .imaginary_mu = 0.2};
    theory.flavour_count = 3;
    return theory;
}

// The lightest term outside, the other quarks within, and the gauge action innermost.
static MdSettings nested_settings(int integrator, int steps, int terms) {
    MdSettings md = md_unset();
    md.integrator = integrator;
    md.steps = steps;
    md.length = 0.25;
    md.level_count = 2;
    md.levels[0] = md.levels[1] = (Level){MD_UNSET, 1};
    md.hasenbusch_count = 1;
    md.hasenbusch[0] = 1;
    md.term_levels_count = md.pseudofermions_count = terms;
    for (int t = 0; t < terms; t++) {
        md.term_levels[t] = t > 0;
        md.pseudofermions[t] = 1 + (t == 2);
    }
    return md;
}

static Dynamics *create(Backend *backend, const Theory *theory, const MdSettings *md) {
    Error error = {};
    assert_true(md_check(md, theory, &error));
    MdSettings plan = md_estimate(md, theory, &backend->lattice);
    Dynamics *dynamics = dynamics_create(backend, theory, &plan, &error);
    assert_non_null(dynamics);
    return dynamics;
}

static double energy_without_quarks(Backend *backend, Dynamics *dynamics) {
    return dynamics_energy(dynamics, 0) +
           backend->kinetic_energy(backend, dynamics_momenta(dynamics));
}

static void the_action_after_the_heat_bath_is_the_norm_of_the_noise(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    set_rough_links(backend, 1, 0.45);
    for (SmearingKind kind = SMEARING_NONE; kind <= SMEARING_HISQ; kind++) {
        Theory theory = mixed_theory(kind);
        theory.flavours[0].mass = test_kind(state) == ON_GPU ? 0.1 : 0.002;
        MdSettings md = nested_settings(INTEGRATOR_OMELYAN, 1, 4);
        Dynamics *dynamics = create(backend, &theory, &md);
        double norm = dynamics_refresh(dynamics, 5, kind);
        assert_near(norm, 5 * 384, 4 * sqrt(5 * 384));
        assert_near(dynamics_quark_energy(dynamics), norm, 1e-6);
        assert_false(dynamics_in_trouble(dynamics));
        dynamics_free(dynamics);
    }
}

// The solves' errors have one sign, so tolerances that ignore the volume would fail on a large one.
static void the_action_tolerance_holds_as_the_volume_grows(void **state) {
    Theory theory = simple_theory(5.5, 3, 0.05);
    for (int extent = 4; extent <= (long_tests() ? 24 : 12); extent += 4) {
        Backend *backend = test_backend(state, (Lattice){{extent, extent, extent, extent}});
        set_rough_links(backend, 1, 0.35);
        MdSettings md = nested_settings(INTEGRATOR_OMELYAN, 1, 2);
        md.action_rational_error = 1e-13;
        Dynamics *dynamics = create(backend, &theory, &md);
        double norm = dynamics_refresh(dynamics, 5, 1);
        assert_near(dynamics_quark_energy(dynamics), norm, 1e-6);
        dynamics_free(dynamics);
    }
}

static void each_force_is_the_derivative_of_its_term(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    set_rough_links(backend, 2, 0.35);
    Theory theory = mixed_theory(SMEARING_HISQ);
    MdSettings md = nested_settings(INTEGRATOR_OMELYAN, 1, 4);
    md.force_tolerance = md.force_rational_error = md.action_tolerance = 1e-10;
    md.force_filter = 0;
    Dynamics *dynamics = create(backend, &theory, &md);
    dynamics_refresh(dynamics, 6, 1);
    assert_int_equal(dynamics_term_count(dynamics), 5);
    for (int term = 0; term < 5; term++) {
        Momenta *downhill = backend->new_momenta(backend);
        dynamics_kick(dynamics, downhill, term, 1);
        double squared = 2 * backend->kinetic_energy(backend, downhill);
        assert_near(dynamics_force_size(dynamics, term, nullptr), sqrt(squared / 1024), 1e-9);
        double h = 1e-3 / sqrt(squared);
        backend->drift(backend, downhill, -h);
        double above = dynamics_energy(dynamics, term);
        backend->drift(backend, downhill, 2 * h);
        assert_near((above - dynamics_energy(dynamics, term)) / (2 * h * squared), 1, 1e-5);
        backend->free_momenta(backend, downhill);
    }
    dynamics_free(dynamics);
}

static double energy_violation(Backend *backend, int integrator, int steps) {
    set_rough_links(backend, 3, 0.35);
    Theory theory = simple_theory(5.5, 2, 0.4);
    MdSettings md = nested_settings(integrator, steps, 2);
    md.force_tolerance = md.force_rational_error = md.action_tolerance = 1e-11;
    md.action_rational_error = 1e-13;
    Dynamics *dynamics = create(backend, &theory, &md);
    double before = dynamics_refresh(dynamics, 7, 1);
    before += energy_without_quarks(backend, dynamics);
    dynamics_integrate(dynamics);
    double after = dynamics_quark_energy(dynamics) + energy_without_quarks(backend, dynamics);
    dynamics_free(dynamics);
    return after - before;
}

static void the_energy_violation_falls_with_the_order(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    const double orders[INTEGRATOR_COUNT] = {2, 2, 4, 4};
    for (int integrator = 0; integrator < INTEGRATOR_COUNT; integrator++) {
        double ratio =
            energy_violation(backend, integrator, 4) / energy_violation(backend, integrator, 8);
        assert_near(log2(ratio), orders[integrator], 0.15);
    }
}

static void assert_reversible(void **state, const Theory *theory, const MdSettings *md) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    set_rough_links(backend, 4, 0.35);
    Matrix *start = copy_of_links(backend);
    Dynamics *dynamics = create(backend, theory, md);
    dynamics_refresh(dynamics, 8, 1);
    double energy = energy_without_quarks(backend, dynamics);
    dynamics_integrate(dynamics);
    assert_false(links_equal(backend, start));
    dynamics_reverse(dynamics);
    dynamics_integrate(dynamics);
    assert_false(dynamics_in_trouble(dynamics));
    bool exact = test_kind(state) == ON_GPU;
    assert_near(energy_without_quarks(backend, dynamics), energy, exact ? 0 : 1e-9);
    assert_true(!exact || links_equal(backend, start));
    dynamics_free(dynamics);
    free(start);
}

static void every_integrator_is_reversible(void **state) {
    Theory theory = simple_theory(5.5, 2, 0.6);
    for (int integrator = 0; integrator < INTEGRATOR_COUNT; integrator++) {
        MdSettings md = nested_settings(integrator, 2, 2);
        md.length = 0.7;
        md.level_count = 1;
        md.levels[0].integrator = (integrator + 1) % INTEGRATOR_COUNT;
        md.force_tolerance = 1e-2;
        assert_reversible(state, &theory, &md);
    }
}

static void smeared_quarks_are_reversible(void **state) {
    for (SmearingKind kind = SMEARING_STOUT; kind <= SMEARING_HISQ; kind++) {
        Theory theory = mixed_theory(kind);
        MdSettings md = nested_settings(INTEGRATOR_FORCE_GRADIENT, 1, 4);
        md.levels[0].integrator = INTEGRATOR_LEAPFROG;
        md.force_tolerance = 1e-2;
        md.force_precision = kind == SMEARING_HISQ ? FORCE_COARSE : FORCE_MIXED;
        assert_reversible(state, &theory, &md);
    }
}

static void coarse_links_move_the_energy_as_forecast(void **state) {
    constexpr int TRIALS = 6;
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    Theory theory = simple_theory(5.5, 2, 0.4);
    theory.smearing.kind = SMEARING_HISQ;
    MdSettings md = nested_settings(INTEGRATOR_OMELYAN, 1, 2);
    md.force_tolerance = 1e-6;
    double seen = 0, forecast = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double energies[2];
        for (int coarse = 0; coarse < 2; coarse++) {
            set_rough_links(backend, 4 + trial, 0.3);
            md.force_precision = coarse ? FORCE_COARSE : FORCE_MIXED;
            Dynamics *dynamics = create(backend, &theory, &md);
            dynamics_refresh(dynamics, 8, trial);
            forecast += coarse ? pow(dynamics_rounding_noise(dynamics), 2) : 0;
            dynamics_integrate(dynamics);
            energies[coarse] =
                dynamics_quark_energy(dynamics) + energy_without_quarks(backend, dynamics);
            dynamics_free(dynamics);
        }
        seen += pow(energies[1] - energies[0], 2);
    }
    // The central 99% of chi over six degrees of freedom.
    assert_near(sqrt(seen / forecast), 1.05, 0.72);
}

static void (*real_kick)(Backend *, Momenta *, Solve *, int, Precision);
static int kick_calls;

static void counted_kick(Backend *backend, Momenta *p, Solve *solves, int count,
                         Precision precision) {
    kick_calls++;
    real_kick(backend, p, solves, count, precision);
}

static void terms_that_kick_together_share_one_call(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    real_kick = backend->kick_quarks;
    backend->kick_quarks = counted_kick;
    Theory theory = mixed_theory(SMEARING_NONE);
    MdSettings md = nested_settings(INTEGRATOR_OMELYAN, 3, 4);
    Dynamics *dynamics = create(backend, &theory, &md);
    dynamics_refresh(dynamics, 9, 1);
    dynamics_integrate(dynamics);
    const TermWork *work = dynamics_log(dynamics)->terms;
    assert_int_equal(work[0].kicks, 3 * 8 + 1);
    assert_int_equal(work[1].kicks, 3 * 2 + 1);
    assert_int_equal(work[4].kicks, 3 * 4 + 1);
    assert_int_equal(kick_calls, 3 * 4 + 1);
    dynamics_free(dynamics);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(the_action_after_the_heat_bath_is_the_norm_of_the_noise),
        on_reference(the_action_tolerance_holds_as_the_volume_grows),
        on_reference(each_force_is_the_derivative_of_its_term),
        on_reference(the_energy_violation_falls_with_the_order),
        on_both_backends(every_integrator_is_reversible),
        on_both_backends(smeared_quarks_are_reversible),
        on_gpu(coarse_links_move_the_energy_as_forecast),
        on_reference(terms_that_kick_together_share_one_call),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
