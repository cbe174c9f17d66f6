// Finds the plan with the cheapest accepted trajectory under a model, keeping what the user set.
#pragma once

#include "physics/forecast.h"

// The true variance of dH over the model's, in each of its parts.
typedef struct {
    double smooth, spikes;
} Scales;

// Those to assume until dH has been seen.
extern const Scales SAFE_SCALES;

typedef struct {
    const Model *model;
    const MdSettings *settings; // as the user gave them
    Scales scales;
} Planner;

// A whole plan. If the user set the steps, the rest does not depend on their number, but for the
// force's accuracy, which follows dH down.
MdSettings planner_search(const Planner *planner);

// The best number of outer steps for a plan, whatever the user set.
int planner_steps(const Planner *planner, const MdSettings *plan);

// Sets the inner levels' steps anew, where the user left them open and it saves work.
void planner_inner_steps(const Planner *planner, MdSettings *plan);

// The work for an accepted trajectory with those steps.
double planner_cost(const Planner *planner, const MdSettings *plan);

// How far the force's own error may move dH.
double planner_force_budget(const Planner *planner, const MdSettings *plan);

// The most pseudofermions in all that any plan found will have.
int planner_most_pseudofermions(const MdSettings *settings, const Theory *theory);

// Gives `plan` the terms, the levels and the steps of `from`.
void plan_copy_layout(MdSettings *plan, const MdSettings *from);

// Rounded down to 1, 2 or 5 times a power of ten, as it would be written in a run file.
double round_number(double value);
