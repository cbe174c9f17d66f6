#include "physics/tuner.h"

#include <math.h>
#include <string.h>

// Beyond the first, a rejection is all but certain, so a larger dH weighs no more. Two beyond the
// second in a row mean that the steps are unstable.
static const double LARGEST_SQUARE = 6, ALARMING = 4;

// Samples that carry over to a new layout, and trajectories that it needs to find its steps.
constexpr int KEPT_SAMPLES = 5;
constexpr int STEP_FINDING = 10;

Tuner tuner_start(Subject subject) {
    return (Tuner){.survey = survey_prior(subject.theory, subject.lattice)};
}

static void keep_latest(Tuner *tuner, int count) {
    int dropped = tuner->sample_count - count;
    if (dropped <= 0)
        return;
    memmove(tuner->squares, tuner->squares + dropped, count * sizeof(double));
    memmove(tuner->forecasts, tuner->forecasts + dropped, count * sizeof(double));
    memmove(tuner->spike_forecasts, tuner->spike_forecasts + dropped, count * sizeof(double));
    tuner->sample_count = count;
}

static void forget_steps(Tuner *tuner) {
    keep_latest(tuner, KEPT_SAMPLES);
    tuner->alarms = tuner->unsafe_steps = 0;
}

void tuner_restart(Tuner *tuner) {
    forget_steps(tuner);
    tuner->trajectories = tuner->surveys = 0;
}

bool tuner_wants_survey(const Tuner *tuner) {
    return tuner->trajectories < 3 || tuner->trajectories % 5 == 4;
}

// Early, then ever less often, and a last time when the low modes have had longest to come.
static bool review_is_due(int trajectories, int64_t remaining) {
    if (trajectories < 3 || remaining < STEP_FINDING)
        return false;
    return trajectories == 3 || trajectories % (trajectories < 50 ? 10 : 50) == 0 ||
           (remaining == STEP_FINDING && trajectories > 30);
}

// The two parts of the model's variance.
static Scales variance_of(const Model *model, const MdSettings *plan) {
    Forecast forecast = forecast_plan(model, plan);
    return (Scales){fmax(1e-100, forecast_variance(&forecast, plan->steps)),
                    forecast_spikes(&forecast, plan->steps)};
}

// The expected square of each part of a dH, given its own square and the parts' variances. Most
// trajectories meet next to no spike, and the others all the more. Adds to the log-likelihood.
static Scales attribute(double square, Scales variance, double *likelihood) {
    static const double chances[] = {0.65, 0.3, 0.05}, shares[] = {0.02, 1.29, 12};
    Scales sum = {};
    double total = 0, widest = variance.smooth + shares[2] * variance.spikes;
    for (int k = 0; k < COUNT_OF(chances); k++) {
        double both = variance.smooth + shares[k] * variance.spikes, f = variance.smooth / both;
        double weight = chances[k] * exp(square / (2 * widest) - square / (2 * both)) / sqrt(both);
        sum.smooth += weight * f * (f * square + (1 - f) * both);
        sum.spikes += weight * (1 - f) * ((1 - f) * square + f * both) / shares[k];
        total += weight;
    }
    *likelihood += log(total) - square / (2 * widest);
    return (Scales){sum.smooth / total, sum.spikes / total};
}

typedef struct {
    Scales scales;
    double weight;     // of the samples behind the smooth scale
    double likelihood; // its logarithm, with the prior's
} Fit;

// One round of expectation and maximisation. The oldest third of the samples is left out, since the
// field has moved on. For the smooth part, samples count for less the further their steps were from
// the present ones.
static Fit refit(const Tuner *tuner, Scales present, Scales scales) {
    int first = tuner->sample_count / 3, count = tuner->sample_count - first;
    // The priors count as so many samples: spikes are too rare to learn from a few trajectories.
    Scales weights = {.smooth = count < 4 || present.spikes > 0, .spikes = 4};
    Scales sum = {weights.smooth * SAFE_SCALES.smooth, weights.spikes * SAFE_SCALES.spikes};
    double likelihood = -pow(log(fmax(1, scales.smooth / SAFE_SCALES.smooth)), 2) / 8;
    for (int i = first; i < tuner->sample_count; i++) {
        double smooth = tuner->forecasts[i], spikes = tuner->spike_forecasts[i];
        Scales variance = {scales.smooth * smooth, scales.spikes * spikes};
        Scales part = attribute(tuner->squares[i], variance, &likelihood);
        double ratio = smooth / present.smooth, weight = fmin(ratio, 1 / sqrt(ratio));
        sum.smooth += weight * part.smooth / smooth;
        weights.smooth += weight;
        sum.spikes += spikes > 0 ? part.spikes / spikes : 0;
        weights.spikes += spikes > 0;
    }
    return (Fit){{fmax(1e-4, fmin(1e8, sum.smooth / weights.smooth)), sum.spikes / weights.spikes},
                 weights.smooth,
                 likelihood};
}

// The likeliest scales; the smooth one errs upward by its own uncertainty. With spikes, a large dH
// has two explanations, so the fit starts from each.
static Scales fitted_scales(const Tuner *tuner, Scales present) {
    Fit by_steps = refit(tuner, present, (Scales){.smooth = 1}),
        by_spikes = {.scales = SAFE_SCALES};
    for (int round = 0; present.spikes > 0 && round < 50; round++) {
        by_steps = refit(tuner, present, by_steps.scales);
        by_spikes = refit(tuner, present, by_spikes.scales);
    }
    Fit fit =
        present.spikes > 0 && by_spikes.likelihood > by_steps.likelihood ? by_spikes : by_steps;
    fit.scales.smooth *= 1 + 4 / fmax(4, fit.weight);
    return fit.scales;
}

static void blend(double *mean, double value, double weight) {
    *mean *= pow(value / *mean, weight);
}

static void learn_survey(Tuner *tuner, Subject subject, const Trial *trial,
                         const MdSettings *plan) {
    Survey *known = &tuner->survey, seen = trial->survey;
    Model model = forecast_model(subject.theory, subject.lattice, known);
    Scales before = variance_of(&model, plan);
    double weight = 1 / fmin(3, ++tuner->surveys);
    blend(&known->gauge_force, fmax(1, pow(trial->forces[0], 2)), weight);
    for (int k = 0; k < model.mass_count; k++) {
        blend(&known->low_modes[k], seen.low_modes[k], weight);
        blend(&known->iterations[k], seen.iterations[k], weight);
    }
    model = forecast_model(subject.theory, subject.lattice, known);
    forecast_calibrate(&model, plan, trial->forces + 1, trial->rates + 1, &seen);
    for (int k = 0; k < model.mass_count; k++) {
        blend(&known->force_strengths[k], seen.force_strengths[k], weight);
        blend(&known->force_speeds[k], seen.force_speeds[k], weight);
    }

    // What dH has said about this plan stands, whatever the model now thinks.
    model.survey = *known;
    Scales after = variance_of(&model, plan);
    for (int i = 0; i < tuner->sample_count; i++) {
        tuner->forecasts[i] *= after.smooth / before.smooth;
        tuner->spike_forecasts[i] *= before.spikes > 0 ? after.spikes / before.spikes : 1;
    }
}

// An error in the force moves dH by at most about half its norm over all links.
static void adapt_tolerance(const Planner *planner, double force_error, MdSettings *plan) {
    const Lattice *lattice = planner->model->lattice;
    double budget = planner_force_budget(planner, plan);
    double room = 2 * budget / (force_error * sqrt(DIMENSIONS * (double)lattice_volume(lattice)));
    if (room > 0.7 && room < 3)
        return;
    // The upper limit keeps a lone low mode resolved, though the survey may have seen none.
    double usual =
        force_leniency(planner->model->masses[0]) * budget / sqrt(pseudofermion_size(lattice));
    double wanted = plan->force_tolerance * fmax(0.1, fmin(3, room));
    plan->force_tolerance = round_number(fmin(fmin(1e-3, 2 * usual), fmax(usual / 100, wanted)));
}

// Coarse links may add a tenth to the largest variance of dH, which costs 1% of acceptance. A back
// end that rounds nothing tells nothing.
static void adapt_precision(const Planner *planner, double noise, MdSettings *plan) {
    double budget = 1.5 * planner_force_budget(planner, plan);
    if (noise > budget)
        plan->force_precision = FORCE_MIXED;
    else if (noise > 0 && noise < 0.8 * budget)
        plan->force_precision = FORCE_COARSE;
}

// Changes the layout only for a clear gain, since the steps must then be found again.
static bool review_layout(Tuner *tuner, const Planner *planner, MdSettings *plan) {
    tuner->unsafe_steps = tuner->unsafe_steps * 4 / 5;
    MdSettings open = *planner->settings;
    open.force_precision = plan->force_precision; // so that both layouts pay the same prices
    MdSettings rival = planner_search(&(Planner){planner->model, &open, planner->scales});
    double needed = tuner->trajectories < STEP_FINDING ? 0.97 : 0.92;
    if (!(planner_cost(planner, &rival) < needed * planner_cost(planner, plan)))
        return false;
    // The new layout starts no coarser than the one that is known to work.
    double known = variance_of(planner->model, plan).smooth;
    while (planner->settings->steps == MD_UNSET && rival.steps < MAX_STEPS &&
           variance_of(planner->model, &rival).smooth > known)
        rival.steps++;
    plan_copy_layout(plan, &rival);
    forget_steps(tuner);
    return true;
}

static void adapt_steps(Tuner *tuner, Planner planner, const Trial *trial, MdSettings *plan) {
    // Spikes are best answered on the heavy quarks' level, where steps are cheap.
    if (planner.model->theory->smearing.kind == SMEARING_HISQ)
        planner_inner_steps(&planner, plan);
    double steps = fmax(planner_steps(&planner, plan), plan->steps - ceil(0.15 * plan->steps));
    steps = fmin(steps, ceil(1.4 * plan->steps));
    // Whatever caused a large dH, it is no time to go coarser.
    if (fabs(trial->delta_h) > 1)
        steps = fmax(steps, plan->steps);
    bool unproven = !trial->settled || tuner->sample_count < 4;
    if (tuner->alarms >= 2 || (unproven && fabs(trial->delta_h) > 5 * ALARMING)) {
        steps = fmax(steps, ceil(1.4 * plan->steps));
        if (trial->settled && tuner->alarms >= 2)
            tuner->unsafe_steps = plan->steps;
    }
    // If this many steps do not help, the steps are not the cause.
    planner.scales = SAFE_SCALES;
    double most = fmin(MAX_STEPS, 10.0 * planner_steps(&planner, plan));
    plan->steps = (int)fmin(most, fmax(steps, tuner->unsafe_steps + 1));
}

void tuner_learn(Tuner *tuner, Subject subject, const Trial *trial, MdSettings *plan) {
    if (trial->transient || plan->length == 0)
        return;
    if (trial->surveyed)
        learn_survey(tuner, subject, trial, plan);
    Model model = forecast_model(subject.theory, subject.lattice, &tuner->survey);
    Scales present = variance_of(&model, plan);
    keep_latest(tuner, MAX_SAMPLES - 1);
    tuner->squares[tuner->sample_count] = fmin(LARGEST_SQUARE, pow(trial->delta_h, 2));
    tuner->forecasts[tuner->sample_count] = present.smooth;
    tuner->spike_forecasts[tuner->sample_count++] = present.spikes;
    tuner->alarms = fabs(trial->delta_h) > ALARMING ? tuner->alarms + 1 : 0;
    tuner->trajectories += trial->settled;

    Planner planner = {&model, subject.settings, fitted_scales(tuner, present)};
    if (trial->surveyed && model.mass_count && subject.settings->force_tolerance == MD_UNSET)
        adapt_tolerance(&planner, trial->force_error, plan);
    if (trial->surveyed)
        adapt_precision(&planner, trial->rounding_noise, plan);
    if (subject.settings->steps != MD_UNSET)
        planner.scales = SAFE_SCALES; // dH at steps far from the best says little about the layout
    if (review_is_due(tuner->trajectories, trial->remaining) &&
        review_layout(tuner, &planner, plan))
        return;
    if (subject.settings->steps == MD_UNSET)
        adapt_steps(tuner, planner, trial, plan);
}

static bool obeys(double value, double setting) {
    return setting == MD_UNSET || value == setting;
}

// For one of `count` terms, and a list that is unset, has one value for all, or one for each.
static bool list_obeys(int value, int term, int count, const int *list, int length) {
    return length <= 0 || (length == 1 ? value == list[0] : length == count && value == list[term]);
}

static bool layout_obeys(const MdSettings *plan, const MdSettings *settings, const Theory *theory) {
    bool same = obeys(plan->integrator, settings->integrator) &&
                obeys(plan->gauge_level, settings->gauge_level) &&
                obeys(plan->level_count, settings->level_count) &&
                obeys(plan->hasenbusch_count, settings->hasenbusch_count);
    for (int l = 0; same && l < settings->level_count; l++)
        same = obeys(plan->levels[l].integrator, settings->levels[l].integrator) &&
               obeys(plan->levels[l].steps, settings->levels[l].steps);
    for (int i = 0; same && i < settings->hasenbusch_count; i++)
        same = plan->hasenbusch[i] == settings->hasenbusch[i];
    Term terms[MAX_TERMS];
    int count = terms_of(theory, plan, terms);
    for (int t = 0; same && t < count; t++)
        same = list_obeys(terms[t].pseudofermions, t, count, settings->pseudofermions,
                          settings->pseudofermions_count) &&
               list_obeys(terms[t].level, t, count, settings->term_levels,
                          settings->term_levels_count);
    return same;
}

void tuner_adopt_settings(Tuner *tuner, Subject subject, const MdSettings *before,
                          MdSettings *plan) {
    const MdSettings *settings = subject.settings;
    Model model = forecast_model(subject.theory, subject.lattice, &tuner->survey);
    Planner planner = {&model, settings, SAFE_SCALES};
    if (before->steps == MD_UNSET && settings->steps == MD_UNSET)
        planner.scales = fitted_scales(tuner, variance_of(&model, plan));
    MdSettings fresh = planner_search(&planner);
    bool same_layout = layout_obeys(plan, settings, subject.theory);
    if (same_layout) {
        plan_copy_layout(&fresh, plan);
        if (settings->steps != MD_UNSET)
            fresh.steps = settings->steps;
        else if (fresh.length != plan->length || before->steps != MD_UNSET)
            fresh.steps = planner_steps(&planner, &fresh);
    } else {
        forget_steps(tuner);
    }
    if (fresh.length != plan->length)
        forget_steps(tuner);
    if (settings->force_tolerance == before->force_tolerance && settings->steps == before->steps)
        fresh.force_tolerance = plan->force_tolerance;
    if (settings->force_precision == before->force_precision && same_layout &&
        settings->steps == before->steps)
        fresh.force_precision = plan->force_precision;
    if (settings->max_iterations == before->max_iterations)
        fresh.max_iterations = plan->max_iterations;
    if (settings->spectrum_bound == before->spectrum_bound)
        fresh.spectrum_bound = plan->spectrum_bound;
    *plan = fresh;
}
