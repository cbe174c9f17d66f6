#include "app/output.h"
#include "app/run/folder.h"
#include "app/run/run.h"
#include "app/run/stop.h"
#include "physics/interrupt.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// Cautious guesses at the next trajectory, for the wall time.
typedef struct {
    double step_seconds, measure_seconds;
} Pace;

static int64_t last_trajectory(const Run *run) {
    return (int64_t)run->state.file.run.start_trajectory + run->state.file.run.trajectories;
}

static int64_t last_tuned(const Run *run) {
    return run_chain_settings(&run->state.file).tune_until;
}

// --- Saving. ---

bool run_save(Run *run, bool keep, Error *error) {
    // Whatever fails, it is not tried again: the last checkpoint stands.
    run->unsaved = false;
    if (!saver_wait(run->saver, error) || !history_flush(&run->history, error) ||
        (run->history.writer && !observables_sync(run->history.writer, error)))
        return false;
    results_free(&run->state.chain);
    chain_save(run->chain, &run->state.chain);
    run->saved_at = seconds_now();
    return saver_start(run->saver, run->backend, &run->state, keep, error);
}

static bool field_is_kept(const Run *run) {
    const RunSettings *settings = &run->state.file.run;
    int64_t trajectory = run->state.trajectory;
    return settings->save_every && trajectory % settings->save_every == 0 &&
           trajectory - settings->start_trajectory > settings->thermalisation;
}

static bool checkpoint_is_due(const Run *run) {
    const RunSettings *settings = &run->state.file.run;
    if (settings->checkpoint_every)
        return run->state.trajectory % settings->checkpoint_every == 0;
    return seconds_now() - run->saved_at >= settings->checkpoint_interval;
}

static bool store(Run *run, Error *error) {
    if (!folder_is_held(run->folder, run->lock, error))
        return false;
    if (field_is_kept(run) || checkpoint_is_due(run))
        return run_save(run, field_is_kept(run), error);
    if (saver_busy(run->saver) ||
        (saver_wait(run->saver, error) && history_flush(&run->history, error)))
        return true;
    run->unsaved = false; // a checkpoint must never be ahead of the history
    return false;
}

// --- Trajectories. ---

static bool measurement_is_due(const Run *run, int64_t trajectory) {
    MeasureSettings due = measure_due(run->state.file.measure, trajectory);
    return due.condensate.every || due.number_density.every || due.mesons.every || due.flow.every ||
           due.wilson_loops.every;
}

// Gives the last trajectory its row. If its measurements fail, the row goes without them, and a
// resumed run makes them up.
static bool measure_last(Run *run, Pace *pace, Error *error) {
    Checkpoint *state = &run->state;
    Row *row = history_add(&run->history, state->trajectory, &state->unmeasured);
    run->unsaved = true;
    if (measurement_is_due(run, state->trajectory)) {
        MeasureSettings due = measure_due(state->file.measure, state->trajectory);
        Results results = {};
        double began = seconds_now();
        if (!measure(run->backend, &state->file.theory, &due, state->key, state->trajectory,
                     &results, error)) {
            results_free(&results);
            return false;
        }
        double seconds = seconds_now() - began;
        pace->measure_seconds = fmax(pace->measure_seconds, seconds);
        row_set_measurements(row, &results, &due, seconds);
    }
    results_free(&state->unmeasured);
    return true;
}

static void report_plan(const Run *run, const MdSettings *before, const StepRecord *step) {
    const MdSettings *plan = chain_plan(run->chain);
    bool new_terms = plan->hasenbusch_count != before->hasenbusch_count ||
                     plan->integrator != before->integrator;
    if (run->state.trajectory == last_tuned(run)) {
        folder_event(run->folder, run->state.trajectory, "tuning has ended");
        log_plan("The tuned settings, now frozen. To pin them, copy this into a run file.", plan);
    } else if (step->plan_changed && new_terms) {
        log_status("%s", "");
        md_describe(plan, &run->state.file.theory, stderr);
    }
}

static bool advance(Run *run, Pace *pace, Error *error) {
    Checkpoint *state = &run->state;
    MdSettings plan = *chain_plan(run->chain);
    StepRecord step;
    double began = seconds_now();
    run->in_hand = state->trajectory + 1;
    if (!chain_step(run->chain, run->in_hand, &step, error))
        return false;
    double seconds = seconds_now() - began;
    pace->step_seconds = fmax(seconds, 0.9 * pace->step_seconds);
    state->trajectory++;
    columns_of_step(&state->unmeasured, &step, state->trajectory <= last_tuned(run), seconds);
    bool measured = measure_last(run, pace, error);
    progress_show(&run->progress, &state->file.run, state->trajectory, &step,
                  seconds_now() - began);
    report_plan(run, &plan, &step);
    return measured && store(run, error);
}

// The first trajectory is always made, so that a chain of jobs cannot go round without progress.
static bool walltime_is_near(const Run *run, const Pace *pace) {
    double walltime = run->state.file.run.walltime;
    if (walltime == 0 || run->progress.trajectories == 0)
        return false;
    // A save in progress, the last one, and the way out.
    double reserve = 2.5 * saver_seconds(run->saver) + fmin(0.2 + 0.02 * walltime, 60);
    double left = run->began + walltime - reserve - seconds_now();
    double next = pace->step_seconds +
                  (measurement_is_due(run, run->state.trajectory + 1) ? pace->measure_seconds : 0);
    if (left < 1.25 * next)
        return true;
    stop_at_walltime(left); // should the guess be wrong
    return false;
}

static void make_trajectories(Run *run, Error *error) {
    Pace pace = {};
    bool going = !run->state.unmeasured.count || measure_last(run, &pace, error);
    while (going && run->state.trajectory < last_trajectory(run)) {
        run->stopped = stop_reason(run->folder);
        if (!run->stopped && walltime_is_near(run, &pace))
            run->stopped = "walltime";
        going = run->stopped ? error_set(error, STATUS_STOPPED, "asked to stop")
                             : advance(run, &pace, error);
    }
}

// --- The whole invocation. ---

static void introduce(const Run *run) {
    const RunFile *file = &run->state.file;
    log_line("Lattice: %s", lattice_name(&file->lattice).text);
    theory_describe(&file->theory, stderr);
    md_describe(chain_plan(run->chain), &file->theory, stderr);
    if (run->state.trajectory >= last_tuned(run))
        log_plan("The settings in force. To pin them, copy this into a run file.",
                 chain_plan(run->chain));
}

static void summarise(const Run *run, bool json) {
    const Progress *progress = &run->progress;
    double acceptance = (double)progress->accepted / (double)progress->trials;
    double each = progress->seconds / (double)progress->trajectories;
    int64_t bytes = device_bytes_used(&run->device, run->backend);
    if (progress->trajectories)
        log_line("Made %" PRId64 " trajectories in %s, %s each; acceptance %.0f%% over the last "
                 "%" PRId64 ".",
                 progress->trajectories, duration_phrase(progress->seconds).text,
                 duration_phrase(each).text, 100 * acceptance, progress->trials);
    if (run->device.is_gpu)
        log_line("Device memory used%s: %s (%" PRId64 " bytes).",
                 run->device.ranks > 1 ? " by each rank" : "", bytes_phrase(bytes).text, bytes);
    if (!json)
        return;
    json_t *summary = json_pack(
        "{so sI sI ss? so so so so}", "output", json_text(run->folder), "trajectory",
        (json_int_t)run->state.trajectory, "trajectories_made", (json_int_t)progress->trajectories,
        "stopped", run->stopped, "acceptance", json_number(acceptance), "seconds_per_trajectory",
        json_number(each), "device", json_text(run->device.name), "device_bytes",
        run->device.is_gpu ? json_integer(bytes) : json_null());
    json_object_set_new(summary, "ranks", json_integer(run->device.ranks));
    json_object_update_new(summary, md_json(chain_plan(run->chain)));
    json_print(summary);
}

// Saves what can be saved after the loop has ended with `ending`, and says how things stand.
static void conclude(Run *run, const Error *ending, bool json, Error *error) {
    if (!folder_is_held(run->folder, run->lock, error))
        return;
    Error fault = {};
    if (run->unsaved && run->backend->error.status == STATUS_OK)
        run_save(run, field_is_kept(run), &fault);
    saver_wait(run->saver, &fault);
    history_close(&run->history, &fault);

    int64_t trajectory = run->state.trajectory;
    bool failed = ending->status != STATUS_OK && ending->status != STATUS_STOPPED;
    if (failed || fault.status) {
        const Error *cause = failed ? ending : &fault;
        error_set(error, cause->status,
                  "%s\nThe last checkpoint in %s is good, and `quarkiln resume` "
                  "continues from it",
                  cause->message, run->folder);
        folder_event(run->folder, trajectory, "failed: %s", cause->message);
        return;
    }
    if (ending->status == STATUS_STOPPED) {
        run->stopped = run->stopped ? run->stopped : stop_reason(run->folder);
        folder_event(run->folder, trajectory, "stopped (%s)", run->stopped);
        error_set(error, STATUS_STOPPED,
                  "stopped (%s) with a checkpoint at trajectory %" PRId64
                  "; repeat the command to continue",
                  run->stopped, trajectory);
    } else {
        folder_event(run->folder, trajectory, "complete; raise run.trajectories to extend the run");
    }
    summarise(run, json);
}

static void release(Run *run) {
    saver_free(run->saver);
    history_abandon(&run->history);
    chain_free(run->chain);
    if (run->backend)
        run->backend->destroy(run->backend);
    checkpoint_free(&run->state);
    if (run->lock >= 0)
        close(run->lock);
    free(run);
}

void run_execute(const char *folder, const RunFile *file, const Arguments *arguments,
                 Error *error) {
    stop_on_signals();
    Run *run = allocate(1, sizeof *run);
    run->folder = folder;
    run->began = seconds_now();
    run->lock = -1;
    Error ending = {};
    if (run_begin(run, file, arguments, &ending)) {
        introduce(run);
        make_trajectories(run, &ending);
        conclude(run, &ending, arguments->json, error);
    } else if (interrupted()) { // which also fails the self-test's solves
        error_set(error, STATUS_STOPPED, "stopped during start-up; repeat the command to continue");
    } else {
        *error = ending;
    }
    release(run);
}
