// The lattice operators that a back end evaluates, as plain numbers.
#pragma once

// S = V [6 plaquette (1 - P) + 12 rectangle (1 - R) + 16 parallelogram (1 - C)], where P, R and C
// are the mean loops (Re tr / 3). The coefficients include beta.
typedef struct {
    double plaquette, rectangle, parallelogram;
} GaugeAction;

typedef enum { SMEARING_NONE, SMEARING_STOUT, SMEARING_HISQ } SmearingKind;

// What turns the gauge links U into the one-hop links X and the three-hop links N of the quarks.
typedef struct {
    SmearingKind kind;
    int stout_steps;
    double stout_rho;
    // HISQ, in the force only. Where the smallest squared singular value of a first-level link is
    // below this, the derivative of its U(3) projection, which divides by s_i + s_j, takes
    // sqrt(s^2 + force_filter) for each singular value s. Zero gives the exact force.
    double force_filter;
} Smearing;

// The massless, anti-Hermitian staggered operator, antiperiodic in t:
//     D = (1/2) sum_mu eta_mu(x) [X_mu(x) delta(x + mu) + N_mu(x) delta(x + 3 mu)] - h.c.
// A hop of n steps forward in t also gets exp(i n imaginary_mu). Masses enter as shifts of -D^2.
typedef struct {
    Smearing smearing;
    double naik_epsilon;
    double imaginary_mu;
    bool coarse; // X and N may be rounded to about 1e-4, unless full precision is asked for
} Dirac;

bool dirac_equal(const Dirac *a, const Dirac *b);

constexpr int MAX_POLES = 64;

typedef struct {
    double shift; // positive; includes the squared mass
    double residue;
    double tolerance; // a solver drops this pole once |residual| <= tolerance |source|
} Pole;

// r(x) = constant + sum_i residue_i / (x + shift_i), to be used for 0 <= x <= upper.
typedef struct {
    double constant;
    double upper; // INFINITY if it holds everywhere
    int pole_count;
    Pole poles[MAX_POLES]; // by rising shift
} Rational;
