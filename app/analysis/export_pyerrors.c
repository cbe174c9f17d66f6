// The samples are streamed: a tree of them would take a hundred bytes for each number.
#include "app/analysis/export.h"

#include "app/output.h"

#include <inttypes.h>
#include <stdlib.h>

// pyerrors refuses a replica with fewer.
constexpr int MINIMUM_SAMPLES = 5;

static void put_json(gzFile out, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    gzputs(out, text);
    free(text);
    json_decref(value);
}

static bool is_exported(const Samples *samples, int r) {
    return samples->first[r + 1] - samples->first[r] >= MINIMUM_SAMPLES;
}

// Over the replicas that are exported. False if there are none.
static bool exported_means(const Samples *samples, double *means) {
    int64_t count = 0;
    for (int r = 0; r < samples->replicas; r++)
        for (int64_t i = samples->first[r]; i < samples->first[r + 1] && is_exported(samples, r);
             i++, count++)
            for (int c = 0; c < samples->width; c++)
                means[c] += samples->values[i * samples->width + c];
    for (int c = 0; c < samples->width; c++)
        means[c] /= (double)count;
    return count > 0;
}

// pyerrors takes equal names for the same chain, so they come from the random keys.
static void put_replicas(gzFile out, const Ensemble *ensemble, const Samples *samples,
                         const double *means) {
    uint64_t id = ensemble->replicas[0].observables->label.key;
    gzprintf(out, "\"data\":[{\"id\":\"%016" PRIx64 "\",\"replica\":[", id);
    const char *separator = "";
    for (int r = 0; r < samples->replicas; r++) {
        if (!is_exported(samples, r))
            continue;
        gzprintf(out, "%s{\"name\":\"%016" PRIx64 "|r%d\",\"deltas\":[", separator, id, r);
        separator = ",";
        for (int64_t i = samples->first[r]; i < samples->first[r + 1]; i++) {
            gzprintf(out, "%s\n[%" PRId64, i > samples->first[r] ? "," : "",
                     samples->trajectory[i]);
            for (int c = 0; c < samples->width; c++)
                gzprintf(out, ",%.16e", samples->values[i * samples->width + c] - means[c]);
            gzputc(out, ']');
        }
        gzputs(out, "]}");
    }
    gzputs(out, "]}]");
}

static void put_observable(gzFile out, const Ensemble *ensemble, const Primary *primary,
                           const Samples *samples, const double *means) {
    gzprintf(out, "{\"type\":\"%s\",\"layout\":\"%d", primary->shape.rank ? "Array" : "Obs",
             primary->shape.rank ? primary->shape.extent[0] : 1);
    for (int k = 1; k < primary->shape.rank; k++)
        gzprintf(out, ", %d", primary->shape.extent[k]);
    gzputs(out, "\",");
    if (primary->shape.rank == 0) {
        gzputs(out, "\"tag\":");
        put_json(out, json_pack("[o]", json_text(primary->name)));
        gzputc(out, ',');
    }
    gzputs(out, "\"value\":");
    put_json(out, json_numbers(means, samples->width));
    gzputc(out, ',');
    put_replicas(out, ensemble, samples, means);
    gzputc(out, '}');
}

void export_pyerrors(const Analysis *analysis, gzFile out) {
    const Ensemble *ensemble = analysis->ensemble;
    json_t *places = json_object();
    int count = 0;
    gzputs(out, "{\"program\":\"quarkiln " QUARKILN_VERSION "\",\"version\":\"1.1\",\"obsdata\":[");
    for (int i = 0; i < ensemble->primary_count; i++) {
        const Primary *primary = &ensemble->primaries[i];
        if (primary->role == ROLE_DIAGNOSTIC)
            continue;
        Samples samples = ensemble_samples(ensemble, primary, AFTER_CUT);
        double *means = allocate(samples.width, sizeof(double));
        if (exported_means(&samples, means)) {
            gzputs(out, count ? ",\n" : "\n");
            put_observable(out, ensemble, primary, &samples, means);
            json_t *name = json_text(primary->name);
            json_object_set_new(places, json_string_value(name),
                                json_sprintf("DICTOBS%d", count++));
            json_decref(name);
        }
        free(means);
        samples_free(&samples);
    }
    gzputs(out, "],\n\"description\":");
    put_json(out, json_pack("{so s{sO sO sO?}}", "OBSDICT", places, "description", "runs",
                            json_object_get(analysis->summary, "runs"), "flow_times",
                            json_object_get(analysis->summary, "flow_times"), "settings",
                            ensemble->replicas[0].settings));
    gzputs(out, "}\n");
}
