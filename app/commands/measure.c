#include "app/command.h"
#include "app/device.h"
#include "app/output.h"
#include "app/start.h"
#include "app/storage/gauge.h"
#include "config/run_file.h"
#include "physics/chain.h"

#include <string.h>

static json_t *array_json(const Result *array) {
    if (array->rank < 2)
        return array->rank ? json_numbers(array->values, array->size) : json_number(*array->values);
    json_t *rows = json_array();
    for (int row = 0; row < array->shape[0]; row++)
        json_array_append_new(rows,
                              json_numbers(array->values + row * array->shape[1], array->shape[1]));
    return rows;
}

// "flow/t" becomes {"flow": {"t": ...}}.
static json_t *field_json(const char *path, int64_t trajectory, const Results *results) {
    json_t *field =
        json_pack("{so sI}", "file", json_text(path), "trajectory", (json_int_t)trajectory);
    for (const Result *array = results->items; array < results->items + results->count; array++) {
        size_t length = strcspn(array->name, "/");
        if (!array->name[length]) {
            json_object_set_new(field, array->name, array_json(array));
            continue;
        }
        if (!json_object_getn(field, array->name, length))
            json_object_setn_new(field, array->name, length, json_object());
        json_object_set_new(json_object_getn(field, array->name, length), array->name + length + 1,
                            array_json(array));
    }
    return field;
}

static void print_field(const char *path, const Results *results) {
    printf("%s\n", path);
    for (const Result *array = results->items; array < results->items + results->count; array++) {
        int width = array->rank == 2 ? array->shape[1] : array->size;
        for (int i = 0; i < array->size; i++) {
            if (i % width == 0)
                printf("  %-28s", i ? "" : array->name);
            printf(" %.12g%s", array->values[i], (i + 1) % width ? "" : "\n");
        }
    }
    fflush(stdout);
}

static void add_loops(Backend *backend, Results *results) {
    Loops loops = backend->loops(backend, true);
    *results_add(results, 0, 0, "plaquette") = mean_plaquette(loops);
    *results_add(results, 0, 0, "plaquette_spatial") = loops.plaquette_spatial;
    *results_add(results, 0, 0, "plaquette_temporal") = loops.plaquette_temporal;
    *results_add(results, 0, 0, "rectangle") = loops.rectangle;
    *results_add(results, 0, 0, "parallelogram") = loops.parallelogram;
    *results_add(results, 0, 0, "link_trace") = loops.link_trace;
    double *polyakov = results_add(results, 0, 2, "polyakov");
    polyakov[0] = creal(loops.polyakov);
    polyakov[1] = cimag(loops.polyakov);
}

// Appends to `report`, or prints if that is nullptr.
static bool measure_file(Backend *backend, const RunFile *file, const char *path, json_t *report,
                         Error *error) {
    uint64_t checksum;
    GaugeReader *reader = gauge_open(path, &file->lattice, error);
    bool loaded = reader && gauge_read_into(reader, backend, false, &checksum, error);
    int64_t trajectory = loaded ? gauge_header(reader)->trajectory : 0;
    gauge_close(reader);
    if (!loaded)
        return false;

    // Each field gets noise of its own, and the same again whatever its name or place in the list.
    uint64_t key =
        chain_key(file->run.seed.value, file->run.stream, &file->theory, &file->lattice, checksum);
    Results results = {};
    Error failure = {};
    add_loops(backend, &results);
    bool measured = measure(backend, &file->theory, &file->measure, key, 0, &results, &failure);
    if (!measured)
        error_set(error, failure.status, "%s: %s", path, failure.message);
    else if (report)
        json_array_append_new(report, field_json(path, trajectory, &results));
    else
        print_field(path, &results);
    results_free(&results);
    return measured;
}

static void execute(const Arguments *arguments, Error *error) {
    RunFile file;
    if (!run_file_load(arguments->operands[0], arguments->overrides, RUN_OPTIONAL, &file, error))
        return;
    // A wrong name at the end of the list should not wait for hours of measuring.
    for (int i = 1; i < arguments->operand_count; i++)
        if (!field_check(arguments->operands[i], &file.lattice, false, error))
            return;

    Workload workload = {.lattice = file.lattice};
    measure_workload(&file.measure, &file.theory, &workload);
    Device device;
    Backend *backend = device_choose(arguments->device, &file.device, &device, error)
                           ? device_open(&device, &workload, error)
                           : nullptr;
    if (!backend)
        return;
    json_t *report = arguments->json ? json_array() : nullptr;
    int done = 1;
    while (done < arguments->operand_count &&
           measure_file(backend, &file, arguments->operands[done], report, error))
        done++;
    // After a failure, the fields before it are still worth having.
    if (json_array_size(report))
        json_print(report);
    else
        json_decref(report);
    backend->destroy(backend);
}

const Command measure_command = {
    .name = "measure",
    .operands = "RUN.yaml FILE...",
    .summary = "Make a run file's measurements on stored gauge fields",
    .min_operands = 2,
    .max_operands = -1,
    .execute = execute,
};
