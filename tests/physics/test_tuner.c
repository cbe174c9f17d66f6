#include "physics/chain_state.h"
#include "tests/support/chains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Lattice LARGE = {{32, 32, 32, 32}};

static Theory physical_theory(void) {
    return (Theory){.gauge = GAUGE_SYMANZIK,
                    .beta = 6.445,
                    .beta_convention = BETA_10_OVER_G2,
                    .smearing.kind = SMEARING_HISQ,
                    .flavour_count = 2,
                    .flavours = {{.name = "light", .count = 2, .mass = 0.00241},
                                 {.name = "strange", .count = 1, .mass = 0.0652}}};
}

static double next_gaussian(Noise *stream) {
    double radius = sqrt(-2 * log(1 - next_uniform(stream)));
    return radius * cos(2 * M_PI * next_uniform(stream));
}

// A made-up world, in which everything moves `speed` times as fast as the tuner's model says.
static double true_variance(const Model *model, const MdSettings *plan, double speed) {
    Forecast forecast = forecast_plan(model, plan);
    return forecast_variance(&forecast, plan->steps / speed);
}

static MdSettings tuned_in_world(const Model *model, double speed, Noise *stream) {
    MdSettings md = md_unset(), plan = md_estimate(&md, model->theory, model->lattice);
    Subject subject = {model->theory, model->lattice, &md};
    Tuner tuner = tuner_start(subject);
    for (int remaining = 29; remaining >= 0; remaining--) {
        double variance = true_variance(model, &plan, speed);
        Trial trial = {.delta_h = variance / 2 + sqrt(variance) * next_gaussian(stream),
                       .settled = true,
                       .remaining = remaining};
        tuner_learn(&tuner, subject, &trial, &plan);
    }
    return plan;
}

// HISQ keeps some steps in hand for its spikes, so only stout is held to wasting none.
static void thirty_trajectories_find_the_steps_though_the_model_is_wrong(void **) {
    Noise stream = test_noise(1);
    for (int world = 0; world < 16; world++) {
        Theory theory = physical_theory();
        if (world % 2)
            theory.smearing = (Smearing){SMEARING_STOUT, 2, 0.15, 0};
        Survey survey = survey_prior(&theory, &LARGE);
        Model model = forecast_model(&theory, &LARGE, &survey);
        double speed = 0.5 * pow(6, world / 15.0);
        MdSettings plan = tuned_in_world(&model, speed, &stream);
        assert_true(sqrt(true_variance(&model, &plan, speed)) < 0.6);
        assert_true(world % 2 == 0 || sqrt(true_variance(&model, &plan, 1.6 * speed)) > 0.5);
    }
}

static double work_of(const Model *model, const MdSettings *plan) {
    Forecast forecast = forecast_plan(model, plan);
    return forecast.fixed_cost + plan->steps * forecast.step_cost;
}

static void a_lone_spike_costs_little(void **) {
    Theory theory = physical_theory();
    MdSettings md = md_unset(), plan = md_estimate(&md, &theory, &LARGE);
    Subject subject = {&theory, &LARGE, &md};
    Survey survey = survey_prior(&theory, &LARGE);
    Model model = forecast_model(&theory, &LARGE, &survey);
    Tuner tuner = tuner_start(subject);
    for (int i = 0; i < 50; i++) {
        Trial trial = {.delta_h = sqrt(true_variance(&model, &plan, 1)), .settled = true};
        tuner_learn(&tuner, subject, &trial, &plan);
    }
    double before = work_of(&model, &plan);
    tuner_learn(&tuner, subject, &(Trial){.delta_h = 1e6, .settled = true}, &plan);
    assert_near(work_of(&model, &plan) / before, 1.1, 0.2);
}

// One trajectory in four meets a spike that no step size removes, and the others show that the
// steps are fine enough.
static void spikes_do_not_multiply_the_light_solves(void **) {
    Theory theory = physical_theory();
    Lattice lattice = {{32, 32, 32, 8}};
    MdSettings md = md_unset(), estimate = md_estimate(&md, &theory, &lattice);
    Subject subject = {&theory, &lattice, &md};
    Survey survey = survey_prior(&theory, &lattice);
    Model model = forecast_model(&theory, &lattice, &survey);
    Noise stream = test_noise(2);
    for (int world = 0; world < 4; world++) {
        MdSettings plan = estimate;
        Tuner tuner = tuner_start(subject);
        for (int i = 0; i < 25; i++) {
            bool spike = world ? next_uniform(&stream) < 0.25 : i == 0 || (i >= 3 && i < 6);
            double smooth = sqrt(true_variance(&model, &plan, 1)) * next_gaussian(&stream);
            Trial trial = {.delta_h = smooth + 2.5 * spike, .settled = true, .remaining = 24 - i};
            tuner_learn(&tuner, subject, &trial, &plan);
        }
        assert_true(work_of(&model, &plan) < 1.5 * work_of(&model, &estimate));
    }
}

static int precision_after(double noise, int before) {
    Theory theory = physical_theory();
    MdSettings md = md_unset(), plan = md_estimate(&md, &theory, &LARGE);
    assert_int_equal(plan.force_precision, FORCE_MIXED);
    plan.force_precision = before;
    Subject subject = {&theory, &LARGE, &md};
    Tuner tuner = tuner_start(subject);
    Trial trial = {.settled = true,
                   .surveyed = true,
                   .survey = tuner.survey,
                   .force_error = 1e-4,
                   .rounding_noise = noise};
    tuner_learn(&tuner, subject, &trial, &plan);
    return plan.force_precision;
}

static void links_are_coarse_only_while_their_noise_is_seen_to_be_small(void **) {
    assert_int_equal(precision_after(0.05, FORCE_MIXED), FORCE_COARSE);
    assert_int_equal(precision_after(0.2, FORCE_MIXED), FORCE_MIXED);
    assert_int_equal(precision_after(0.2, FORCE_COARSE), FORCE_MIXED);
    assert_int_equal(precision_after(0, FORCE_MIXED), FORCE_MIXED); // as the reference finds
}

static void assert_within(const Workload *needed, const Workload *allowed) {
    assert_true(needed->quark_fields <= allowed->quark_fields);
    assert_true(needed->force_poles <= allowed->force_poles);
    assert_true(needed->full_poles <= allowed->full_poles);
}

static void a_tuned_chain_accepts_and_the_model_foresees_its_dh(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    chain_hot_start(backend, 1);
    ChainSettings settings = {simple_theory(5, 2, 0.1), md_unset(), .key = 1, .tune_until = 40};
    Workload allowed = chain_workload(&settings, nullptr, &SMALLEST_LATTICE), needed = {};
    Chain *chain = start_chain(backend, &settings, nullptr);
    double squares = 0;
    for (int trajectory = 1; trajectory <= 80; trajectory++) {
        StepRecord record = step_chain(chain, trajectory);
        dynamics_workload(&settings.theory, chain_plan(chain), &SMALLEST_LATTICE, &needed);
        assert_false(record.plan_changed && trajectory > 40);
        squares += trajectory > 40 ? pow(record.delta_h, 2) / 40 : 0;
        if (trajectory == 60)
            assert_true(record.terms[0].force > record.terms[1].force && record.terms[1].force > 0);
    }
    assert_within(&needed, &allowed);
    assert_near(sqrt(squares), 0.35, 0.25);

    Results saved = {};
    ChainState learnt;
    chain_save(chain, &saved);
    assert_true(chain_state_load(&saved, &settings.theory, &learnt, &(Error){}));
    Model model = forecast_model(&settings.theory, &SMALLEST_LATTICE, &learnt.tuner.survey);
    assert_near(log(squares / true_variance(&model, &learnt.plan, 1)), 0, log(4));
    results_free(&saved);
    chain_free(chain);
}

// Leaves the final state in `saved`, from which it starts unless that is empty.
static void run_chain(Backend *backend, const ChainSettings *settings, int first, int last,
                      Results *saved) {
    Chain *chain = start_chain(backend, settings, saved->count ? saved : nullptr);
    for (int trajectory = first; trajectory <= last; trajectory++)
        step_chain(chain, trajectory);
    results_free(saved);
    chain_save(chain, saved);
    chain_free(chain);
}

static void tuning_resumes_exactly_after_any_trajectory(void **state) {
    ChainSettings settings = {simple_theory(5, 2, 0.3), md_unset(), .key = 2, .tune_until = 24};
    Backend *unbroken = test_backend(state, SMALLEST_LATTICE);
    Backend *broken = test_backend(state, SMALLEST_LATTICE);
    Results whole = {}, pieces = {};
    run_chain(unbroken, &settings, 1, 26, &whole);
    for (int trajectory = 1; trajectory <= 26; trajectory++)
        run_chain(broken, &settings, trajectory, trajectory, &pieces);
    Matrix *links = copy_of_links(unbroken);
    assert_true(links_equal(broken, links) && states_equal(&whole, &pieces));
    assert_true(results_find(&whole, "tuner/surveys")->values[0] >= 3);
    results_free(&whole);
    results_free(&pieces);
    free(links);
}

static MdSettings resumed_plan(Backend *backend, const ChainSettings *settings,
                               const Results *saved) {
    Chain *chain = start_chain(backend, settings, saved);
    MdSettings plan = *chain_plan(chain);
    chain_free(chain);
    return plan;
}

static void changed_settings_take_effect_and_keep_the_rest(void **state) {
    Backend *backend = test_backend(state, SMALLEST_LATTICE);
    set_rough_links(backend, 1, 0.4);
    ChainSettings settings = {simple_theory(5, 2, 0.3), md_unset(), .key = 3, .tune_until = 12};
    Results saved = {};
    run_chain(backend, &settings, 1, 14, &saved);
    MdSettings tuned = resumed_plan(backend, &settings, &saved), expected = tuned;

    expected.max_iterations = settings.md.max_iterations = 777;
    MdSettings plan = resumed_plan(backend, &settings, &saved);
    assert_true(md_equal(&plan, &expected));
    settings.md.length = 2;
    assert_true(resumed_plan(backend, &settings, &saved).steps > 1.5 * tuned.steps);
    settings.md.steps = 33;
    plan = resumed_plan(backend, &settings, &saved);
    assert_true(plan.steps == 33 && plan.integrator == tuned.integrator);
    settings.md.hasenbusch_count = 1;
    settings.md.hasenbusch[0] = 0.77;
    plan = resumed_plan(backend, &settings, &saved);
    assert_true(plan.hasenbusch_count == 1 && plan.hasenbusch[0] == 0.77);
    settings.md = tuned;
    plan = resumed_plan(backend, &settings, &saved);
    assert_true(md_equal(&plan, &tuned));

    // A retune starts counting again.
    settings.md = md_unset();
    settings.tune_until = 30;
    run_chain(backend, &settings, 15, 16, &saved);
    assert_near(results_find(&saved, "tuner/trajectories")->values[0], 2, 0);
    assert_near(results_find(&saved, "tuner/surveys")->values[0], 2, 0);
    results_free(&saved);
}

// Lines of a name, a count and that many numbers.
static Results read_state(const char *path) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    Results state = {};
    char line[4096];
    while (fgets(line, sizeof line, file)) {
        char *rest, *name = strtok_r(line, " ", &rest);
        int size = (int)strtol(rest, &rest, 10);
        double *values = results_add(&state, 0, size, "%s", name);
        for (int i = 0; i < size; i++)
            values[i] = strtod(rest, &rest);
    }
    fclose(file);
    return state;
}

static void the_first_version_of_the_state_loads_and_damage_is_refused(void **) {
    Theory theory = simple_theory(5, 2, 0.1);
    Results stored = read_state(QUARKILN_SOURCE_DIR "/tests/physics/chain_state_1.txt"), again = {};
    ChainState loaded;
    assert_true(chain_state_load(&stored, &theory, &loaded, &(Error){}));
    chain_state_save(&loaded, &again);
    for (int i = 1; i < stored.count; i++) {
        const Result *item = &stored.items[i];
        assert_memory_equal(item->values, results_find(&again, item->name)->values,
                            item->size * sizeof(double));
    }
    for (int i = 0; i < stored.count; i++) {
        double value = stored.items[i].values[0];
        stored.items[i].values[0] = NAN;
        Error error = {};
        assert_false(chain_state_load(&stored, &theory, &loaded, &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        stored.items[i].values[0] = value;
    }
    results_find(&stored, "plan/steps")->values[0] = MD_UNSET;
    assert_false(chain_state_load(&stored, &theory, &loaded, &(Error){}));
    results_free(&stored);
    results_free(&again);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thirty_trajectories_find_the_steps_though_the_model_is_wrong),
        cmocka_unit_test(links_are_coarse_only_while_their_noise_is_seen_to_be_small),
        cmocka_unit_test(a_lone_spike_costs_little),
        cmocka_unit_test(spikes_do_not_multiply_the_light_solves),
        on_reference(a_tuned_chain_accepts_and_the_model_foresees_its_dh),
        on_reference(tuning_resumes_exactly_after_any_trajectory),
        on_reference(changed_settings_take_effect_and_keep_the_rest),
        cmocka_unit_test(the_first_version_of_the_state_loads_and_damage_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
