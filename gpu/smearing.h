// How the gauge field becomes the quarks' links, and the chain rule back. A smearing is one file
// that fills in a SmearingSteps.
#pragma once

#include "gpu/engine.h"

// The fields on the way, as matrices: level 0 is the gauge field.
typedef struct {
    Smearing smearing;
    Precision precision;
    bool for_force; // otherwise only the last level is kept
    Field *levels;
    int level_count;
} Tape;

// An action's derivatives G, with dS = Re tr G^dag dX, by the links that D is made of.
typedef struct {
    Field one_hop;
    Field three_hop;  // by the plain product of three links of the last level
    Field last_level; // where that enters D directly; zeroed if it does not
} Derivatives;

typedef struct {
    bool naik; // whether there are three-hop links
    int (*level_count)(const Smearing *);
    int reach; // of the paths, and so the depth of the halos that are filled
    // Makes the next level from level `from`, with its halo if paths run on it.
    Field (*advance)(Gpu *, const Tape *, int from);
    // Fills in the one-hop and three-hop links for links->dirac, with their halos.
    void (*build)(Gpu *, const Tape *, QuarkLinks *links);
    // Returns the derivative by the gauge field. Frees `derivatives`, and may free levels.
    Field (*pull_back)(Gpu *, Tape *, Derivatives derivatives);
    // Its peak in matrices a site: making the links, or a force apart from the solver.
    int (*peak_matrices)(const Smearing *, bool for_force);
} SmearingSteps;

extern const SmearingSteps stout_steps, hisq_steps;

// nullptr for no smearing.
const SmearingSteps *smearing_steps(const Smearing *smearing);

Tape tape_record(Gpu *gpu, const Smearing *smearing, Precision precision, bool for_force);
// Level 0 is cheap to make again, so it is not kept while the solver needs the room.
Field tape_level(Gpu *gpu, Tape *tape, int level);
void tape_free(Gpu *gpu, Tape *tape);

Address take_matrices(Gpu *gpu, const Tape *tape); // for one direction
Field take_matrix_field(Gpu *gpu, const Tape *tape);
void fill_matrices_halo(Gpu *gpu, const Tape *tape, Field matrices, int depth);

void add_local(StapleSum *sum, double weight, Address matrices);
// Both staples that step along `direction`, cross by `middle` and come back.
void add_staples(StapleSum *sum, int direction, Address middle);
void run_staples(Gpu *gpu, const Tape *tape, const StapleArgs *args, int sum_count, int margin);

void add_pair(SideSum *sum, double weight, Address left, Address right);
void run_sides(Gpu *gpu, const Tape *tape, const SideArgs *args);

// The k-th of the three directions other than mu.
static inline int other_direction(int mu, int k) {
    return k + (k >= mu);
}
