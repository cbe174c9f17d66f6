#include "physics/planner.h"

#include "physics/counts.h"
#include "physics/integrator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const Scales SAFE_SCALES = {.smooth = 8, .spikes = 1};

// An rms dH of 0.5, for an acceptance of 80%. Coarser steps gain little and risk instability.
static const double LARGEST_VARIANCE = 0.25;

constexpr int MOST_HASENBUSCH = 4;
constexpr int MOST_INNER_STEPS = 16;
constexpr int MOST_ROUNDS = 30;

// The double that a parser makes of "{digits}e{exponent}".
static double decimal(int digits, int exponent) {
    char text[32];
    snprintf(text, sizeof text, "%de%d", digits, exponent);
    return strtod(text, nullptr);
}

double round_number(double value) {
    int exponent = (int)floor(log10(value) + 1e-9);
    double leading = value / decimal(1, exponent) + 1e-6;
    return decimal(leading >= 5 ? 5 : leading >= 2 ? 2 : 1, exponent);
}

// Hasenbusch masses come from ..., 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, ..., where rung 0 is 1.
static double grid_mass(int rung) {
    static const int digits[] = {10, 15, 20, 30, 50, 70};
    int decade = (int)floor(rung / 6.0);
    return decimal(digits[rung - 6 * decade], decade - 1);
}

static int grid_rung(double mass) {
    return (int)lround(6 * log10(mass));
}

// Spikes yield slowly to finer steps, and not at all below the filter's time. So unlike the smooth
// part they are not held to the largest variance at any price, but make a plan count as dearer.
static double accepted_cost(const Forecast *forecast, Scales scales, double steps) {
    double variance = scales.smooth * forecast_variance(forecast, steps) +
                      scales.spikes * forecast_spikes(forecast, steps);
    double work = forecast->fixed_cost + steps * forecast->step_cost;
    double surcharge = 1 + log(fmax(1, variance / LARGEST_VARIANCE)) / 4;
    // A large variance can only be the spikes', and most trajectories escape them.
    double acceptance = erfc(sqrt(fmin(variance, 1) / 8));
    return work * surcharge / acceptance;
}

// Fractional steps make a smooth landscape to search in.
static double best_steps(const Forecast *forecast, Scales scales, bool whole) {
    double steps = fmin(MAX_STEPS, fmax(1, forecast->fewest_steps));
    // Up to where dH is small enough, to 1%, and on while that saves work.
    double stride = 4;
    for (int halvings = 0; halvings < 8; halvings++) {
        stride = sqrt(stride);
        while (steps * stride < MAX_STEPS &&
               scales.smooth * forecast_variance(forecast, steps * stride) > LARGEST_VARIANCE)
            steps *= stride;
    }
    steps = whole ? ceil(steps) : steps;
    for (double cost = accepted_cost(forecast, scales, steps);;) {
        double more = whole ? ceil(1.03 * steps) : 1.03 * steps;
        double next = accepted_cost(forecast, scales, more);
        if (more > MAX_STEPS || !(next < cost))
            return steps;
        steps = more;
        cost = next;
    }
}

int planner_steps(const Planner *planner, const MdSettings *plan) {
    Forecast forecast = forecast_plan(planner->model, plan);
    return (int)best_steps(&forecast, planner->scales, true);
}

static double cost_of(const Planner *planner, const MdSettings *plan, bool whole) {
    Forecast forecast = forecast_plan(planner->model, plan);
    return accepted_cost(&forecast, planner->scales, best_steps(&forecast, planner->scales, whole));
}

double planner_cost(const Planner *planner, const MdSettings *plan) {
    return cost_of(planner, plan, true);
}

static int total_pseudofermions(const Term *terms, int count) {
    int total = 0;
    for (int t = 0; t < count; t++)
        total += terms[t].pseudofermions;
    return total;
}

int planner_most_pseudofermions(const MdSettings *settings, const Theory *theory) {
    Term terms[MAX_TERMS];
    int count = terms_of(theory, settings, terms);
    int each = settings->pseudofermions_count == 1 ? settings->pseudofermions[0] : 3;
    return total_pseudofermions(terms, count) + (count ? 2 * each : 0);
}

// A descent by single changes, each kept if it lowers the cost.
typedef struct {
    const Planner *planner;
    const MdSettings *user;
    const Theory *theory;
    int most_pseudofermions;
    bool whole_steps, fixed_integrators;
    MdSettings best;
    double cost;
} Search;

// Infinite if the plan is not allowed.
static double search_cost(const Search *search, const MdSettings *plan) {
    Term terms[MAX_TERMS];
    int count = terms_of(search->theory, plan, terms);
    if (total_pseudofermions(terms, count) > search->most_pseudofermions)
        return INFINITY;
    // Each term and level must earn its place, since the model is rough.
    double penalty = 1 + 0.01 * (count + plan->level_count);
    bool outermost_used = plan->gauge_level == 0;
    for (int t = 0; t < count; t++) {
        outermost_used |= terms[t].level == 0;
        penalty += 0.003 * forecast_exposure(search->planner->model, &terms[t]);
    }
    return cost_of(search->planner, plan, search->whole_steps) * penalty * (outermost_used ? 1 : 2);
}

static void consider(Search *search, const MdSettings *plan) {
    Error ignored = {};
    if (!md_check(plan, search->theory, &ignored))
        return;
    double cost = search_cost(search, plan);
    if (cost < 0.999 * search->cost) {
        search->best = *plan;
        search->cost = cost;
    }
}

// Fills in the lists that the user left open: each term takes after the one of `old` that it was
// cut from. False if there are too many terms.
static bool inherit_lists(const Search *search, const MdSettings *old, MdSettings *plan) {
    Term before[MAX_TERMS], after[MAX_TERMS];
    int old_count = terms_of(search->theory, old, before);
    int count = terms_of(search->theory, plan, after);
    if (count > MAX_TERMS)
        return false;
    for (int t = 0; t < count; t++) {
        const Term *parent = &after[t];
        for (int i = 0; i < old_count; i++)
            if (before[i].ladder == after[t].ladder && before[i].mass <= after[t].mass)
                parent = &before[i];
        if (search->user->pseudofermions_count == MD_UNSET)
            plan->pseudofermions[t] =
                (int)fmax(parent->pseudofermions, term_fewest_pseudofermions(&after[t]));
        if (search->user->term_levels_count == MD_UNSET)
            plan->term_levels[t] = parent->level;
    }
    if (search->user->pseudofermions_count == MD_UNSET)
        plan->pseudofermions_count = count;
    if (search->user->term_levels_count == MD_UNSET)
        plan->term_levels_count = count;
    return true;
}

// Quarks stay outside the innermost level, which is the gauge action's.
static int deepest_quark_level(const MdSettings *plan) {
    return plan->level_count ? plan->level_count - 1 : 0;
}

static void vary_term(Search *search, MdSettings base, int term) {
    for (int change = -1; change <= 1; change += 2) {
        MdSettings plan = base;
        plan.pseudofermions[term] += change;
        if (search->user->pseudofermions_count == MD_UNSET)
            consider(search, &plan);
        plan = base;
        plan.term_levels[term] += change;
        if (search->user->term_levels_count == MD_UNSET &&
            plan.term_levels[term] <= deepest_quark_level(&plan))
            consider(search, &plan);
    }
}

// Takes out the Hasenbusch mass at `index`, if there is one, and puts in `mass`, if it is not 0.
static void vary_ladder(Search *search, const MdSettings *base, int index, double mass) {
    MdSettings plan = *base;
    plan.hasenbusch_count = 0;
    for (int i = 0; i <= base->hasenbusch_count; i++) {
        bool end = i == base->hasenbusch_count;
        if (mass > 0 && (end || mass < base->hasenbusch[i])) {
            plan.hasenbusch[plan.hasenbusch_count++] = mass;
            mass = 0;
        }
        if (!end && i != index)
            plan.hasenbusch[plan.hasenbusch_count++] = base->hasenbusch[i];
    }
    if (plan.hasenbusch_count > MOST_HASENBUSCH || !inherit_lists(search, base, &plan))
        return;
    consider(search, &plan);
    // A new rung often pays only once a term has changed as well.
    int count = (int)fmax(plan.pseudofermions_count, plan.term_levels_count);
    for (int t = 0; index < 0 && t < count && count <= 2 * MOST_HASENBUSCH; t++)
        vary_term(search, plan, t);
}

static void vary_ladders(Search *search) {
    const MdSettings *user = search->user;
    if (user->hasenbusch_count != MD_UNSET || user->pseudofermions_count > 1 ||
        user->term_levels_count > 1 || !search->theory->flavour_count)
        return;
    MdSettings base = search->best;
    for (int i = 0; i < base.hasenbusch_count; i++) {
        vary_ladder(search, &base, i, 0);
        for (int change = -2; change <= 2; change++)
            vary_ladder(search, &base, i, grid_mass(grid_rung(base.hasenbusch[i]) + change));
    }
    for (int rung = 0; rung > grid_rung(search->planner->model->masses[0]); rung -= 2)
        vary_ladder(search, &base, -1, grid_mass(rung));
}

static void vary_level(Search *search, int index) {
    const MdSettings *user = search->user;
    bool given = user->level_count != MD_UNSET;
    MdSettings plan = search->best;
    Level *level = &plan.levels[index];
    if (given && user->levels[index].steps != MD_UNSET)
        return;
    bool open = !given && user->integrator == MD_UNSET && user->steps == MD_UNSET &&
                !search->fixed_integrators;
    for (int integrator = 0; integrator < (open ? INTEGRATOR_COUNT : 1); integrator++) {
        if (open)
            level->integrator = integrator;
        for (level->steps = 1; level->steps <= MOST_INNER_STEPS;
             level->steps += 1 + level->steps / 4)
            consider(search, &plan);
    }
}

static void descend(Search *search) {
    search->cost = search_cost(search, &search->best);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double before = search->cost;
        for (int l = search->best.level_count - 1; l >= 0; l--)
            vary_level(search, l);
        for (int t = 0; t < search->best.pseudofermions_count || t < search->best.term_levels_count;
             t++)
            vary_term(search, search->best, t);
        vary_ladders(search);
        if (search->cost == before)
            return;
    }
}

void planner_inner_steps(const Planner *planner, MdSettings *plan) {
    Search search = {.planner = planner,
                     .user = planner->settings,
                     .theory = planner->model->theory,
                     .most_pseudofermions = MAX_TERMS * MAX_PSEUDOFERMIONS,
                     .whole_steps = true,
                     .fixed_integrators = true,
                     .best = *plan};
    search.cost = 0.97 * search_cost(&search, plan);
    for (int l = 0; l < plan->level_count; l++)
        vary_level(&search, l);
    *plan = search.best;
}

static double unless_set(double setting, double otherwise) {
    return setting == MD_UNSET ? otherwise : setting;
}

static MdSettings first_plan(const Search *search, int integrator, int level_count) {
    const MdSettings *user = search->user;
    MdSettings plan = *user;
    plan.length = user->steps == MD_UNSET && user->length > 0 ? user->length : 1;
    plan.force_filter = unless_set(user->force_filter, 5e-5);
    plan.integrator = integrator;
    plan.level_count = level_count;
    for (int l = 0; l < level_count; l++) {
        Level *level = &plan.levels[l];
        if (user->level_count == MD_UNSET)
            *level = (Level){MD_UNSET, MD_UNSET};
        level->integrator = (int)unless_set(level->integrator, plan_level(&plan, l).integrator);
        level->steps = (int)unless_set(level->steps, 1);
    }
    plan.gauge_level = (int)unless_set(user->gauge_level, level_count);
    plan.hasenbusch_count = (int)unless_set(user->hasenbusch_count, 0);
    inherit_lists(search, user, &plan);
    Term terms[MAX_TERMS];
    int count = terms_of(search->theory, &plan, terms);
    for (int t = 0; t < count && user->term_levels_count == MD_UNSET; t++)
        if (t && isinf(terms[t].over))
            plan.term_levels[t] = deepest_quark_level(&plan);
    return plan;
}

// With steps of their own, users expect one level of quarks with the gauge action inside it.
static void level_counts(const MdSettings *user, const Theory *theory, int *fewest, int *most) {
    bool quarks = theory->flavour_count > 0;
    int named = 0;
    for (int t = 0; quarks && t < user->term_levels_count; t++)
        raise_to(&named, user->term_levels[t]);
    if (user->level_count != MD_UNSET) {
        *fewest = *most = user->level_count;
    } else if (user->gauge_level != MD_UNSET) {
        *fewest = *most = (int)fmax(named, user->gauge_level);
    } else if (user->term_levels_count != MD_UNSET || user->steps != MD_UNSET || !quarks) {
        *fewest = *most = smaller(MAX_INNER_LEVELS, named + quarks);
    } else {
        *fewest = 0;
        *most = 3;
    }
}

double planner_force_budget(const Planner *planner, const MdSettings *plan) {
    if (planner->settings->steps == MD_UNSET)
        return 0.1;
    Forecast forecast = forecast_plan(planner->model, plan);
    return fmax(1e-5, fmin(0.1, 0.1 * sqrt(forecast_variance(&forecast, plan->steps))));
}

static void choose_accuracy(const Planner *planner, MdSettings *plan) {
    const Model *model = planner->model;
    double size = pseudofermion_size(model->lattice);
    double lightest = model->mass_count ? model->masses[0] : 1;
    // The force's errors add up over the modes with random signs, and the action's without.
    double random = planner_force_budget(planner, plan) / sqrt(size);
    plan->force_tolerance = unless_set(plan->force_tolerance,
                                       round_number(force_leniency(lightest) * fmin(1e-4, random)));
    plan->force_rational_error =
        unless_set(plan->force_rational_error, round_number(fmin(1e-4, random / 4)));
    plan->action_tolerance = unless_set(plan->action_tolerance, 1e-6);
    plan->action_rational_error = unless_set(plan->action_rational_error,
                                             round_number(fmax(2e-15, fmin(1e-10, 3e-7 / size))));
    plan->force_precision =
        (int)unless_set(plan->force_precision, lightest < 1e-4 ? FORCE_FULL : FORCE_MIXED);

    // Twice what the bound on the convergence of conjugate gradients allows.
    plan->max_iterations =
        (int)unless_set(plan->max_iterations, round_number(fmin(1e8, 2000 + 250 / lightest)));
    // Rigorous for unitary links; HISQ's spectrum ends near 5.5.
    plan->spectrum_bound = unless_set(plan->spectrum_bound, 16);
}

MdSettings planner_search(const Planner *planner) {
    const MdSettings *user = planner->settings;
    Search start = {.planner = planner, .user = user, .theory = planner->model->theory};
    start.most_pseudofermions = planner_most_pseudofermions(user, start.theory);
    int fewest, most, first = 0, last = INTEGRATOR_COUNT - 1;
    level_counts(user, start.theory, &fewest, &most);
    if (user->integrator != MD_UNSET || user->steps != MD_UNSET)
        first = last = (int)unless_set(user->integrator, INTEGRATOR_FORCE_GRADIENT);

    Search winner = start;
    for (int level_count = fewest; level_count <= most; level_count++)
        for (int integrator = first; integrator <= last; integrator++) {
            Search search = start;
            search.best = first_plan(&search, integrator, level_count);
            descend(&search);
            search.whole_steps = true;
            descend(&search);
            if (!winner.whole_steps || search.cost < winner.cost)
                winner = search;
        }
    MdSettings plan = winner.best;
    plan.length = unless_set(user->length, 1);
    plan.steps = (int)unless_set(user->steps, planner_steps(planner, &plan));
    choose_accuracy(planner, &plan);
    return plan;
}

MdSettings md_estimate(const MdSettings *settings, const Theory *theory, const Lattice *lattice) {
    Survey survey = survey_prior(theory, lattice);
    Model model = forecast_model(theory, lattice, &survey);
    return planner_search(&(Planner){.model = &model, .settings = settings, .scales = SAFE_SCALES});
}

void plan_copy_layout(MdSettings *plan, const MdSettings *from) {
    plan->integrator = from->integrator;
    plan->steps = from->steps;
    plan->gauge_level = from->gauge_level;
    plan->level_count = from->level_count;
    plan->hasenbusch_count = from->hasenbusch_count;
    plan->pseudofermions_count = from->pseudofermions_count;
    plan->term_levels_count = from->term_levels_count;
    memcpy(plan->levels, from->levels, sizeof plan->levels);
    memcpy(plan->hasenbusch, from->hasenbusch, sizeof plan->hasenbusch);
    memcpy(plan->pseudofermions, from->pseudofermions, sizeof plan->pseudofermions);
    memcpy(plan->term_levels, from->term_levels, sizeof plan->term_levels);
}
