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

// (A + mass^2)^-1, with A = -D^2 on the sites of one parity.
typedef struct {
    Dirac dirac;
    Parity parity;
    double mass;
    double tolerance; // solutions are as good as a residual of this part of the source makes them
    const char *name; // of the measurement, for messages
} Inverse;

typedef struct {
    QuarkField *source;   // b, not zero; it is used up
    QuarkField *solution; // optional: receives x
    double form;          // receives b^dag x, to within (tolerance |b| / mass)^2
} Inversion;

constexpr int INVERSION_BATCH = 4;

// For at most INVERSION_BATCH sources. Takes count + 1 further quark fields while it runs. False,
// with the error set, unless all converged.
bool invert(const Measuring *m, const Inverse *inverse, Inversion *inversions, int count);
// The same, mostly at the force's precision; invert() does this where it is faster.
bool invert_in_passes(const Measuring *m, const Inverse *inverse, Inversion *inversions, int count);

int trace_batch(int vectors); // sources solved together
bool measure_condensate(const Measuring *m, int vectors);
bool measure_number_density(const Measuring *m, int vectors);

bool measure_mesons(const Measuring *m, const MesonSettings *settings);

bool flow_check(const FlowSettings *settings, Error *error);
void flow_workload(const FlowSettings *settings, Workload *workload);
bool measure_flow(const Measuring *m, const FlowSettings *settings);
