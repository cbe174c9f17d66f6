// Gathers what the page draws; report/report.js lays it out. The size does not grow with the run.
#include "app/analysis/export.h"

#include "app/analysis/summary.h"

#include <gsl/gsl_histogram.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char page_start[] = {
#embed "report/page.html"
};
static const unsigned char chart_library[] = {
#embed QUARKILN_CHART_JS
};
static const unsigned char page_script[] = {
#embed "report/report.js"
};

constexpr int HISTORY_POINTS = 2000;
constexpr int MAX_BINS = 40;
constexpr int MAX_LAGS = 200;

static void append_point(json_t *points, const Samples *samples, int64_t row) {
    json_array_append_new(
        points, json_pack("[If]", (json_int_t)samples->trajectory[row], samples->values[row]));
}

// For each replica, the lowest and highest point of each stretch, so that no spike is lost.
static json_t *history_json(const Samples *samples) {
    json_t *replicas = json_array();
    int64_t stretch = samples->count <= HISTORY_POINTS ? 1 : 2 * samples->count / HISTORY_POINTS;
    for (int r = 0; r < samples->replicas; r++) {
        json_t *points = json_array();
        int64_t end = samples->first[r + 1];
        for (int64_t start = samples->first[r]; start < end; start += stretch) {
            size_t low, high;
            gsl_stats_minmax_index(&low, &high, samples->values + start, 1,
                                   start + stretch < end ? stretch : end - start);
            append_point(points, samples, start + (int64_t)(low < high ? low : high));
            if (low != high)
                append_point(points, samples, start + (int64_t)(low < high ? high : low));
        }
        json_array_append_new(replicas, points);
    }
    return replicas;
}

// [centre, count] for each bin. Bins of values `near_integers` are centred on those.
static json_t *histogram_json(const Samples *samples, bool near_integers) {
    json_t *bins = json_array();
    double low = 0, high = 0;
    if (samples->count > 0)
        gsl_stats_minmax(&low, &high, samples->values, 1, samples->count);
    if (!(low < high) || !isfinite(high - low))
        return bins;
    size_t count = (size_t)fmin(MAX_BINS, ceil(sqrt((double)samples->count)));
    if (near_integers && high - low < 10 * MAX_BINS) {
        low = round(low) - 0.5;
        high = round(high) + 0.5;
        count = (size_t)(high - low) * (high - low < MAX_BINS / 3.0 ? 3 : 1);
    }
    gsl_histogram *histogram = gsl_histogram_calloc(count);
    for (int64_t i = 0; i < samples->count; i++) {
        double position = (samples->values[i] - low) / (high - low) * (double)count;
        gsl_histogram_increment(histogram, fmin(position, (double)count - 1));
    }
    for (size_t k = 0; k < count; k++)
        json_array_append_new(
            bins, json_pack("[ff]", low + ((double)k + 0.5) / (double)count * (high - low),
                            gsl_histogram_get(histogram, k)));
    gsl_histogram_free(histogram);
    return bins;
}

// [lag in trajectories, rho], to twice the window.
static json_t *autocorrelation_json(const Samples *samples, const Estimate *estimate) {
    json_t *points = json_array();
    int64_t lags = 2 * estimate->window + 8;
    if (lags > samples->count)
        lags = samples->count;
    if (!(estimate->error > 0))
        return points;
    double *rho = allocate(lags, sizeof(double));
    autocorrelation(samples, 0, lags, rho);
    for (int64_t t = 0; t < lags; t += lags / MAX_LAGS + 1)
        json_array_append_new(
            points, json_pack("[fo]", (double)t * estimate->spacing, json_number(rho[t])));
    free(rho);
    return points;
}

static json_t *plots_json(const Ensemble *ensemble, const Quantity *quantity) {
    const Primary *primary = ensemble_find(ensemble, quantity->name);
    const Estimate *estimate = quantity->estimates;
    Samples whole = ensemble_samples(ensemble, primary, WITH_THERMALISATION);
    Samples kept = ensemble_samples(ensemble, primary, AFTER_CUT);
    json_t *plots = json_pack("{so so so so sf}", "name", json_text(quantity->name), "history",
                              history_json(&whole), "histogram",
                              histogram_json(&kept, strcmp(quantity->name, "charge") == 0),
                              "autocorrelation", autocorrelation_json(&kept, estimate), "window",
                              (double)estimate->window * estimate->spacing);
    samples_free(&kept);
    samples_free(&whole);
    return plots;
}

static bool is_plotted(const Quantity *quantity) {
    if (quantity->role == ROLE_DIAGNOSTIC)
        return strcmp(quantity->name, "seconds") == 0;
    return !quantity->derived && quantity->shape.rank == 0 &&
           !strstr(quantity->name, "_squared/") && !strstr(quantity->name, "plaquette_") &&
           strcmp(quantity->name, "accepted") != 0;
}

static json_t *page_data(const Analysis *analysis) {
    json_t *plots = json_array(), *rows = json_array();
    for (int i = 0; i < analysis->quantities->count; i++) {
        const Quantity *quantity = &analysis->quantities->items[i];
        const Estimate *estimate = quantity->estimates;
        if (is_plotted(quantity))
            json_array_append_new(plots, plots_json(analysis->ensemble, quantity));
        if (quantity->role != ROLE_DIAGNOSTIC && quantity->shape.rank == 0)
            json_array_append_new(
                rows, json_pack("[ossI]", json_text(quantity->name),
                                error_phrase(estimate->mean, estimate->error).text,
                                error_phrase(estimate->tau_int, estimate->tau_error).text,
                                (json_int_t)estimate->samples));
    }
    return json_pack("{ss sO sO? so so}", "version", QUARKILN_VERSION, "summary", analysis->summary,
                     "settings", analysis->ensemble->replicas[0].settings, "rows", rows, "plots",
                     plots);
}

void export_report(const Analysis *analysis, gzFile out) {
    json_t *data = page_data(analysis);
    char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(10));
    gzwrite(out, page_start, sizeof page_start);
    gzputs(out, "<script id=\"data\" type=\"application/json\">");
    // JSON has a '<' only inside strings. Escaped, no name or path can end the script element.
    for (const char *c = text; *c; c++)
        if (*c == '<')
            gzputs(out, "\\u003c");
        else
            gzputc(out, *c);
    gzputs(out, "</script>\n<script>\n");
    gzwrite(out, chart_library, sizeof chart_library);
    gzputs(out, "\n</script>\n<script>\n");
    gzwrite(out, page_script, sizeof page_script);
    gzputs(out, "</script>\n</html>\n");
    free(text);
    json_decref(data);
}
