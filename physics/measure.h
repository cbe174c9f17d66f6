// Measurements on the links of any back end. They leave the links as they found them, bit for bit,
// and draw their own random numbers, so they never change a chain.
#pragma once

#include "physics/backend.h"
#include "physics/results.h"
#include "physics/theory.h"

// In each of these, `every` is in trajectories, and 0 turns the measurement off. The remarks give
// the values allowed, and in brackets the defaults that a run file should fill in.

constexpr int VECTORS_EXACT = -1;
constexpr int MAX_VECTORS = 1 << 16;
constexpr int MAX_EXACT_VOLUME = 1 << 16;

// A trace over each flavour's quark matrix.
typedef struct {
    int every;
    int vectors; // 1 to MAX_VECTORS noise vectors [8], or VECTORS_EXACT for every point source
} TraceSettings;

// A wall covers the sites of the source's slice at even distances from it in each direction.
typedef enum { SOURCE_POINT, SOURCE_RANDOM_WALL, SOURCE_CORNER_WALL } MesonSource;
typedef enum { ALONG_T, ALONG_Z, ALONG_T_AND_Z } MesonAxes;

typedef struct {
    int every;
    MesonSource kind;       // [point]
    int source[DIMENSIONS]; // inside the lattice [0, 0, 0, 0]
    MesonAxes axes;         // [t]
} MesonSettings;

typedef enum { FLOW_WILSON, FLOW_SYMANZIK, FLOW_ZEUTHEN } FlowAction;
typedef enum { FLOW_FULL, FLOW_MIXED } FlowPrecision; // mixed: the force as in molecular dynamics
constexpr int MAX_FLOW_POINTS = 100000;

typedef struct {
    int every;
    FlowAction action; // [wilson]
    double until;      // positive [2]
    double step;       // positive [0.02]; with a tolerance, only the first step
    double tolerance;  // positive: adaptive steps, with about this error on a link in each [0]
    double interval;   // between recorded times; 0 is `step`, or 0.1 with a tolerance [0]
    FlowPrecision precision; // [full]
} FlowSettings;

typedef struct {
    int every;
    int max_r, max_t; // from 1 to the smallest spatial extent and Nt; 0 is half of that [0]
} WilsonLoopSettings;

typedef struct {
    TraceSettings condensate, number_density;
    MesonSettings mesons;
    FlowSettings flow;
    WilsonLoopSettings wilson_loops;
    int max_iterations; // of a solve; 0 is 100000 [0]
} MeasureSettings;

// Refuses, as bad input, settings that break the limits above, that need quarks where there are
// none, or whose flow would be unstable or have more than MAX_FLOW_POINTS times.
bool measure_check(const MeasureSettings *settings, const Theory *theory, const Lattice *lattice,
                   Error *error);

// Raises the counts in `workload` to what measuring needs, while the caller holds no fields.
void measure_workload(const MeasureSettings *settings, const Theory *theory, Workload *workload);

// Those of `settings` that are due after `trajectory`; the others are turned off.
MeasureSettings measure_due(MeasureSettings settings, int64_t trajectory);

// Makes every measurement that is turned on, with noise from `key` and `trajectory`, and appends
// the arrays below to `results`. Names and shapes depend only on the settings, the flavours and the
// lattice. NAME is a flavour's; a shape of [] is one number. An unconverged solve, a NaN, a fault
// of the back end and an interrupt are errors. It takes the back end's counters.
//
//   condensate/NAME              []       Tr M^-1 / V
//   condensate_squared/NAME      []       its square without the noise's bias; not from one vector
//   number_density/NAME          []       (d ln det M / d imaginary_mu) / V
//   number_density_squared/NAME  []       its square, likewise
//   pion/NAME                    [Nt]     the Goldstone pion, by distance from the source
//   mesons/NAME                  [8][Nt]  the local channels: row c has the sign (-1)^(c . r), with
//                                         bits 0, 1, 2 of c for x, y, z. Row 0 is the pion
//   screening_pion/NAME          [Nz]     the same along z,
//   screening_mesons/NAME        [8][Nz]  with bits for x, y, t
//   flow/t                       [n]      0, interval, 2 interval, ..., until
//   flow/energy                  [n]      the clover E, not multiplied by t^2
//   flow/energy_spatial, flow/energy_temporal, flow/energy_plaquette, flow/plaquette, flow/charge
//   flow/t0, flow/w0             []       of this field alone; NaN if the flow ends before them
//   wilson_loops                 [max_r][max_t]
bool measure(Backend *backend, const Theory *theory, const MeasureSettings *settings, uint64_t key,
             int64_t trajectory, Results *results, Error *error);

// From E at `count` rising times from 0, on one field or averaged: the first t0 with t^2 E = 0.3,
// and the first w0 with t d(t^2 E)/dt = 0.3 at t = w0^2, by cubic interpolation. NaN if not
// reached.
double flow_t0(const double *t, const double *energy, int count);
double flow_w0(const double *t, const double *energy, int count);
