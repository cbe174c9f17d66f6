// The Hamiltonian of one plan on a back end's links, and its trajectories: the parts of a Markov
// step, for the chain and for comparisons, benchmarks and tests.
//
// Term 0 is the gauge action, and terms 1, 2, ... are the quark terms of physics/plan.h. Numerical
// trouble is kept in the log, and faults in the back end's `error`. Either ends an integration
// early, as does interrupted().
#pragma once

#include "physics/plan.h"

typedef struct Dynamics Dynamics;

typedef struct {
    int64_t kicks;
    int64_t force_iterations;  // summed over its kicks and pseudofermions
    int64_t action_iterations; // likewise, in the heat bath and the action
    double seconds;            // terms that act together share the time by their iterations
} TermWork;

// Since the last dynamics_refresh().
typedef struct {
    bool unconverged, above_range; // some solve was
    TermWork terms[MAX_TERMS + 1];
} DynamicsLog;

// Computes the rational functions; holds no fields yet. nullptr on failure.
Dynamics *dynamics_create(Backend *backend, const Theory *theory, const MdSettings *plan,
                          Error *error);
void dynamics_free(Dynamics *dynamics); // nullptr is allowed

// Raises `workload`, which may start zeroed, to what that plan needs, and names the theory in it.
void dynamics_workload(const Theory *theory, const MdSettings *plan, const Lattice *lattice,
                       Workload *workload);
int dynamics_quark_fields(int pseudofermions); // alive at once, for that many in all

int dynamics_term_count(const Dynamics *dynamics); // the gauge action included
const DynamicsLog *dynamics_log(const Dynamics *dynamics);
bool dynamics_in_trouble(const Dynamics *dynamics); // of any of the three kinds

// Draws the momenta and the pseudofermions, and returns the quark terms' total action, which is
// the noise's norm. The fields are held until dynamics_release(); all below need them.
double dynamics_refresh(Dynamics *dynamics, uint64_t key, uint32_t trajectory);
void dynamics_release(Dynamics *dynamics);
Momenta *dynamics_momenta(Dynamics *dynamics);

// On the present links, to full accuracy: one term's action, and the total of the quark terms.
double dynamics_energy(Dynamics *dynamics, int term);
double dynamics_quark_energy(Dynamics *dynamics);

// Kicks any momenta with one term's force, as the integrator does.
void dynamics_kick(Dynamics *dynamics, Momenta *momenta, int term, double step);

// These give the rms over the links of sqrt(tr F^2). First for one term's force and, if `rate` is
// given, for its derivative along the momenta, which moves the links there and back.
double dynamics_force_size(Dynamics *dynamics, int term, double *rate);
// Then for the error that the solves' tolerances leave in the quark terms' total force.
double dynamics_force_error(Dynamics *dynamics);

// The rms that coarse links add to a trajectory's dH, whether or not the plan has them.
double dynamics_rounding_noise(Dynamics *dynamics);

// Moves the links and the momenta along one trajectory. On the GPU, dynamics_reverse() and a second
// integration bring the links back bit for bit.
void dynamics_integrate(Dynamics *dynamics);
void dynamics_reverse(Dynamics *dynamics); // negates the momenta

// The gauge action from the loops, which need the parallelogram if the action has one.
double gauge_energy(GaugeAction action, const Loops *loops, const Lattice *lattice);
