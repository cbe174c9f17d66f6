#include "physics/plan.h"

#include "physics/integrator.h"
#include "physics/terms.h"

#include <limits.h>
#include <math.h>

MdSettings md_unset(void) {
    return (MdSettings){.length = MD_UNSET,
                        .integrator = MD_UNSET,
                        .steps = MD_UNSET,
                        .level_count = MD_UNSET,
                        .hasenbusch_count = MD_UNSET,
                        .pseudofermions_count = MD_UNSET,
                        .term_levels_count = MD_UNSET,
                        .gauge_level = MD_UNSET,
                        .force_tolerance = MD_UNSET,
                        .action_tolerance = MD_UNSET,
                        .force_rational_error = MD_UNSET,
                        .action_rational_error = MD_UNSET,
                        .force_precision = MD_UNSET,
                        .force_filter = MD_UNSET,
                        .max_iterations = MD_UNSET,
                        .spectrum_bound = MD_UNSET};
}

Precision plan_precision(const MdSettings *plan) {
    return plan->force_precision == FORCE_FULL ? PRECISION_FULL : PRECISION_FORCE;
}

static bool within(const char *key, double value, double least, double most, Error *error) {
    return (value >= least && value <= most) ||
           error_set(error, STATUS_BAD_INPUT, "md.%s: %.10g is not between %.10g and %.10g", key,
                     value, least, most);
}

static bool unset_or_within(const char *key, double value, double least, double most,
                            Error *error) {
    return value == MD_UNSET || within(key, value, least, most, error);
}

static bool check_numbers(const MdSettings *md, Error *error) {
    const struct {
        const char *key;
        double value, least, most;
    } numbers[] = {
        {"length", md->length, 0, 1000},
        {"integrator", md->integrator, 0, INTEGRATOR_COUNT - 1},
        {"steps", md->steps, 1, MAX_STEPS},
        {"levels", md->level_count, 0, MAX_INNER_LEVELS},
        {"hasenbusch", md->hasenbusch_count, 0, MAX_HASENBUSCH},
        {"pseudofermions", md->pseudofermions_count, 0, MAX_TERMS},
        {"term_levels", md->term_levels_count, 0, MAX_TERMS},
        {"force_tolerance", md->force_tolerance, 1e-16, 0.1},
        {"force_rational_error", md->force_rational_error, 1e-16, 0.1},
        // The accept/reject step cannot make up for these two.
        {"action_tolerance", md->action_tolerance, 1e-16, 1e-2},
        {"action_rational_error", md->action_rational_error, 1e-16, 1e-6},
        {"force_precision", md->force_precision, FORCE_MIXED, FORCE_COARSE},
        {"force_filter", md->force_filter, 0, 1},
        {"max_iterations", md->max_iterations, 1, INT_MAX},
        {"spectrum_bound", md->spectrum_bound, 1e-3, 1e12},
    };
    for (int i = 0; i < COUNT_OF(numbers); i++)
        if (!unset_or_within(numbers[i].key, numbers[i].value, numbers[i].least, numbers[i].most,
                             error))
            return false;
    return true;
}

// Without a list of levels, the program makes as many as are named.
static int deepest_level(const MdSettings *md) {
    return md->level_count == MD_UNSET ? MAX_INNER_LEVELS : md->level_count;
}

static bool check_levels(const MdSettings *md, Error *error) {
    for (int l = 0; l < md->level_count; l++)
        if (!unset_or_within("levels", md->levels[l].integrator, 0, INTEGRATOR_COUNT - 1, error) ||
            !unset_or_within("levels", md->levels[l].steps, 1, MAX_STEPS, error))
            return false;
    if (integrator_stage_count(md) > MAX_STEPS + 1)
        return error_set(error, STATUS_BAD_INPUT,
                         "md.levels: more than %d drifts in one outer step; a level's steps are "
                         "counted in each drift of the level outside it",
                         MAX_STEPS);
    return unset_or_within("gauge_level", md->gauge_level, 0, deepest_level(md), error);
}

static bool check_hasenbusch(const MdSettings *md, const Theory *theory, Error *error) {
    double below = INFINITY;
    for (int f = 0; f < theory->flavour_count; f++)
        below = fmin(below, theory->flavours[f].mass);
    if (md->hasenbusch_count > 0 && !theory->flavour_count)
        return error_set(error, STATUS_BAD_INPUT, "md.hasenbusch: there are no quarks");
    for (int i = 0; i < md->hasenbusch_count; below = md->hasenbusch[i++]) {
        if (!(md->hasenbusch[i] > below))
            return error_set(error, STATUS_BAD_INPUT,
                             "md.hasenbusch: the masses must rise from the lightest quark's, but "
                             "%g is not above %g",
                             md->hasenbusch[i], below);
        if (!within("hasenbusch", md->hasenbusch[i], 0, 1e8, error))
            return false;
    }
    return true;
}

static bool check_length(const char *key, int length, int terms, Error *error) {
    return length == MD_UNSET || length == 1 || length == terms ||
           error_set(error, STATUS_BAD_INPUT,
                     "md.%s: %d values, but the flavours and md.hasenbusch make %d quark terms; "
                     "give one value for all, or one for each",
                     key, length, terms);
}

static bool check_terms(const MdSettings *md, const Theory *theory, Error *error) {
    Term terms[MAX_TERMS];
    int count = terms_of(theory, md, terms);
    if (count > MAX_TERMS)
        return error_set(error, STATUS_BAD_INPUT,
                         "md.hasenbusch: that makes %d quark terms; at most %d are possible", count,
                         MAX_TERMS);
    if (!check_length("pseudofermions", md->pseudofermions_count, count, error) ||
        !check_length("term_levels", md->term_levels_count, count, error))
        return false;
    for (int t = 0; t < count; t++) {
        const Term *term = &terms[t];
        int fewest = term_fewest_pseudofermions(term);
        if (fewest > MAX_PSEUDOFERMIONS)
            return error_set(error, STATUS_BAD_INPUT,
                             "quarks.flavours: the counts add up to more than %d",
                             4 * MAX_PSEUDOFERMIONS);
        if (!within("pseudofermions", term->pseudofermions, 1, MAX_PSEUDOFERMIONS, error) ||
            !within("term_levels", term->level, 0, deepest_level(md), error))
            return false;
        if (term->pseudofermions < fewest)
            return error_set(error, STATUS_BAD_INPUT,
                             "md.pseudofermions: the term at mass %g holds %g flavours and needs "
                             "at least %d, since one carries at most four",
                             term->mass, term->flavours, fewest);
    }
    return true;
}

bool md_check(const MdSettings *settings, const Theory *theory, Error *error) {
    return check_numbers(settings, error) && check_levels(settings, error) &&
           check_hasenbusch(settings, theory, error) && check_terms(settings, theory, error);
}

static void describe_term(const Term *term, int number, const MdSettings *plan,
                          const Theory *theory, FILE *out) {
    fprintf(out, "    quarks%d: [det M(%.10g)", number, term->mass);
    if (!isinf(term->over))
        fprintf(out, " / det M(%.10g)", term->over);
    PowerFunction function = term_function(term, plan->spectrum_bound);
    fprintf(out,
            "]^(%.10g/4) with the operator of %s; pseudofermions: %d, poles in the force: %d\n",
            term->flavours, theory->flavours[term->ladder].name, term->pseudofermions,
            remez_pole_estimate(&function, plan->force_rational_error));
}

void md_describe(const MdSettings *plan, const Theory *theory, FILE *out) {
    Term terms[MAX_TERMS];
    int count = terms_of(theory, plan, terms);
    fprintf(out, "Trajectory: length %.10g, with H = (1/2) sum tr p^2 + S\n", plan->length);
    double steps = 1;
    for (int l = 0; l <= plan->level_count; l++) {
        Level level = plan_level(plan, l);
        steps *= level.steps;
        fprintf(out, "  Level %d: %s, steps in all: %.0f\n", l, INTEGRATOR_NAMES[level.integrator],
                steps);
        for (int t = 0; t < count; t++)
            if (terms[t].level == l)
                describe_term(&terms[t], t + 1, plan, theory, out);
        if (plan->gauge_level == l)
            fputs("    gauge: exp(-S_g)\n", out);
        steps *= SCHEMES[level.integrator].drifts;
    }
}
