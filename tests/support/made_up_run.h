// Output folders with made-up observables, whose true means and errors are known.
#pragma once

#include <stdint.h>

// The truth, on a lattice of 4^3 x 16. The noise of what is physical has the tau_int below.
constexpr double MADE_UP_PLAQUETTE = 0.55;
constexpr double MADE_UP_PLAQUETTE_WIDTH = 0.01;
constexpr double MADE_UP_TAU = 4.0;
constexpr double MADE_UP_DELTA_H = 0.2;
constexpr double MADE_UP_CONDENSATE = 1.2;
constexpr double MADE_UP_CONDENSATE_WIDTH = 0.05; // without the noise of the vectors
constexpr double MADE_UP_PION_MASS = 0.6;
constexpr double MADE_UP_FLOW_SLOPE = 0.25; // t^2 E = slope * t, so t0 = w0^2 = 0.3 / slope
constexpr int MADE_UP_VOLUME = 1024;
constexpr int MADE_UP_THERMALISATION = 50;

typedef struct {
    const char *folder;
    uint64_t key; // also seeds the numbers
    int trajectories;
    const char *flavour; // nullptr for no measurements; else mesons and flow are on every fifth
    double beta;         // of the settings alone
    bool in_progress;    // leave the journal, as a running or killed writer does

    // Faults.
    double plaquette_shift;
    double transient;     // of the plaquette at the start; it decays over a tenth of the run
    double delta_h_shift; // breaks <exp(-dH)> = 1
    bool accepts_half;    // of what it should
    bool frozen_charge;
    int forced_until;
    int retune_after; // 100 trajectories of tuning with a far-off plaquette follow this one
    int changes_at; // before this trajectory, the flow has other times and the pion another source
} MadeUpRun;

void make_up_run(MadeUpRun run);
