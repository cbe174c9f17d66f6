// Symmetric splitting schemes as data, and their nesting flattened into a list of stages.
#pragma once

#include "physics/plan.h"

constexpr int MAX_LEVELS = MAX_INNER_LEVELS + 1;
constexpr int MAX_SCHEME_DRIFTS = 5;

// A step of size h is kick[0] h, drift[0] h, kick[1] h, ..., kick[drifts] h.
typedef struct {
    int order, drifts;
    double kick[MAX_SCHEME_DRIFTS + 1], drift[MAX_SCHEME_DRIFTS];
    // If not 0, the middle kick takes its force F at links displaced by -gradient h^2 F.
    double gradient;
} Scheme;

extern const Scheme SCHEMES[INTEGRATOR_COUNT];

// Level 0 is the plan's own integrator and steps.
Level plan_level(const MdSettings *plan, int level);

// All the kicks at one time, which commute, and the drift that follows them.
typedef struct {
    double kick[MAX_LEVELS]; // the step of each level's terms; 0 if they rest
    struct {
        int level;
        double kick;         // 0 if there is none
        double displacement; // by -displacement F
    } displaced;
    double drift; // 0 in the last stage
} Stage;

// One step of level 0, for free(). The list is a palindrome bit for bit.
Stage *integrator_stages(const MdSettings *plan, int *count);

// How many stages that is, at most: unset members of `settings` count as their defaults.
double integrator_stage_count(const MdSettings *settings);
