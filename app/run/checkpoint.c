#include "app/run/checkpoint.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int STATE_VERSION = 1;

void checkpoint_free(Checkpoint *checkpoint) {
    results_free(&checkpoint->chain);
    results_free(&checkpoint->unmeasured);
    json_decref(checkpoint->provenance);
    checkpoint->provenance = nullptr;
}

// JSON keeps every bit of a finite number; the others become "inf", "-inf" and "nan".
static json_t *exact_json(double value) {
    return isfinite(value) ? json_real(value) : json_sprintf("%g", value);
}

static double exact_value(const json_t *json) {
    return json_is_string(json) ? strtod(json_string_value(json), nullptr)
                                : json_number_value(json);
}

static json_t *arrays_json(const Results *arrays) {
    json_t *map = json_object();
    for (const Result *array = arrays->items; array < arrays->items + arrays->count; array++) {
        json_t *value = array->rank ? json_array() : exact_json(array->values[0]);
        for (int i = 0; array->rank && i < array->size; i++)
            json_array_append_new(value, exact_json(array->values[i]));
        json_object_set_new(map, array->name, value);
    }
    return map;
}

static void read_arrays(json_t *map, Results *arrays) {
    const char *name;
    json_t *value;
    json_object_foreach(map, name, value) {
        int size = (int)json_array_size(value);
        double *values = results_add(arrays, 0, size, "%s", name);
        if (!size)
            values[0] = exact_value(value);
        for (int i = 0; i < size; i++)
            values[i] = exact_value(json_array_get(value, i));
    }
}

void checkpoint_notes(const Checkpoint *checkpoint, GaugeNote notes[CHECKPOINT_NOTES]) {
    json_t *settings = run_file_json(&checkpoint->file);
    json_t *state = json_pack("{si so so so}", "version", STATE_VERSION, "key",
                              json_sprintf("%016" PRIx64, checkpoint->key), "chain",
                              arrays_json(&checkpoint->chain), "unmeasured",
                              arrays_json(&checkpoint->unmeasured));
    notes[0] = (GaugeNote){"settings", settings_yaml(settings)};
    notes[1] = (GaugeNote){"provenance", json_dumps(checkpoint->provenance, JSON_INDENT(1))};
    notes[2] = (GaugeNote){"state", json_dumps(state, JSON_COMPACT)};
    json_decref(settings);
    json_decref(state);
}

static json_t *json_note(const GaugeReader *reader, const char *name) {
    const char *text = gauge_note(reader, name);
    return text ? json_loads(text, 0, nullptr) : nullptr;
}

static bool read_notes(const GaugeReader *reader, const char *path, Checkpoint *checkpoint,
                       Error *error) {
    const char *settings = gauge_note(reader, "settings"), *key = "";
    json_t *state = json_note(reader, "state"), *chain = nullptr, *unmeasured = nullptr;
    json_unpack(state, "{ss so so}", "key", &key, "chain", &chain, "unmeasured", &unmeasured);
    json_int_t version = json_integer_value(json_object_get(state, "version"));
    checkpoint->provenance = json_note(reader, "provenance");
    checkpoint->trajectory = gauge_header(reader)->trajectory;
    checkpoint->key = strtoull(key, nullptr, 16);
    read_arrays(chain, &checkpoint->chain);
    read_arrays(unmeasured, &checkpoint->unmeasured);
    json_decref(state);

    if (version > STATE_VERSION)
        return error_set(error, STATUS_BAD_INPUT, "%s: written by a newer release of quarkiln",
                         path);
    if (!settings || !checkpoint->chain.count || !json_is_object(checkpoint->provenance))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s: a gauge field, but no checkpoint; give it as run.start", path);
    return run_file_parse(path, settings, strlen(settings), nullptr, RUN_REQUIRED,
                          &checkpoint->file, error) &&
           gauge_fits(reader, &checkpoint->file.lattice, false, error);
}

bool checkpoint_read(const char *path, bool verify, Checkpoint *checkpoint, Error *error) {
    GaugeReader *reader = gauge_open(path, nullptr, error);
    bool read = reader && read_notes(reader, path, checkpoint, error) &&
                (!verify || gauge_read(reader, nullptr, nullptr, nullptr, error));
    gauge_close(reader);
    if (!read)
        checkpoint_free(checkpoint);
    return read;
}
