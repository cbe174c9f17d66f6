#include "app/run/provenance.h"

#include "app/output.h"
#include "app/run/folder.h"
#include "app/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static json_t *environment_json(const Device *device) {
    return json_pack("{ss ss so so si ss*}", "program", "quarkiln " QUARKILN_VERSION, "compiler",
                     __VERSION__, "device", json_text(device->name), "driver",
                     json_text(device->driver), "ranks", device->ranks, "arithmetic",
                     device->is_gpu ? ARITHMETIC_NAMES[device->route.arithmetic] : nullptr);
}

static json_t *invocation_json(void) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return json_pack("{ss so}", "time", date_phrase().text, "host", json_text(host));
}

json_t *provenance_new(const Device *device, uint64_t start_checksum) {
    json_t *started = invocation_json();
    if (start_checksum)
        json_object_set_new(started, "start_checksum", json_sprintf("%016" PRIx64, start_checksum));
    return json_pack("{so so so s[]}", "started", started, "environment", environment_json(device),
                     "invocation", invocation_json(), "changes");
}

// Appends {key, from, to} for each value that differs; what is left out is null.
static void find_changes(const char *path, json_t *from, json_t *to, json_t *changes) {
    if (json_equal(from, to))
        return;
    char inner[128];
    size_t length = json_array_size(from);
    if (json_is_object(json_array_get(from, 0)) && json_array_size(to) == length) {
        for (size_t i = 0; i < length; i++) {
            snprintf(inner, sizeof inner, "%s.%zu", path, i);
            find_changes(inner, json_array_get(from, i), json_array_get(to, i), changes);
        }
        return;
    }
    if (!json_is_object(from) || !json_is_object(to)) {
        json_array_append_new(changes,
                              json_pack("{ss sO? sO?}", "key", path, "from", from, "to", to));
        return;
    }
    json_t *keys = json_copy(from), *value;
    json_object_update_missing(keys, to);
    const char *name;
    json_object_foreach(keys, name, value) {
        snprintf(inner, sizeof inner, "%s%s%s", path, path[0] ? "." : "", name);
        find_changes(inner, json_object_get(from, name), json_object_get(to, name), changes);
    }
    json_decref(keys);
}

static json_t *settings_changes(const RunFile *stored, const RunFile *wanted) {
    json_t *from = run_file_json(stored), *to = run_file_json(wanted), *changes = json_array();
    find_changes("", from, to, changes);
    json_decref(from);
    json_decref(to);
    return changes;
}

static const char *change_key(const json_t *change) {
    return json_string_value(json_object_get(change, "key"));
}

typedef struct {
    char text[768];
} ChangeText;

static ChangeText change_text(const json_t *change) {
    char *sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = json_dumps(json_object_get(change, i ? "to" : "from"),
                              JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    ChangeText words;
    snprintf(words.text, sizeof words.text, "%s changed from %.300s to %.300s", change_key(change),
             sides[0], sides[1]);
    free(sides[0]);
    free(sides[1]);
    return words;
}

static bool is_fixed(const char *key, bool same_weight) {
    if (!strcmp(key, "run.seed") || !strcmp(key, "run.stream") ||
        !strcmp(key, "run.start_trajectory"))
        return true;
    return !same_weight &&
           (!strcmp(key, "lattice") || starts_with(key, "gauge") || starts_with(key, "quarks"));
}

bool settings_reconcile(const RunFile *stored, RunFile *wanted, const char *folder, Error *error) {
    const Start *start = &stored->run.start;
    bool same_start =
        wanted->run.start.kind == start->kind && strcmp(wanted->run.start.path, start->path) == 0;
    wanted->run.start = *start;
    memcpy(wanted->run.output, stored->run.output, sizeof wanted->run.output);
    if (!wanted->run.seed.given)
        wanted->run.seed = stored->run.seed;

    bool same_weight = theory_hash(&stored->theory, &stored->lattice) ==
                       theory_hash(&wanted->theory, &wanted->lattice);
    json_t *changes = settings_changes(stored, wanted), *change;
    size_t index;
    bool allowed = true;
    json_array_foreach(changes, index, change) {
        if (is_fixed(change_key(change), same_weight))
            allowed = error_set(error, STATUS_BAD_INPUT,
                                "%s, but it is fixed for the run in %s. Undo that, or choose a new "
                                "run.output (with this run's checkpoint as run.start, if you like)",
                                change_text(change).text, folder);
    }
    json_decref(changes);
    if (allowed && !same_start)
        log_line("warning: run.start has changed, and is ignored, since %s has a checkpoint",
                 folder);
    return allowed;
}

int provenance_update(json_t *provenance, const RunFile *stored, const RunFile *wanted,
                      const Device *device, const char *folder, int64_t trajectory) {
    json_t *changes = settings_changes(stored, wanted), *change;
    json_t *environment = environment_json(device);
    json_t *before = json_object_get(provenance, "environment");
    if (!json_object_get(before, "ranks")) // older checkpoints do not say
        json_object_set_new(before, "ranks", json_integer(1));
    find_changes("", before, environment, changes);
    json_object_set_new(provenance, "environment", environment);
    json_object_set_new(provenance, "invocation", invocation_json());
    size_t count;
    json_array_foreach(changes, count, change) {
        folder_event(folder, trajectory, "%s", change_text(change).text);
        json_object_set_new(change, "trajectory", json_integer(trajectory));
        json_object_set_new(change, "time", json_string(date_phrase().text));
    }
    json_array_extend(json_object_get(provenance, "changes"), changes);
    json_decref(changes);
    return (int)count;
}
