#include "app/analysis/health.h"

#include "app/output.h"
#include "app/text.h"

#include <gsl/gsl_cdf.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double PULL_LIMIT = 4, DRIFT_LIMIT = 3.3;
// Below this length, in units of tau_int, an error is uncertain by a third and tends to be low.
static const double MINIMUM_LENGTH = 50;
constexpr int MINIMUM_SAMPLES = 16;

[[gnu::format(printf, 4, 5)]]
static void verdict(json_t *checks, const char *name, bool passed, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_array_append_new(checks, json_pack("{ss sb so}", "name", name, "passed", passed, "message",
                                            json_text(message)));
}

static const Estimate *estimate_of(const Quantities *quantities, const char *name) {
    return quantities_find(quantities, name)->estimates;
}

static double length_in_taus(const Estimate *estimate) {
    return (double)estimate->samples * estimate->spacing / estimate->tau_int;
}

// The physical numbers that every trajectory or measurement yields; the charge has its own check.
static bool is_watched(const Quantity *quantity) {
    return strcmp(quantity->name, "plaquette") == 0 ||
           strcmp(quantity->name, "polyakov_abs") == 0 ||
           (quantity->width == 1 && starts_with(quantity->name, "condensate/"));
}

static void check_length(json_t *checks, const Quantities *quantities) {
    const Quantity *shortest = quantities_find(quantities, "plaquette");
    if (shortest->estimates->samples == 0) {
        verdict(checks, "samples", false, "no trajectory follows the cut yet");
        return;
    }
    double least = INFINITY;
    for (int i = 0; i < quantities->count; i++) {
        const Quantity *quantity = &quantities->items[i];
        bool counts = is_watched(quantity) || quantity->fit_to || strcmp(quantity->name, "t0") == 0;
        double length = quantity->estimates->samples < 2 ? 0 : length_in_taus(quantity->estimates);
        if (counts && length < least) {
            least = length;
            shortest = quantity;
        }
    }
    verdict(checks, "samples", least >= MINIMUM_LENGTH,
            "%s has %" PRId64 " samples over %.0f autocorrelation times%s", shortest->name,
            shortest->estimates->samples, least,
            least >= MINIMUM_LENGTH ? "" : ": too few for a reliable error, which needs 50");
}

static double predicted_acceptance(double mean_delta_h) {
    return erfc(sqrt(fmax(mean_delta_h, 0)) / 2);
}

static void check_energy_violation(json_t *checks, const Quantities *quantities) {
    const Estimate *weight = estimate_of(quantities, "exp_minus_delta_h");
    const Estimate *violation = estimate_of(quantities, "delta_h");
    double delta_h = violation->mean;
    const Estimate *accepted = estimate_of(quantities, "accepted");
    if (weight->samples < MINIMUM_SAMPLES)
        return;

    bool unity = fabs(weight->mean - 1) <= PULL_LIMIT * weight->error + 1e-5;
    const char *cause = delta_h > 1 ? ": dH is too large to sample its tail; take more md.steps"
                                    : ": the chain is not in equilibrium, or is not exact";
    verdict(checks, "exp_minus_delta_h", unity, "<exp(-dH)> is %.4f +- %.4f, and should be 1%s",
            weight->mean, weight->error, unity ? "" : cause);

    // The formula takes dH to be Gaussian, which on a small lattice holds only roughly.
    const double model_error = 0.03;
    double expected = predicted_acceptance(delta_h);
    double least = predicted_acceptance(delta_h + 2 * violation->error);
    double most = predicted_acceptance(delta_h - 2 * violation->error);
    double nearest = fmin(fmax(accepted->mean, least), most);
    double binomial = sqrt(nearest * (1 - nearest) / (double)accepted->samples);
    bool matches = fabs(accepted->mean - nearest) <=
                   PULL_LIMIT * fmax(accepted->error, binomial) + model_error;
    bool low = accepted->mean < 0.3;
    cause = accepted->mean > expected ? ": dH has spikes, a sign of steps near instability"
                                      : ": fewer are accepted than dH explains";
    verdict(checks, "acceptance", matches && !low,
            "%.1f%% were accepted, and <dH> = %.3g predicts %.1f%%%s", 100 * accepted->mean,
            delta_h, 100 * expected,
            low ? ": the chain hardly moves; take more md.steps" : (matches ? "" : cause));
}

static void check_forced(json_t *checks, const Quantities *quantities) {
    const Quantity *forced = quantities_find(quantities, "forced");
    if (forced && forced->estimates->mean > 0)
        verdict(checks, "forced", false,
                "%.0f trajectories after the cut were accepted without the test, since the start "
                "was still relaxing: move the cut with --thermalisation N",
                forced->estimates->mean * (double)forced->estimates->samples);
}

typedef struct {
    double pull;
    const char *name, *folder;
    int64_t trajectory;
} Worst;

// The first quarter, sixteenth, ... against the last half. A drift inflates the error of the part
// that has it, so both take their noise from the last half. Of the parts that fail, the longest is
// the worst, since it says where to cut.
static void find_drift(const Samples *samples, int r, Worst candidate, Worst *worst) {
    int64_t first = samples->first[r], count = samples->first[r + 1] - first;
    if (count < MINIMUM_SAMPLES)
        return;
    Samples late = samples_range(samples, first + count / 2, first + count);
    Estimate settled = gamma_method(&late, 0);
    for (int64_t length = count / 4; length >= 2 && settled.error > 0; length /= 4) {
        Samples early = samples_range(samples, first, first + length);
        double error = settled.error * sqrt(1 + (double)late.count / (double)length);
        double ratio = fabs(samples_mean(&early, 0) - settled.mean) / error;
        // As a Gaussian pull, since the error of a short series is itself noisy.
        double chance = gsl_cdf_tdist_Q(ratio, degrees_of_freedom(&settled));
        candidate.pull = fmin(ratio, gsl_cdf_ugaussian_Qinv(chance));
        candidate.trajectory = early.trajectory[length - 1];
        if (worst->pull > DRIFT_LIMIT
                ? candidate.pull > DRIFT_LIMIT && candidate.trajectory > worst->trajectory
                : candidate.pull >= worst->pull)
            *worst = candidate;
        samples_free(&early);
    }
    samples_free(&late);
}

// Each replica against the others, with the noise that the replicas show within themselves.
static void find_outlier(const Ensemble *ensemble, const Samples *samples, const char *name,
                         Worst *worst) {
    Samples centred = samples_like(samples, 1);
    double *shift = allocate(samples->replicas, sizeof(double));
    double mean = samples_mean(samples, 0), total = (double)samples->count;
    for (int r = 0; r < samples->replicas; r++) {
        int64_t first = samples->first[r], end = samples->first[r + 1];
        for (int64_t i = first; i < end; i++)
            shift[r] += (samples->values[i] - mean) / (double)(end - first);
        for (int64_t i = first; i < end; i++)
            centred.values[i] = samples->values[i] - mean - shift[r];
    }
    double error = gamma_method(&centred, 0).error;
    for (int r = 0; r < samples->replicas; r++) {
        double count = (double)(samples->first[r + 1] - samples->first[r]);
        double pull = fabs(shift[r]) / (error * sqrt(total / count - 1));
        if (count >= MINIMUM_SAMPLES && count < total && pull >= worst->pull)
            *worst = (Worst){pull, name, ensemble->replicas[r].folder, 0};
    }
    free(shift);
    samples_free(&centred);
}

static void check_equilibrium(json_t *checks, const Ensemble *ensemble,
                              const Quantities *quantities) {
    Worst drift = {}, outlier = {};
    for (int i = 0; i < quantities->count; i++) {
        const char *name = quantities->items[i].name;
        if (!is_watched(&quantities->items[i]))
            continue;
        Samples samples = ensemble_samples(ensemble, ensemble_find(ensemble, name), AFTER_CUT);
        for (int r = 0; r < samples.replicas; r++)
            find_drift(&samples, r, (Worst){.name = name, .folder = ensemble->replicas[r].folder},
                       &drift);
        if (samples.replicas > 1)
            find_outlier(ensemble, &samples, name, &outlier);
        samples_free(&samples);
    }
    if (drift.name && drift.pull > DRIFT_LIMIT)
        verdict(checks, "drift", false,
                "%s still drifts after the cut in %s, by %.1f standard deviations: try "
                "--thermalisation %" PRId64,
                drift.name, drift.folder, drift.pull, drift.trajectory);
    else if (drift.name)
        verdict(checks, "drift", true,
                "early and late trajectories agree within %.1f standard deviations", drift.pull);
    if (outlier.name)
        verdict(checks, "replicas", outlier.pull <= PULL_LIMIT,
                "the most distant is %s, by %.1f standard deviations in %s", outlier.folder,
                outlier.pull, outlier.name);
}

static void check_topology(json_t *checks, const Ensemble *ensemble, const Quantities *quantities) {
    const Quantity *charge = quantities_find(quantities, "charge");
    if (!charge || charge->estimates->samples < MINIMUM_SAMPLES)
        return;
    Samples samples = ensemble_samples(ensemble, ensemble_find(ensemble, "charge"), AFTER_CUT);
    int64_t changes = 0;
    for (int r = 0; r < samples.replicas; r++)
        for (int64_t i = samples.first[r] + 1; i < samples.first[r + 1]; i++)
            changes += round(samples.values[i]) != round(samples.values[i - 1]);
    samples_free(&samples);

    const int minimum_changes = 5;
    bool moving =
        changes >= minimum_changes && length_in_taus(charge->estimates) >= MINIMUM_LENGTH / 2;
    verdict(checks, "topology", moving,
            "the charge changed sector %" PRId64 " times, with tau_int %.3g%s", changes,
            charge->estimates->tau_int,
            moving ? "" : ": topology is frozen, or too slow or too rare for this run's length");
}

static void check_fits(json_t *checks, const Quantities *quantities) {
    for (int i = 0; i < quantities->count; i++) {
        const Quantity *mass = &quantities->items[i];
        if (mass->fit_to && !mass->plateau)
            verdict(checks, "plateau", false,
                    "no later fit confirms %s from distance %d on: excited states may remain",
                    mass->name, mass->fit_from);
    }
}

// Names the first measurement of which rows after the cut had to be left out.
static void check_omissions(json_t *checks, const Ensemble *ensemble,
                            const Quantities *quantities) {
    for (int i = 0; i < ensemble->primary_count; i++) {
        const Primary *primary = &ensemble->primaries[i];
        int64_t recorded = 0, used = estimate_of(quantities, primary->name)->samples;
        for (int r = 0; r < ensemble->replica_count && !primary->from_history; r++) {
            const Observables *observables = ensemble->replicas[r].observables;
            for (int m = 0; m < observables->measurement_count; m++) {
                const Series *series = &observables->measurements[m];
                if (strcmp(series->name, primary->source) == 0)
                    for (int64_t row = 0; row < series->rows; row++)
                        recorded += replica_keeps(&ensemble->replicas[r], series->trajectory[row]);
            }
        }
        if (recorded > used) {
            verdict(checks, "omitted", false,
                    "%" PRId64 " of %" PRId64 " measurements of %s are left out: they were made "
                    "with other settings than the latest, or are not finite",
                    recorded - used, recorded, primary->name);
            return;
        }
    }
}

json_t *health_check(const Ensemble *ensemble, const Quantities *quantities) {
    json_t *checks = json_array();
    if (ensemble->provisional)
        verdict(checks, "provisional", false,
                "thermalisation has not ended: these are averages over the later half of it so "
                "far, and no result");
    check_length(checks, quantities);
    check_energy_violation(checks, quantities);
    check_forced(checks, quantities);
    check_equilibrium(checks, ensemble, quantities);
    check_topology(checks, ensemble, quantities);
    check_fits(checks, quantities);
    check_omissions(checks, ensemble, quantities);
    return checks;
}
