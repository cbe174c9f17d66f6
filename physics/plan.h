// How the molecular dynamics is done: the `md` section of a run file. It sets the cost of the
// ensemble; only action_tolerance and action_rational_error bear on its exactness.
//
// Flavours with the same Dirac operator form one ladder, whose rungs are their masses and each
// Hasenbusch mass above the lightest of them. Each rung gives one term, the determinant at its mass
// over that at the next rung (if any), to the power of a quarter of the flavours up to that rung.
// Terms are ordered by ladder, as their flavours first appear, and then by rising mass.
#pragma once

#include "physics/backend.h"
#include "physics/theory.h"

typedef enum {
    INTEGRATOR_LEAPFROG,
    INTEGRATOR_OMELYAN,
    INTEGRATOR_OMF4,
    INTEGRATOR_FORCE_GRADIENT,
    INTEGRATOR_COUNT,
} Integrator;

// As in run files, with nullptr at the end.
extern const char *const INTEGRATOR_NAMES[INTEGRATOR_COUNT + 1];

// The values of md.force_precision. Coarse is mixed with a coarse Dirac operator.
typedef enum { FORCE_MIXED, FORCE_FULL, FORCE_COARSE } ForcePrecision;

constexpr int MD_UNSET =
    -1; // in any member of MdSettings, a list's length included: left to the program
constexpr int MAX_INNER_LEVELS = 4;
constexpr int MAX_HASENBUSCH = 16;
constexpr int MAX_TERMS = 64;
constexpr int MAX_PSEUDOFERMIONS = 64; // of one term
constexpr int MAX_STEPS = 100000;

typedef struct {
    int integrator; // an Integrator; unset, that of the level outside
    int steps;      // in each drift of the level outside; unset, it is chosen
} Level;

// As the user gives it, any member may be MD_UNSET. A "plan" is the same with none unset; given
// back as settings, it reproduces itself. Members are named as the run file's keys.
typedef struct {
    double length;  // 0 or more [1]
    int integrator; // an Integrator, of level 0, the outermost
    int steps;      // of level 0; 1 to MAX_STEPS

    int level_count; // of inner levels, which are numbered from 1
    Level levels[MAX_INNER_LEVELS];

    int hasenbusch_count;
    double hasenbusch[MAX_HASENBUSCH]; // positive and rising

    // Each holds one value for all quark terms, or one for each; the latter fixes the terms, so
    // that `hasenbusch` is then empty if unset.
    int pseudofermions_count;
    int pseudofermions[MAX_TERMS]; // 1 to MAX_PSEUDOFERMIONS
    int term_levels_count;
    int term_levels[MAX_TERMS]; // 0 to level_count
    int gauge_level;            // 0 to level_count [level_count]

    // Each between 0 and 1.
    double force_tolerance;       // of a solve in the force; each pole's is scaled by its weight
    double action_tolerance;      // the error in dH that one pseudofermion's solves may leave
    double force_rational_error;  // relative error of the rational functions in the force
    double action_rational_error; // and in the heat bath and the action

    int force_precision;   // a ForcePrecision
    double force_filter;   // HISQ; 0 or more [5e-5]
    int max_iterations;    // of a solve, positive. If unset, it grows when a solve needs more
    double spectrum_bound; // on -D^2, positive. It grows when a solve finds more
} MdSettings;

// Everything unset.
MdSettings md_unset(void);

// Of the back end's operations in a force.
Precision plan_precision(const MdSettings *plan);

// Refuses, as bad input, settings that break the rules above or do not fit the theory. The message
// starts with the run file's key, as in "md.steps: ...".
bool md_check(const MdSettings *settings, const Theory *theory, Error *error);

// The plan with which a chain starts: `settings`, which passed md_check(), and safe estimates.
MdSettings md_estimate(const MdSettings *settings, const Theory *theory, const Lattice *lattice);

// The terms and levels of a plan in words and formulas, as lines of plain text.
void md_describe(const MdSettings *plan, const Theory *theory, FILE *out);
