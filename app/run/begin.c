#include "app/output.h"
#include "app/ranks/split.h"
#include "app/ranks/team.h"
#include "app/run/folder.h"
#include "app/run/provenance.h"
#include "app/run/run.h"
#include "app/start.h"
#include "physics/interrupt.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

ChainSettings run_chain_settings(const RunFile *file) {
    const RunSettings *run = &file->run;
    int tuned = run->retune_until > run->thermalisation ? run->retune_until : run->thermalisation;
    return (ChainSettings){.theory = file->theory,
                           .md = file->md,
                           .tune_until = (int64_t)run->start_trajectory + tuned};
}

Workload run_workload(const RunFile *file, const Results *chain) {
    ChainSettings settings = run_chain_settings(file);
    Workload workload = chain_workload(&settings, chain, &file->lattice);
    measure_workload(&file->measure, &file->theory, &workload);
    return workload;
}

static const Results *saved_chain(const Run *run) {
    return run->state.chain.count ? &run->state.chain : nullptr;
}

static bool open_device(Run *run, const RunFile *file, const char *choice, Error *error) {
    Workload workload = run_workload(file, saved_chain(run));
    return device_choose(choice, &file->device, &run->device, error) &&
           device_fits(&run->device, &workload, error) &&
           (run->saver = saver_create(run->folder, &file->lattice, run->device.ranks > 1, error)) &&
           device_self_test(&run->device, &file->theory, error) &&
           (run->backend = device_open(&run->device, &workload, error));
}

static void take_note(void *context, const char *message) {
    const Run *run = context;
    folder_event(run->folder, run->in_hand, "%s", message);
}

// The last step before anything in the folder changes.
static bool create_chain(Run *run, const RunFile *file, Error *error) {
    ChainSettings settings = run_chain_settings(file);
    settings.key = run->state.key;
    settings.note = take_note;
    settings.context = run;
    run->chain = chain_create(run->backend, &settings, saved_chain(run), error);
    return run->chain && (!interrupted() || error_set(error, STATUS_STOPPED, "interrupted"));
}

// --- A new run. ---

static bool draw_seed(Seed *seed, Error *error) {
    if (getrandom(&seed->value, sizeof seed->value, 0) != sizeof seed->value)
        return error_set(error, STATUS_FAULT, "cannot draw a seed (%s); set run.seed",
                         strerror(errno));
    seed->value >>= 1; // so that JSON readers take it as an integer
    return seed->given = true;
}

static uint64_t key_for(const RunFile *file, uint64_t start_checksum) {
    return chain_key(file->run.seed.value, file->run.stream, &file->theory, &file->lattice,
                     start_checksum);
}

static bool start_anew(Run *run, const RunFile *wanted, const char *device, Error *error) {
    Checkpoint *state = &run->state;
    RunFile *file = &state->file;
    *file = *wanted;
    const Start *start = &file->run.start;
    uint64_t checksum;
    if (!folder_check_unused(run->folder, error) || !start_check(start, &file->lattice, error) ||
        (!file->run.seed.given && !draw_seed(&file->run.seed, error)) ||
        !open_device(run, file, device, error) ||
        !start_apply(run->backend, start, key_for(file, START_HOT), &checksum, error))
        return false;
    state->key = key_for(file, checksum ? checksum : start->kind);
    state->trajectory = file->run.start_trajectory;
    state->provenance = provenance_new(&run->device, checksum);

    if (!create_chain(run, file, error) || !folder_create(run->folder, error))
        return false;
    run->lock = folder_lock(run->folder, error);
    if (run->lock < 0 || !folder_check_unused(run->folder, error))
        return false;
    folder_event(run->folder, state->trajectory, "started in %s on %s, with seed %" PRIu64,
                 run->folder, run->device.name, file->run.seed.value);
    // Before the history, so that a kill never leaves one without a checkpoint.
    return run_save(run, false, error) && saver_wait(run->saver, error);
}

// --- A run that goes on. ---

// Sets `damage` if the newest checkpoint is not the one in `path`.
static bool find_checkpoint(Run *run, Path *path, Error *damage, Error *error) {
    *path = path_in(run->folder, CHECKPOINT_NAME);
    if (checkpoint_read(path->text, true, &run->state, damage))
        return true;
    if (damage->status != STATUS_BAD_INPUT) // the machine has a fault, and the file may have none
        return error_forward(error, damage);
    *path = path_in(run->folder, PREVIOUS_CHECKPOINT_NAME);
    Error older = {};
    return checkpoint_read(path->text, true, &run->state, &older) ||
           error_set(error, STATUS_BAD_INPUT,
                     "%s\n%s\nNeither checkpoint can be used, and both are left as they are. Copy "
                     "this run's latest .h5 file from configs/ to " CHECKPOINT_NAME
                     ", if it has one",
                     damage->message, older.message);
}

static bool wanted_settings(const Run *run, const RunFile *file, const Arguments *arguments,
                            RunFile *wanted, Error *error) {
    const RunFile *stored = &run->state.file;
    if (file) {
        *wanted = *file;
    } else {
        *wanted = *stored;
        if (grid_ranks(stored->device.grid) != team_size()) // it was chosen for another count
            wanted->device.grid = (Grid){};
        json_t *settings = run_file_json(wanted);
        char *yaml = settings_yaml(settings);
        bool parsed = run_file_parse("the stored settings", yaml, strlen(yaml),
                                     arguments->overrides, RUN_REQUIRED, wanted, error);
        free(yaml);
        json_decref(settings);
        if (!parsed)
            return false;
        if (strcmp(wanted->run.output, stored->run.output) != 0)
            return error_set(error, STATUS_BAD_INPUT,
                             "run.output: `resume` works in the folder that it is given; move or "
                             "copy that instead");
    }
    return settings_reconcile(stored, wanted, run->folder, error);
}

static bool set_damaged_aside(const Run *run, const Error *damage, Error *error) {
    Path newest = path_in(run->folder, CHECKPOINT_NAME), kept;
    bool there = path_exists(newest.text);
    if (there && !set_aside(newest.text, "damaged", &kept, error))
        return false;
    folder_event(run->folder, run->state.trajectory,
                 "warning: using the previous checkpoint, since the newest is %s%s (%s)",
                 there ? "damaged, and kept as " : "missing", there ? kept.text : "",
                 damage->message);
    return true;
}

static bool go_on(Run *run, const RunFile *file, const Arguments *arguments, Error *error) {
    Checkpoint *state = &run->state;
    Path path;
    Error damage = {};
    RunFile wanted;
    run->lock = folder_lock(run->folder, error);
    if (run->lock < 0 || !find_checkpoint(run, &path, &damage, error) ||
        !wanted_settings(run, file, arguments, &wanted, error) ||
        !open_device(run, &wanted, arguments->device, error) ||
        !gauge_load(path.text, run->backend, false, nullptr, error) ||
        !create_chain(run, &wanted, error) ||
        (damage.status && !set_damaged_aside(run, &damage, error)))
        return false;
    folder_event(run->folder, state->trajectory, "resumed in %s on %s", run->folder,
                 run->device.name);
    int changes = provenance_update(state->provenance, &state->file, &wanted, &run->device,
                                    run->folder, state->trajectory);
    state->file = wanted;
    run->unsaved = changes > 0 || damage.status;
    return true;
}

// --- Either. ---

static bool open_history(Run *run, Error *error) {
    const Checkpoint *state = &run->state;
    json_t *settings = run_file_json(&state->file);
    char *text = json_dumps(settings, 0);
    RunLabel label = {.key = state->key,
                      .thermalisation = (int64_t)state->file.run.start_trajectory +
                                        state->file.run.thermalisation,
                      .settings = text};
    // A row without its measurements is written again.
    run->history.writer = observables_open(
        run->folder, label, state->trajectory - (state->unmeasured.count > 0), error);
    free(text);
    json_decref(settings);
    return run->history.writer;
}

bool run_begin(Run *run, const RunFile *file, const Arguments *arguments, Error *error) {
    bool begun;
    if (folder_has_checkpoint(run->folder))
        begun = go_on(run, file, arguments, error);
    else if (file)
        begun = start_anew(run, file, arguments->device, error);
    else
        begun = error_set(error, STATUS_BAD_INPUT,
                          "there is no %s; give `resume` a run's output folder, or start the run "
                          "with `quarkiln run RUN.yaml`",
                          path_in(run->folder, CHECKPOINT_NAME).text);
    run->saved_at = seconds_now();
    // Changes are saved at once, so that they outlast a kill.
    return begun && open_history(run, error) && (!run->unsaved || run_save(run, false, error));
}
