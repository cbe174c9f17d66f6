// What a chain remembers between steps, and its form as named numbers in a checkpoint.
#pragma once

#include "physics/results.h"
#include "physics/tuner.h"

typedef struct {
    MdSettings settings, plan; // the user's, and what came of them
    Tuner tuner;
    int64_t last_step, last_tuned; // trajectories; 0 if there was none
    int settled;                   // 1 once the field has left its start behind
    int rejected_in_a_row;
} ChainState;

void chain_state_save(const ChainState *state, Results *saved);

// Refuses, as bad input, numbers that are missing, from a later version or unfit for the theory.
bool chain_state_load(const Results *saved, const Theory *theory, ChainState *state, Error *error);

// Member by member, without the entries beyond a list's end.
bool md_equal(const MdSettings *a, const MdSettings *b);
