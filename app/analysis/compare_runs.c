#include "app/analysis/compare_runs.h"

#include "app/analysis/summary.h"
#include "app/text.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

constexpr int MINIMUM_SAMPLES = 10;
static const double LEAST_PULL_LIMIT = 4, GREATEST_PULL_LIMIT = 6;
// Between those, the limit aims at this chance that two runs of one ensemble fail.
static const double FALSE_ALARM = 0.01;

typedef struct {
    Ensemble ensemble;
    Quantities quantities;
} Run;

typedef struct {
    const Estimate *first, *second;
    int index; // in an array
    double error, pull, limit;
} Pull;

// Short runs know their errors poorly, so the limit follows Student's t (Welch's approximation).
static Pull pull_between(const Estimate *a, const Estimate *b, double false_alarm) {
    Pull pull = {.first = a, .second = b};
    // The floor is for what has no noise, such as a correlator that vanishes by symmetry.
    pull.error = fmax(hypot(a->error, b->error), 1e-12 * fmax(fabs(a->mean), 1e-100));
    pull.pull = (a->mean - b->mean) / pull.error;
    double inverse_dof = pow(a->error / pull.error, 4) / degrees_of_freedom(a) +
                         pow(b->error / pull.error, 4) / degrees_of_freedom(b);
    double quantile = gsl_cdf_tdist_Qinv(false_alarm / 2, 1 / fmax(inverse_dof, 1e-4));
    pull.limit = fmin(fmax(quantile, LEAST_PULL_LIMIT), GREATEST_PULL_LIMIT);
    return pull;
}

// Of the element that comes closest to its limit. `first` is nullptr if none has enough samples.
static Pull worst_pull(const Quantity *a, const Quantity *b, double false_alarm) {
    Pull worst = {};
    for (int c = 0; c < a->width; c++) {
        if (a->estimates[c].samples < MINIMUM_SAMPLES || b->estimates[c].samples < MINIMUM_SAMPLES)
            continue;
        Pull pull = pull_between(&a->estimates[c], &b->estimates[c], false_alarm / a->width);
        pull.index = c;
        if (!worst.first || fabs(pull.pull) / pull.limit > fabs(worst.pull) / worst.limit)
            worst = pull;
    }
    return worst;
}

static bool same_flow_times(const Ensemble *a, const Ensemble *b) {
    bool same = a->flow_time_count == b->flow_time_count;
    for (int k = 0; k < a->flow_time_count && same; k++)
        same = a->flow_times[k] == b->flow_times[k];
    return same;
}

// The second run's quantity that must agree with this one of the first; nullptr if there is none.
static const Quantity *counterpart(const Run runs[2], const Quantity *a) {
    const Quantity *b = quantities_find(&runs[1].quantities, a->name);
    const Ensemble *first = &runs[0].ensemble, *second = &runs[1].ensemble;
    if (!b || a->role != ROLE_PHYSICS || a->width != b->width ||
        a->shape.extent[0] != b->shape.extent[0] || !measured_alike(first, second, a->name))
        return nullptr;
    // Two sound runs may rest in different centre sectors, unless quarks prefer the real one.
    bool quarks = json_is_object(json_object_get(first->replicas->settings, "quarks"));
    if (strcmp(a->name, "polyakov_im") == 0 || (strcmp(a->name, "polyakov_re") == 0 && !quarks))
        return nullptr;
    // Noise vectors widen the condensate's distribution, and a fit's range decides its bias.
    if (starts_with(a->name, "condensate_binder/") || a->fit_from != b->fit_from)
        return nullptr;
    bool flowed = starts_with(a->name, "flow/") || starts_with(a->name, "charge");
    return flowed && !same_flow_times(first, second) ? nullptr : b;
}

static void print_row(const char *name, const Pull *pull, bool passed) {
    printf("%-36s %-18s %-18s %7.2f %6.1f%s\n", name,
           error_phrase(pull->first->mean, pull->first->error).text,
           error_phrase(pull->second->mean, pull->second->error).text, pull->pull, pull->limit,
           passed ? "" : "  DIFFERS");
}

static json_t *check_json(const char *name, const Pull *pull, bool passed) {
    const Estimate *a = pull->first, *b = pull->second;
    return json_pack("{so so so sb so s[oo] s[oo]}", "name", json_text(name), "difference",
                     json_number(fabs(a->mean - b->mean)), "limit",
                     json_number(pull->limit * pull->error), "passed", passed, "pull",
                     json_number(pull->pull), "means", json_number(a->mean), json_number(b->mean),
                     "errors", json_number(a->error), json_number(b->error));
}

static bool compare_quantities(const Run runs[2], bool json, Error *error) {
    const Quantities *list = &runs[0].quantities;
    int candidates = 0, failures = 0;
    for (int i = 0; i < list->count; i++)
        candidates += counterpart(runs, &list->items[i]) != nullptr;
    if (!json)
        printf("%-36s %-18s %-18s %7s %6s\n", "Observable", "First", "Second", "Pull", "Limit");

    json_t *checks = json_array();
    for (int i = 0; i < list->count; i++) {
        const Quantity *a = &list->items[i], *b = counterpart(runs, a);
        Pull pull = b ? worst_pull(a, b, FALSE_ALARM / candidates) : (Pull){};
        if (!pull.first)
            continue;
        char name[sizeof a->name + 16];
        snprintf(name, sizeof name, a->shape.rank ? "%s[%d]" : "%s", a->name, pull.index);
        bool passed = fabs(pull.pull) <= pull.limit;
        failures += !passed;
        json_array_append_new(checks, check_json(name, &pull, passed));
        if (!json)
            print_row(name, &pull, passed);
    }
    size_t count = json_array_size(checks);
    json_t *document = json_pack("{sb so}", "passed", failures == 0, "checks", checks);
    if (json)
        json_print(json_incref(document));
    else if (failures == 0)
        printf("The runs agree in all %zu observables.\n", count);
    json_decref(document);
    return failures == 0 ||
           error_set(error, STATUS_NUMERICS, "the runs disagree in %d of %zu observables", failures,
                     count);
}

static bool read_run(const char *folder, Run *run, Error *error) {
    if (!ensemble_read(&folder, 1, CUT_AS_RECORDED, &run->ensemble, error))
        return false;
    run->quantities = quantities_estimate(&run->ensemble, 0);
    const Estimate *plaquette = quantities_find(&run->quantities, "plaquette")->estimates;
    if (plaquette->samples < MINIMUM_SAMPLES)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s has %d trajectories after thermalisation; a comparison needs %d",
                         folder, (int)plaquette->samples, MINIMUM_SAMPLES);
    if (degrees_of_freedom(plaquette) < MINIMUM_SAMPLES)
        log_line("Note: %s is short for its autocorrelation time; the comparison is weak.", folder);
    return true;
}

bool compare_runs(const char *first_folder, const char *second_folder, bool json, Error *error) {
    Run runs[2] = {};
    bool passed =
        read_run(first_folder, &runs[0], error) && read_run(second_folder, &runs[1], error);
    if (passed) {
        const Replica *a = runs[0].ensemble.replicas, *b = runs[1].ensemble.replicas;
        if (physics_difference(a, b))
            log_line("Note: the runs differ in `%s`.", physics_difference(a, b));
        if (a->observables->label.key && a->observables->label.key == b->observables->label.key)
            log_line("Note: the runs share their random numbers, so the pulls may be too small.");
        passed = compare_quantities(runs, json, error);
    }
    for (int i = 0; i < 2; i++) {
        quantities_free(&runs[i].quantities);
        ensemble_free(&runs[i].ensemble);
    }
    return passed;
}
