#include "physics/chain_state.h"
#include "physics/integrator.h"
#include "tests/support/chains.h"
#include "tests/support/program.h"

#include <math.h>
#include <stdlib.h>

static int next_below(Noise *stream, int bound) {
    return (int)(bound * next_uniform(stream));
}

static Theory random_theory(Noise *stream) {
    Theory theory = {.gauge = next_below(stream, 2) ? GAUGE_WILSON : GAUGE_IWASAKI,
                     .beta = next_between(stream, 0.5, 20),
                     .smearing = {next_below(stream, 3), 2, 0.15, 0},
                     .flavour_count = next_below(stream, 5)};
    for (int f = 0; f < theory.flavour_count; f++) {
        bool repeat = f && !next_below(stream, 4);
        theory.flavours[f] =
            (Flavour){.name = {(char)('a' + f)},
                      .count = next_below(stream, 2) ? 2 : next_between(stream, 0.1, 8),
                      .mass = repeat ? theory.flavours[0].mass : next_between(stream, 1e-4, 5),
                      .imaginary_mu = next_below(stream, 3) ? 0 : 0.1};
    }
    return theory;
}

// Each member is set one time in three.
static MdSettings random_settings(Noise *stream, const Theory *theory) {
    MdSettings md = md_unset();
    if (!next_below(stream, 3))
        md.length = 0.5 * next_below(stream, 5);
    if (!next_below(stream, 3))
        md.integrator = next_below(stream, INTEGRATOR_COUNT);
    if (!next_below(stream, 3))
        md.steps = 1 + next_below(stream, 30);
    if (!next_below(stream, 3))
        md.level_count = next_below(stream, 4);
    for (int l = 0; l < md.level_count; l++)
        md.levels[l] = (Level){next_below(stream, INTEGRATOR_COUNT + 1) - 1,
                               next_below(stream, 2) ? MD_UNSET : 3};
    if (!next_below(stream, 3))
        md.hasenbusch_count = theory->flavour_count ? next_below(stream, 4) : 0;
    for (int i = 0; i < md.hasenbusch_count; i++)
        md.hasenbusch[i] = theory->flavours[0].mass * pow(3, i + 1);
    Term terms[MAX_TERMS];
    int count = terms_of(theory, &md, terms);
    if (!next_below(stream, 3))
        md.pseudofermions_count = next_below(stream, 2) ? 1 : count;
    for (int t = 0; t < md.pseudofermions_count; t++)
        md.pseudofermions[t] = 8 + t;
    if (!next_below(stream, 3))
        md.term_levels_count = next_below(stream, 2) ? 1 : count;
    for (int t = 0; t < md.term_levels_count; t++)
        md.term_levels[t] = next_below(stream, md.level_count < 0 ? 3 : md.level_count + 1);
    if (!next_below(stream, 3))
        md.gauge_level = 0;
    return md;
}

static void assert_kept(double setting, double planned) {
    assert_true(planned != MD_UNSET && (setting == MD_UNSET || planned == setting));
}

static void assert_settings_kept(const MdSettings *md, const MdSettings *plan) {
    assert_kept(md->length, plan->length);
    assert_kept(md->integrator, plan->integrator);
    assert_kept(md->steps, plan->steps);
    assert_kept(md->gauge_level, plan->gauge_level);
    assert_kept(md->level_count, plan->level_count);
    for (int l = 0; l < md->level_count; l++) {
        assert_kept(md->levels[l].integrator, plan->levels[l].integrator);
        assert_kept(md->levels[l].steps, plan->levels[l].steps);
    }
    assert_kept(md->hasenbusch_count, plan->hasenbusch_count);
    for (int i = 0; i < md->hasenbusch_count; i++)
        assert_kept(md->hasenbusch[i], plan->hasenbusch[i]);
    assert_kept(md->pseudofermions_count, plan->pseudofermions_count);
    for (int t = 0; t < md->pseudofermions_count; t++)
        assert_kept(md->pseudofermions[t], plan->pseudofermions[t]);
    assert_kept(md->term_levels_count, plan->term_levels_count);
    for (int t = 0; t < md->term_levels_count; t++)
        assert_kept(md->term_levels[t], plan->term_levels[t]);
}

// For an eigenvalue x of each operator, the terms' 1 / f multiply to the flavours' determinants.
static void assert_weight_kept(const Theory *theory, const MdSettings *plan, double x) {
    Term terms[MAX_TERMS];
    int count = terms_of(theory, plan, terms);
    double logarithm = 0;
    for (int t = 0; t < count; t++) {
        PowerFunction f = term_function(&terms[t], 16);
        assert_true(f.power >= -1 && f.power < 0);
        double own = x + theory->flavours[terms[t].ladder].imaginary_mu;
        logarithm += terms[t].pseudofermions * log(power_value(&f, own));
    }
    for (const Flavour *f = theory->flavours; f < theory->flavours + theory->flavour_count; f++)
        logarithm += f->count / 4 * log(x + f->imaginary_mu + f->mass * f->mass);
    assert_near(logarithm, 0, 1e-12);
}

static void assert_palindrome(const MdSettings *plan) {
    int count;
    Stage *stages = integrator_stages(plan, &count);
    double kicks[MAX_LEVELS] = {}, drift = 0;
    for (int i = 0; i < count; i++) {
        const Stage *stage = &stages[i], *mirror = &stages[count - 1 - i];
        for (int l = 0; l < MAX_LEVELS; l++) {
            assert_true(stage->kick[l] == mirror->kick[l]);
            kicks[l] += stage->kick[l];
        }
        assert_true(stage->displaced.kick == mirror->displaced.kick);
        assert_true(stage->displaced.displacement == mirror->displaced.displacement);
        assert_true(stage->drift == (i + 1 < count ? mirror[-1].drift : 0));
        kicks[stage->displaced.level] += stage->displaced.kick;
        drift += stage->drift;
    }
    assert_near(drift * plan->steps, plan->length, 1e-11);
    for (int l = 0; l <= plan->level_count; l++)
        assert_near(kicks[l] * plan->steps, plan->length, 1e-11);
    free(stages);
}

static void any_settings_give_a_sound_plan_that_pins_itself(void **) {
    Noise stream = test_noise(2);
    for (int trial = 0; trial < (long_tests() ? 2000 : 100); trial++) {
        Theory theory = random_theory(&stream);
        MdSettings md = random_settings(&stream, &theory);
        int extent = 4 + 2 * next_below(&stream, 30);
        Lattice lattice = {{extent, extent, extent, extent}};
        Error error = {};
        assert_true(theory_check(&theory, &error) && md_check(&md, &theory, &error));
        MdSettings plan = md_estimate(&md, &theory, &lattice);
        if (!md_check(&plan, &theory, &error))
            fail_msg("trial %d: %s", trial, error.message);
        assert_settings_kept(&md, &plan);
        assert_weight_kept(&theory, &plan, next_between(&stream, 1e-8, 6));
        assert_palindrome(&plan);
        MdSettings pinned = md_estimate(&plan, &theory, &lattice);
        assert_true(md_equal(&plan, &pinned));
    }
}

// So that a user can watch dH fall with the steps.
static void the_layout_does_not_depend_on_hand_set_steps(void **) {
    Theory theory = simple_theory(5.2, 2, 0.01);
    MdSettings md = md_unset();
    md.steps = 5;
    MdSettings coarse = md_estimate(&md, &theory, &SMALLEST_LATTICE);
    md.steps = 40;
    MdSettings fine = md_estimate(&md, &theory, &SMALLEST_LATTICE), copy = fine;
    plan_copy_layout(&copy, &coarse);
    copy.steps = 40;
    assert_true(md_equal(&copy, &fine));
    assert_true(fine.force_tolerance < coarse.force_tolerance);
}

// A mismatch d between the heat bath and the action shifts dH by up to d for each component.
static void the_heat_bath_matches_the_action_at_the_largest_volumes(void **) {
    Theory theory = simple_theory(5.4, 2, 0.002);
    theory.flavours[theory.flavour_count++] = (Flavour){.name = "s", .count = 1, .mass = 0.06};
    Lattice lattice = {{46, 46, 46, 46}};
    MdSettings md = md_unset(), plan = md_estimate(&md, &theory, &lattice);
    Term terms[MAX_TERMS];
    int count = terms_of(&theory, &plan, terms);
    long double shift = 0;
    for (int t = 0; t < count; t++) {
        TermRationals r;
        assert_true(term_rationals(&terms[t], &plan, &lattice, &r, &(Error){}));
        long double worst = 0;
        for (int i = 0; i <= 2000; i++) {
            long double x = 6 * exp(-0.01 * i), root = r.heat_bath.constant, f = r.action.constant;
            for (int k = 0; k < r.heat_bath.pole_count; k++)
                root += r.heat_bath.poles[k].residue / (x + r.heat_bath.poles[k].shift);
            for (int k = 0; k < r.action.pole_count; k++)
                f += r.action.poles[k].residue / (x + r.action.poles[k].shift);
            worst = fmaxl(worst, fabsl(root * root * f - 1));
        }
        shift += worst * terms[t].pseudofermions * pseudofermion_size(&lattice);
    }
    assert_near((double)shift, 0, 8e-6);
}

static void assert_refused(MdSettings *md, const char *words) {
    Theory theory = simple_theory(5, 8, 0.1);
    Error error = {};
    assert_false(md_check(md, &theory, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_contains(error.message, words);
    *md = md_unset();
}

static void mistakes_are_named(void **) {
    MdSettings md = md_unset();
    md.steps = 0;
    assert_refused(&md, "md.steps");
    md.length = NAN;
    assert_refused(&md, "md.length");
    md.hasenbusch[0] = 0.1;
    md.hasenbusch_count = 1;
    assert_refused(&md, "md.hasenbusch");
    md.pseudofermions[0] = md.pseudofermions_count = 1;
    assert_refused(&md, "at least 2");
    md.term_levels_count = 3;
    assert_refused(&md, "md.term_levels: 3 values");
    md.level_count = 0;
    md.gauge_level = 1;
    assert_refused(&md, "md.gauge_level");
    md.level_count = 2;
    md.levels[0] = md.levels[1] = (Level){MD_UNSET, 1000};
    assert_refused(&md, "md.levels");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_settings_give_a_sound_plan_that_pins_itself),
        cmocka_unit_test(the_layout_does_not_depend_on_hand_set_steps),
        cmocka_unit_test(the_heat_bath_matches_the_action_at_the_largest_volumes),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
