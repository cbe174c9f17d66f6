// The single measurements behind measure().
#pragma once

#include "physics/counts.h"
#include "physics/measure.h"

typedef struct {
    Backend *backend;
    const Theory *theory;
    Noise noise; // its key and trajectory
    int max_iterations;
    Results *results;
    Error *error;
} Measuring;

// False, with the error set, after a fault of the back end or an interrupt.
bool measuring_alive(const Measuring *m);

// Runs the solves at full precision. False unless all converged; `what` names them in the message.
bool measuring_solve(const Measuring *m, Solve *solves, int count, const char *what);

int trace_batch(int vectors); // sources solved together
bool measure_condensate(const Measuring *m, int vectors);
bool measure_number_density(const Measuring *m, int vectors);

constexpr int MESON_MASSES = 4; // in one multi-shift solve
bool measure_mesons(const Measuring *m, const MesonSettings *settings);

bool flow_check(const FlowSettings *settings, Error *error);
void flow_workload(const FlowSettings *settings, Workload *workload);
bool measure_flow(const Measuring *m, const FlowSettings *settings);
