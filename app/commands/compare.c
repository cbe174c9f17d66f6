// `compare`: a GPU against the CPU reference, or two finished runs against each other.
#include "validation/compare.h"
#include "app/analysis/compare_runs.h"
#include "app/command.h"
#include "app/device.h"
#include "app/output.h"
#include "app/start.h"
#include "config/run_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Sites times steps that the reference integrates by default, which keeps it to about a minute.
static const double TRAJECTORY_BUDGET = 0x1p17;

// Enough to take a stored field off any symmetry, and little enough to keep its low modes.
static const double SLIGHT_ROUGHNESS = 0.02;

static void print_row(const Check *check) {
    printf("%-60s %10.2e %10.2e  %s\n", check->name, check->difference, check->limit,
           check_passed(check) ? "ok" : "FAILED");
    fflush(stdout);
}

static void print_json(const Twins *twins, const MdSettings *plan, int steps) {
    json_t *checks = json_array();
    for (int i = 0; i < twins->count; i++) {
        const Check *check = &twins->checks[i];
        json_array_append_new(checks,
                              json_pack("{sososfsb}", "name", json_text(check->name), "difference",
                                        json_number(check->difference), "limit", check->limit,
                                        "passed", check_passed(check)));
    }
    json_print(json_pack("{sbsosisiso}", "passed", !twins_failure(twins), "device",
                         json_text(twins->device->name), "steps", steps, "planned_steps",
                         plan->steps, "checks", checks));
}

static void conclude(const Twins *twins, bool json, Error *error) {
    int failures = 0;
    for (int i = 0; i < twins->count; i++)
        failures += !check_passed(&twins->checks[i]);
    if (failures)
        error_set(error, STATUS_NUMERICS, "%d of %d checks failed on %s; the first is '%s'",
                  failures, twins->count, twins->device->name, twins_failure(twins)->name);
    else if (!json)
        printf("All %d checks passed.\n", twins->count);
}

static void compare_twins(Twins *twins, const RunFile *file, const MdSettings *plan,
                          const Arguments *arguments, Error *error) {
    bool from_start = option_value(arguments, "start");
    if (from_start && !start_apply(twins->reference, &file->run.start, twins->key, nullptr, error))
        return;
    double affordable = fmax(2, TRAJECTORY_BUDGET / (double)lattice_volume(&file->lattice));
    int steps = option_value(arguments, "whole") ? plan->steps : (int)fmin(plan->steps, affordable);
    log_line("Comparing %s with the CPU reference.", twins->device->name);
    if (steps < plan->steps)
        log_line("Trajectories are cut to %d of their %d steps; --whole runs them all.", steps,
                 plan->steps);
    if (!arguments->json) {
        printf("%-60s %10s %10s\n", "Check", "Difference", "Limit");
        twins->notify = print_row;
    }
    twins_roughen(twins, from_start ? SLIGHT_ROUGHNESS : USUAL_ROUGHNESS);
    Error trouble = {};
    if (!compare_all(twins, &file->theory, plan, steps, &trouble)) {
        if (trouble.status != STATUS_NUMERICS) {
            *error = trouble;
            return;
        }
        log_line("%s", trouble.message);
        twins_check(twins, 1, 0, "comparisons cut short by a numerical failure");
    }
    if (arguments->json)
        print_json(twins, plan, steps);
    conclude(twins, arguments->json, error);
}

static void compare_devices(const RunFile *file, const Arguments *arguments, Error *error) {
    if (strcmp(arguments->device, "cpu") == 0) {
        error_set(error, STATUS_BAD_INPUT,
                  "compare holds a GPU against the CPU reference: use --device gpu or a number");
        return;
    }
    // Unit links hide faults, and on random ones the integration is too unstable to follow.
    StartKind start = file->run.start.kind;
    if (option_value(arguments, "start") && (start == START_COLD || start == START_HOT)) {
        error_set(error, STATUS_BAD_INPUT, "--start needs a gauge file in run.start");
        return;
    }
    // Without a hardware GPU, `auto` would compare the reference with itself.
    const char *choice = strcmp(arguments->device, "auto") == 0 ? "gpu" : arguments->device;
    MdSettings plan = md_estimate(&file->md, &file->theory, &file->lattice);
    Workload workload = compare_workload(&file->theory, &plan, &file->lattice);
    Device gpu, cpu = device_reference();
    if (!device_choose(choice, &file->device, &gpu, error) || !device_fits(&cpu, &workload, error))
        return;
    Twins twins = {.key = file->run.seed.value, .device = device_open(&gpu, &workload, error)};
    if (!twins.device)
        return;
    twins.reference = device_open(&cpu, &workload, error);
    if (twins.reference) {
        compare_twins(&twins, file, &plan, arguments, error);
        twins.reference->destroy(twins.reference);
    }
    twins.device->destroy(twins.device);
    free(twins.checks);
}

static void execute(const Arguments *arguments, Error *error) {
    const char *path = arguments->operands[0];
    struct stat status;
    RunFile file;
    if (arguments->operand_count == 2)
        compare_runs(path, arguments->operands[1], arguments->json, error);
    else if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        error_set(error, STATUS_BAD_INPUT,
                  "%s is a folder: give one run file, or the output folders of two runs", path);
    else if (run_file_load(path, arguments->overrides, RUN_OPTIONAL, &file, error))
        compare_devices(&file, arguments, error);
}

const Command compare_command = {
    .name = "compare",
    .operands = "RUN.yaml | DIR DIR",
    .summary = "Compare a GPU with the CPU reference, or two runs with each other",
    .min_operands = 1,
    .max_operands = 2,
    .options = {{"start", nullptr, "use the gauge file of run.start, not a made-up rough one"},
                {"whole", nullptr, "follow whole trajectories also on large lattices"}},
    .execute = execute,
};
