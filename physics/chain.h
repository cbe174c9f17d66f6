// The Markov chain: rational hybrid Monte Carlo on a back end's links, tuned as it thermalises.
//
// A step is a function of the links, the ChainSettings, the saved state and the trajectory's
// number alone, never of the clock. Between steps the chain holds no fields of the back end.
#pragma once

#include "physics/dynamics.h"
#include "physics/results.h"

typedef struct Chain Chain;

typedef struct {
    Theory theory;
    MdSettings md; // as the user gave it
    uint64_t key;
    int64_t tune_until; // the last trajectory that may change the plan: thermalisation's last

    // Optional. Receives, with `context`, each line that belongs in the log and on the record:
    // a redone trajectory and why, a forced acceptance, a chain that is stuck.
    void (*note)(void *context, const char *message);
    void *context;
} ChainSettings;

typedef struct {
    char name[16]; // "gauge", "quarks1", "quarks2", ...
    TermWork work;
    double force; // rms of sqrt(tr F^2) over the links; NaN in the steps that do not measure it
} TermRecord;

typedef struct {
    double delta_h;
    bool accepted;
    bool forced; // accepted without the test, while the start was still far from equilibrium
    Loops loops; // of the links as they are now
    Counters counters;
    int redos;             // attempts that failed numerically and were repeated with wider limits
    int steps;             // of level 0
    bool plan_changed;     // chain_plan() is not what it was before this step
    int rejected_in_a_row; // up to and including this step
    int term_count;
    TermRecord terms[MAX_TERMS + 1];
} StepRecord;

// The key of all a run's random numbers. The checksum is that of the start field's file, or any
// fixed number for each of a cold and a hot start.
uint64_t chain_key(uint64_t seed, uint64_t stream, const Theory *theory, const Lattice *lattice,
                   uint64_t start_checksum);

// Replaces the links, which must be unit matrices, by random ones.
void chain_hot_start(Backend *backend, uint64_t key);

// Without a back end: the plan with which a chain would begin, and the most that it may ask of a
// back end, whatever the tuner chooses. `saved` is `state` below.
bool chain_first_plan(const ChainSettings *settings, const Results *saved, const Lattice *lattice,
                      MdSettings *plan, Error *error);
Workload chain_workload(const ChainSettings *settings, const Results *saved,
                        const Lattice *lattice);

// `state` is nullptr for a new chain, or what chain_save() gave. If `md` has changed since, it
// takes effect, and the tuned choices that still fit are kept. To retune, raise `tune_until`. The
// theory and `md` must have passed their checks. nullptr on failure.
Chain *chain_create(Backend *backend, const ChainSettings *settings, const Results *state,
                    Error *error);
void chain_free(Chain *chain); // nullptr is allowed

// One trajectory, numbered from 1 and below 2^32, with its accept/reject step. On failure the links
// (unless the device has failed) and the state are as before, and the status is STATUS_STOPPED if
// interrupted(), STATUS_NUMERICS if wider limits did not help, or that of the back end's fault.
bool chain_step(Chain *chain, int64_t trajectory, StepRecord *record, Error *error);

// The plan of the next step, to print for pinning. It is frozen after `tune_until`, but for
// max_iterations and spectrum_bound.
const MdSettings *chain_plan(const Chain *chain);

// Appends all that the chain remembers, as a few small arrays of rank 0 or 1 with names such as
// "plan/steps". Store them by name and bit for bit. They carry their own version.
void chain_save(const Chain *chain, Results *state);
