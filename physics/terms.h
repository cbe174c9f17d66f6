// The quark terms of a plan, as physics/plan.h defines them, and their rational functions.
#pragma once

#include "physics/plan.h"
#include "physics/remez.h"

// The weight det[(A + mass^2) / (A + over^2)]^(flavours / 4), with A = -D^2 on the even sites.
typedef struct {
    int ladder;        // the first flavour that has its Dirac operator
    double mass, over; // over is INFINITY on the top rung, which has no denominator
    double flavours;
    int pseudofermions, level;
    double strictness; // the tolerance in its force over that of the lightest term
} Term;

// Returns the number of terms, of which it fills in the first MAX_TERMS. What `settings` leaves
// unset is taken as no Hasenbusch masses, the fewest pseudofermions and level 0.
int terms_of(const Theory *theory, const MdSettings *settings, Term terms[MAX_TERMS]);

// Each pseudofermion carries at most four flavours.
int term_fewest_pseudofermions(const Term *term);

// The f of one pseudofermion's action, phi^dag f(A) phi.
PowerFunction term_function(const Term *term, double upper);

// For one pseudofermion, with every pole's tolerance set.
typedef struct {
    Rational heat_bath, action, force;
} TermRationals;

bool term_rationals(const Term *term, const MdSettings *plan, const Lattice *lattice,
                    TermRationals *rationals, Error *error);

// How much looser than a heavy term's the solves at this mass may be. A light term's force is the
// smallest and its iterations are the dearest, so it gets the largest share of the error.
double force_leniency(double mass);

// The complex components of a pseudofermion, which is also the mean of its action.
double pseudofermion_size(const Lattice *lattice);
