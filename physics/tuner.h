// Adapts a plan to what thermalisation shows: forces, iteration counts and dH, but never the clock.
#pragma once

#include "physics/planner.h"

constexpr int MAX_SAMPLES = 96;

// All that it remembers, as plain numbers.
typedef struct {
    Survey survey; // averaged over the latest
    int surveys;
    int trajectories; // learnt from since the start settled, or since a retune began
    int sample_count;
    double squares[MAX_SAMPLES], forecasts[MAX_SAMPLES]; // dH^2 and the model's, oldest first
    double spike_forecasts[MAX_SAMPLES];                 // the model's other part
    int alarms;                                          // trajectories in a row with a huge dH
    int unsafe_steps;                                    // the most that raised the alarm
} Tuner;

// What one trajectory showed.
typedef struct {
    double delta_h;
    bool settled;      // the start has been left behind
    bool transient;    // dH says nothing, since the field was still relaxing
    int64_t remaining; // trajectories of tuning

    bool surveyed;                // whether the rest was measured
    Survey survey;                // low_modes and iterations
    double forces[MAX_TERMS + 1]; // rms, by term
    double rates[MAX_TERMS + 1];  // of their change, for the quark terms
    double force_error;
    double rounding_noise; // 0 unless the precision is the tuner's to choose
} Trial;

// Who is being tuned.
typedef struct {
    const Theory *theory;
    const Lattice *lattice;
    const MdSettings *settings; // as the user gave them
} Subject;

Tuner tuner_start(Subject subject);

// Starts over after a pause, with what it knew as a first guess.
void tuner_restart(Tuner *tuner);

bool tuner_wants_survey(const Tuner *tuner);

// Turns the plan that the trial used into that of the next trajectory.
void tuner_learn(Tuner *tuner, Subject subject, const Trial *trial, MdSettings *plan);

// Makes `plan`, which was found under the settings `before`, obey the subject's.
void tuner_adopt_settings(Tuner *tuner, Subject subject, const MdSettings *before,
                          MdSettings *plan);
