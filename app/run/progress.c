#include "app/run/progress.h"

#include "app/output.h"
#include "config/run_file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

constexpr int BAR_WIDTH = 10;
constexpr int SECONDS_BETWEEN_TERMS = 60;

static void show_terms(Progress *progress, const StepRecord *step) {
    double now = seconds_now();
    if (isnan(step->terms[0].force) ||
        (progress->terms_shown_at > 0 && now - progress->terms_shown_at < SECONDS_BETWEEN_TERMS))
        return;
    progress->terms_shown_at = now;
    log_line("  %-10s %10s %7s %17s %18s %10s", "term", "rms force", "kicks", "force iterations",
             "action iterations", "seconds");
    for (const TermRecord *term = step->terms; term < step->terms + step->term_count; term++)
        log_line("  %-10s %10.4g %7" PRId64 " %17" PRId64 " %18" PRId64 " %10.3g", term->name,
                 term->force, term->work.kicks, term->work.force_iterations,
                 term->work.action_iterations, term->work.seconds);
}

void progress_show(Progress *progress, const RunSettings *run, int64_t trajectory,
                   const StepRecord *step, double seconds) {
    int64_t done = trajectory - run->start_trajectory;
    int64_t last = run->start_trajectory + (int64_t)run->trajectories;
    if (done == run->thermalisation + 1)
        progress->trials = progress->accepted = 0;
    progress->trials++;
    progress->accepted += step->accepted;
    progress->trajectories++;
    progress->seconds += seconds;
    progress->recent_seconds +=
        (seconds - progress->recent_seconds) / fmin((double)progress->trajectories, 30);

    double acceptance = 100 * (double)progress->accepted / (double)progress->trials;
    double plaquette = mean_plaquette(step->loops);
    Phrase left = duration_phrase(progress->recent_seconds * (double)(last - trajectory));
    if (log_is_terminal()) {
        char bar[BAR_WIDTH + 1] = "";
        for (int i = 0; i < BAR_WIDTH; i++)
            bar[i] = (i + 1) * (int64_t)run->trajectories <= done * BAR_WIDTH ? '#' : '-';
        log_status("[%s] %" PRId64 "/%" PRId64 " acc %.0f%% dH %+.3f plaq %.6f, %s left", bar,
                   trajectory, last, acceptance, step->delta_h, plaquette, left.text);
    } else {
        log_line("trajectory %" PRId64 "/%" PRId64 "  %s  dH %+-10.4g plaquette %.8f  acceptance "
                 "%3.0f%%  %s, %s left%s",
                 trajectory, last, step->accepted ? "accepted" : "rejected", step->delta_h,
                 plaquette, acceptance, duration_phrase(seconds).text, left.text,
                 done <= run->thermalisation ? "  (thermalising)" : "");
    }
    show_terms(progress, step);
}

void log_plan(const char *comment, const MdSettings *plan) {
    json_t *md = md_json(plan);
    char *yaml = settings_yaml(md);
    log_line("# %s\n%s", comment, yaml);
    free(yaml);
    json_decref(md);
}
