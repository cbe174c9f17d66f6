#include "app/bench/benchmarks.h"
#include "app/bench/lone_rank.h"
#include "app/command.h"
#include "app/device.h"
#include "app/output.h"
#include "app/start.h"

#include <math.h>
#include <string.h>

#include <gsl/gsl_statistics_double.h>

constexpr int MAX_SAMPLES = 5;
static const double SAMPLE_SECONDS = 0.02; // shorter runs are repeated within a sample
static const double ENOUGH_SECONDS = 0.5;  // no further sample begins after this

static bool load(const Arguments *arguments, RunFile *file, Error *error) {
    if (arguments->operand_count > 0)
        return run_file_load(arguments->operands[0], arguments->overrides, RUN_OPTIONAL, file,
                             error);
    GpuInfo gpus[MAX_GPUS];
    int best = gpu_best(gpus, gpu_list(gpus));
    bool fast = best >= 0 && gpus[best].hardware && strcmp(arguments->device, "cpu") != 0;
    char text[256];
    snprintf(text, sizeof text,
             "lattice: [%s]\n"
             "gauge: {action: symanzik, beta: 6.445, beta_convention: 10/g^2}\n"
             "quarks: {action: hisq, flavours: [{name: light, count: 2, mass: 0.01}]}\n",
             fast ? "24, 24, 24, 24" : "4, 4, 4, 8");
    return run_file_parse("the default benchmark", text, strlen(text), arguments->overrides,
                          RUN_OPTIONAL, file, error);
}

// Whether the name begins with one of the words in the comma-separated list.
static bool is_listed(const char *name, const char *list) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (strncmp(name, list, length) == 0)
            return true;
    }
    return false;
}

// On unit links a solve ends after a few iterations, and would tell nothing.
static void roughen(Backend *backend) {
    log_line("The start is cold: timing on a random field of plaquette 0.6 instead.");
    roughen_links(backend, (Noise){.purpose = PURPOSE_TEST}, 0.3);
}

static double time_runs(Bench *bench, const Benchmark *benchmark, int runs) {
    bench->backend->finish(bench->backend);
    double start = seconds_now();
    for (int i = 0; i < runs; i++) {
        lone_rank_traffic = (Traffic){};
        benchmark->run(bench, benchmark->precision, benchmark->count);
    }
    bench->backend->finish(bench->backend);
    return (seconds_now() - start) / runs;
}

// The first run compiles the kernels and takes the memory. Returns the seconds of the last.
static double warm_up(Bench *bench, const Benchmark *benchmark) {
    double first = time_runs(bench, benchmark, 1), last = time_runs(bench, benchmark, 1);
    double awake = seconds_now() - last + gpu_seconds_to_wake(first - last);
    while (seconds_now() < awake)
        last = time_runs(bench, benchmark, 1);
    return last;
}

static double median_seconds(Bench *bench, const Benchmark *benchmark) {
    double samples[MAX_SAMPLES] = {warm_up(bench, benchmark)}, start = seconds_now() - samples[0];
    int runs = (int)ceil(SAMPLE_SECONDS / fmax(samples[0], 1e-5)), count = runs > 1 ? 0 : 1;
    while (count == 0 || (count < MAX_SAMPLES && seconds_now() - start < ENOUGH_SECONDS))
        samples[count++] = time_runs(bench, benchmark, runs);
    return gsl_stats_median(samples, 1, count) / benchmark->count;
}

static void report_traffic(const Benchmark *benchmark, json_t *report, FILE *table) {
    Traffic traffic = lone_rank_traffic;
    if (traffic.shifts == 0)
        return;
    double share = 1.0 / benchmark->count;
    fprintf(table, "; %.1f MB copied in %.3f ms, %.0f exchanges, %.0f sums",
            1e-6 * share * (double)traffic.bytes, 1e3 * share * traffic.seconds,
            share * (double)traffic.shifts, share * (double)traffic.sums);
    json_t *entry =
        json_pack("{s{s{sf sf sf sf}}}", "halos", benchmark->name, "bytes",
                  share * (double)traffic.bytes, "seconds", share * traffic.seconds, "exchanges",
                  share * (double)traffic.shifts, "sums", share * (double)traffic.sums);
    json_object_update_recursive(report, entry);
    json_decref(entry);
}

static void run_one(Bench *bench, const Benchmark *benchmark, json_t *report, FILE *table) {
    bench->iterations = 0;
    double seconds = median_seconds(bench, benchmark);
    if (!error_forward(bench->error, &bench->backend->error) || bench->error->status != STATUS_OK)
        return;
    json_object_set_new(json_object_get(report, "seconds"), benchmark->name, json_number(seconds));
    fprintf(table, "%-18s %11.3f  %s", benchmark->name, 1e3 * seconds, benchmark->description);
    if (bench->iterations > 0) {
        json_object_set_new(json_object_get(report, "iterations"), benchmark->name,
                            json_integer(bench->iterations));
        fprintf(table, "; %d iterations of %.1f us", bench->iterations,
                1e6 * seconds / bench->iterations);
    }
    report_traffic(benchmark, report, table);
    if (benchmark->accuracy) {
        double accuracy = benchmark->accuracy(bench);
        json_object_set_new(report, benchmark->accuracy_name, json_number(accuracy));
        fprintf(table, "; %s %.2e", benchmark->accuracy_name, accuracy);
    }
    fputc('\n', table);
    fflush(table);
}

static void run_all(const Arguments *arguments, Backend *backend, const RunFile *file,
                    Error *error) {
    const char *only = option_value(arguments, "only");
    const int *extent = file->lattice.extent;
    FILE *table = arguments->json ? stderr : stdout;
    fprintf(table, "%s on %s\n%-18s %11s\n", lattice_name(&file->lattice).text, backend->name, "",
            "median ms");
    json_t *report =
        json_pack("{so s[iiii] s{} s{}}", "device", json_text(backend->name), "lattice", extent[0],
                  extent[1], extent[2], extent[3], "seconds", "iterations");
    Bench bench = bench_open(backend, file, error);
    for (const Benchmark *b = BENCHMARKS; b < BENCHMARKS + BENCHMARK_COUNT; b++)
        if (error_forward(error, &backend->error) && error->status == STATUS_OK &&
            (!only || is_listed(b->name, only)) && (!b->quarks || file->theory.flavour_count > 0))
            run_one(&bench, b, report, table);
    bench_close(&bench);

    if (json_object_size(json_object_get(report, "seconds")) == 0 && only)
        error_set(error, STATUS_BAD_INPUT, "--only %s names no benchmark of this action", only);
    if (arguments->json && error->status == STATUS_OK)
        json_print(report);
    else
        json_decref(report);
}

// Sets `directions` to 0 without --halos.
static bool read_halos(const Arguments *arguments, const Device *device, int *directions,
                       Error *error) {
    const char *text = option_value(arguments, "halos");
    *directions = text ? text[0] - '0' : 0;
    if (text && (*directions < 1 || *directions > DIMENSIONS || text[1]))
        return error_set(error, STATUS_BAD_INPUT, "--halos takes 1, 2, 3 or 4, not '%s'", text);
    return !text || (device->is_gpu && device->ranks == 1) ||
           error_set(error, STATUS_BAD_INPUT, "--halos needs one process on a GPU");
}

static void execute(const Arguments *arguments, Error *error) {
    RunFile file;
    Device device;
    int halos;
    if (!load(arguments, &file, error) ||
        !device_choose(arguments->device, &file.device, &device, error) ||
        !read_halos(arguments, &device, &halos, error))
        return;
    Workload workload = bench_workload(&file);
    Backend *backend = device_open(&device, &workload, error);
    if (!backend)
        return;
    if (start_apply(backend, &file.run.start, 1, nullptr, error)) {
        if (file.run.start.kind == START_COLD)
            roughen(backend);
        if (halos > 0) {
            Backend *box = backend;
            backend = lone_rank_create(&device, box, halos, error);
            box->destroy(box);
        }
        if (!backend)
            return;
        run_all(arguments, backend, &file, error);
    }
    backend->destroy(backend);
}

const Command bench_command = {
    .name = "bench",
    .operands = "[RUN.yaml]",
    .summary = "Time the kernels and the solver on a run file's lattice, action and start",
    .max_operands = 1,
    .options = {{"only", "NAME,...",
                 "time only the benchmarks whose names begin with one of these"},
                {"halos", "N", "time the lattice as one rank's box, split along N directions"}},
    .execute = execute};
