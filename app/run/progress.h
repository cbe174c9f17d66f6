// Shows how a run is going: a bar on a terminal, and otherwise a line for each trajectory.
#pragma once

#include "config/settings.h"
#include "physics/chain.h"

// Starts zeroed, and counts one invocation.
typedef struct {
    int64_t trajectories;
    double seconds;
    int64_t trials, accepted; // since thermalisation ended, if it has
    double recent_seconds;    // of a trajectory with its share of the measurements
    double terms_shown_at;
} Progress;

void progress_show(Progress *progress, const RunSettings *run, int64_t trajectory,
                   const StepRecord *step, double seconds);

// Logs a plan as the `md` section of a run file, under a comment.
void log_plan(const char *comment, const MdSettings *plan);
