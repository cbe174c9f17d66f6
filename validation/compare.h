// Comparisons of a device with the CPU reference. Each starts from the links that the twins share,
// appends its checks and leaves the links as they were. A failed check is no error.
#pragma once

#include "physics/plan.h"
#include "validation/checks.h"

// Gaussians, momenta, the drift and its reversal, loops and the gauge force.
void compare_gauge_operations(Twins *twins, GaugeAction action);

// The operator, every shift of the solver, and a force, each at both precisions. The smallest shift
// decides how long it takes.
void compare_quark_operations(Twins *twins, Dirac dirac, double smallest_shift);
// That for each distinct operator of the theory, up to `most` of them.
void compare_operators(Twins *twins, const Theory *theory, double force_filter,
                       double smallest_shift, int most);

// The heat bath, each term's energy and force, and trajectories of `steps` of the plan's steps.
bool compare_dynamics(Twins *twins, const Theory *theory, const MdSettings *plan, int steps,
                      Error *error);

// Every kind of measurement, in brief.
bool compare_measurements(Twins *twins, const Theory *theory, Error *error);

// All of those for one run, on either side of which compare_workload() says what is needed.
bool compare_all(Twins *twins, const Theory *theory, const MdSettings *plan, int steps,
                 Error *error);
Workload compare_workload(const Theory *theory, const MdSettings *plan, const Lattice *lattice);

// A roughness that gives a plaquette near 0.5, like the fields that runs are made of.
constexpr double USUAL_ROUGHNESS = 0.35;

constexpr int COMPARED_POLES = 6;
constexpr int COMPARED_BATCH = 7;
