#include "app/output.h"
#include "app/ranks/split.h"
#include "app/run/folder.h"
#include "app/run/provenance.h"
#include "app/run/run.h"
#include "app/start.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_RANKS = 1000000;

typedef struct {
    RunFile file;
    Checkpoint checkpoint; // of the run that this file would continue, if `resumes`
    bool resumes;
    MdSettings plan;
    Workload workload;
    Device device;
    int64_t bytes;
    bool for_gpu, fits;
} Findings;

// What is wrong with this machine or its files is only a warning: the run may be meant for another.
static void look_at_files(Findings *found) {
    RunFile file = found->file;
    const char *folder = found->file.run.output;
    Error problem = {};
    if (folder[0] && folder_has_checkpoint(folder)) {
        ChainSettings settings = run_chain_settings(&file);
        found->resumes = checkpoint_read(path_in(folder, CHECKPOINT_NAME).text, false,
                                         &found->checkpoint, &problem) &&
                         settings_reconcile(&found->checkpoint.file, &file, folder, &problem) &&
                         chain_first_plan(&settings, &found->checkpoint.chain, &file.lattice,
                                          &found->plan, &problem);
    } else if (start_check(&file.run.start, &file.lattice, &problem) && folder[0]) {
        folder_check_unused(folder, &problem);
    }
    if (problem.status)
        log_line("warning: %s", problem.message);
}

// A run for many GPUs can be checked without a launcher.
static bool count_ranks(Device *device, const char *option, Error *error) {
    char *end = "";
    int64_t ranks = option              ? strtoll(option, &end, 10)
                    : device->ranks > 1 ? device->ranks
                                        : grid_ranks(device->wanted_grid);
    device->ranks = (int)ranks;
    return (!*end && ranks >= 1 && ranks <= MOST_RANKS) ||
           error_set(error, STATUS_BAD_INPUT, "%s: there can be 1 to %d ranks",
                     option ? "--ranks" : "device.grid", MOST_RANKS);
}

static bool look_at_device(Findings *found, const Arguments *arguments, Error *error) {
    const char *choice = arguments->device;
    if (!device_choose(choice, &found->file.device, &found->device, error))
        return false;
    // On a login node without a GPU, the figure that matters is still the GPU's.
    found->for_gpu = strcmp(choice, "cpu") != 0;
    if (found->for_gpu && (!count_ranks(&found->device, option_value(arguments, "ranks"), error) ||
                           !device_split(&found->device, &found->workload, error)))
        return false;
    found->bytes = device_bytes_needed(&(Device){.is_gpu = found->for_gpu}, &found->workload);
    Error problem = {};
    found->fits = device_fits(&found->device, &found->workload, &problem);
    if (!found->fits)
        log_line("warning: %s", problem.message);
    return true;
}

static void describe_action(const Findings *found, FILE *out) {
    theory_describe(&found->file.theory, out);
}

static void describe_dynamics(const Findings *found, FILE *out) {
    md_describe(&found->plan, &found->file.theory, out);
}

static void describe_precision(const Findings *found, FILE *out) {
    const MdSettings *plan = &found->plan;
    fputs("Precision routes:\n", out);
    GpuRoute unknown = {ARITHMETIC_FP64, .reason = "or double-float: that depends on the GPU"};
    if (found->for_gpu)
        gpu_describe_routes(&found->workload,
                            found->device.is_gpu ? &found->device.route : &unknown, out);
    else
        fputs("  everything: fp64, the CPU reference's only format\n", out);
    if (found->file.theory.flavour_count)
        fprintf(out,
                "  tolerances of the force: solves %.2g, rational functions %.2g\n"
                "  tolerances of the heat bath and the action: solves %.2g, rational functions "
                "%.2g\n",
                plan->force_tolerance, plan->force_rational_error, plan->action_tolerance,
                plan->action_rational_error);
}

static json_t *described(void (*describe)(const Findings *, FILE *), const Findings *found) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return json_null();
    describe(found, stream);
    fclose(stream);
    json_t *string = json_text(text);
    free(text);
    return string;
}

static void print_json(const Findings *found) {
    json_t *report = json_pack(
        "{so sI sb so so so so}", "settings", run_file_json(&found->file), "device_bytes",
        (json_int_t)found->bytes, "fits", found->fits, "action", described(describe_action, found),
        "dynamics", described(describe_dynamics, found), "precision",
        described(describe_precision, found), "resumes_at",
        found->resumes ? json_integer(found->checkpoint.trajectory) : json_null());
    json_object_set_new(report, "ranks", json_integer(found->device.ranks));
    json_object_update_new(report, md_json(&found->plan));
    json_print(report);
}

static void print_yaml(const char *comment, json_t *tree) {
    char *yaml = settings_yaml(tree);
    printf("# %s\n%s\n", comment, yaml);
    free(yaml);
    json_decref(tree);
}

static void print_text(const Findings *found) {
    const RunFile *file = &found->file;
    print_yaml("The resolved settings.", run_file_json(file));
    describe_action(found, stdout);
    putchar('\n');
    print_yaml("The md settings of the next trajectory. To pin them, copy this into a run file.",
               md_json(&found->plan));
    describe_dynamics(found, stdout);
    describe_precision(found, stdout);
    bool split = found->device.ranks > 1;
    if (split)
        printf("\nThe lattice is split over %s.",
               grid_phrase(&file->lattice, found->workload.grid).text);
    printf("\nMemory needed on %s: %s (%" PRId64 " bytes)\n",
           split            ? "each GPU"
           : found->for_gpu ? "a GPU"
                            : "the CPU",
           bytes_phrase(found->bytes).text, found->bytes);
    int64_t field = lattice_volume(&file->lattice) * DIMENSIONS * (int64_t)sizeof(Matrix);
    printf("A checkpoint takes %s%s.\n", bytes_phrase(field).text,
           split ? " on disk" : ", on disk and in host memory");
    if (found->resumes)
        printf("`run` would continue after trajectory %" PRId64 ".\n",
               found->checkpoint.trajectory);
    else if (!file->run.output[0])
        puts("Without a `run` section, this file serves `measure`, `compare` and `bench`.");
}

static void execute(const Arguments *arguments, Error *error) {
    Findings found = {};
    const RunFile *file = &found.file;
    if (!run_file_load(arguments->operands[0], arguments->overrides, RUN_COMPLETE_IF_PRESENT,
                       &found.file, error))
        return;
    found.plan = md_estimate(&file->md, &file->theory, &file->lattice);
    look_at_files(&found);
    found.workload = run_workload(file, found.resumes ? &found.checkpoint.chain : nullptr);
    if (look_at_device(&found, arguments, error))
        (arguments->json ? print_json : print_text)(&found);
    checkpoint_free(&found.checkpoint);
}

const Command check_command = {
    .name = "check",
    .operands = "RUN.yaml",
    .summary = "Validate a run file; show its settings, its action and the memory needed",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{"ranks", "N", "show the split and the memory for this many GPUs"}},
    .execute = execute,
};
