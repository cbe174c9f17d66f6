// The theory that a chain samples: the weight exp(-S_gauge) prod_f (det M_f)^(count_f / 4).
#pragma once

#include "physics/error.h"
#include "physics/geometry.h"
#include "physics/operators.h"

#include <stdio.h>

typedef enum { GAUGE_WILSON, GAUGE_SYMANZIK, GAUGE_IWASAKI, GAUGE_DBW2, GAUGE_ONE_LOOP } GaugeKind;

// Symanzik must state one. One-loop allows only 10/g^2, and the others only 6/g^2.
typedef enum { BETA_UNSTATED, BETA_6_OVER_G2, BETA_10_OVER_G2 } BetaConvention;

constexpr int MAX_FLAVOURS = 32;
constexpr int FLAVOUR_NAME_SIZE = 64;
constexpr int MAX_STOUT_STEPS = 64;

typedef struct {
    char name[FLAVOUR_NAME_SIZE]; // unique and not empty
    double count;                 // positive; may be fractional
    double mass;                  // positive
    double naik_epsilon;          // HISQ only
    bool naik_auto;               // take the tree-level formula instead
    double imaginary_mu;
} Flavour;

typedef struct {
    GaugeKind gauge;
    BetaConvention beta_convention;
    double beta;
    double u0; // one-loop only; else 0

    Smearing smearing; // its force_filter is no part of the theory, and is ignored
    int flavour_count; // 0 for pure gauge theory
    Flavour flavours[MAX_FLAVOURS];
} Theory;

// Refuses, as bad input, a theory that breaks the rules above. The message starts with the run
// file's key, as in "gauge.u0: ...". Everything below needs a theory that passed.
bool theory_check(const Theory *theory, Error *error);

GaugeAction theory_gauge_action(const Theory *theory);

// With the Naik epsilon resolved and no force filter.
Dirac theory_dirac(const Theory *theory, int flavour);

// Spells out the whole action in formulas and numbers, as lines of plain text.
void theory_describe(const Theory *theory, FILE *out);

// A hash of the lattice and the weight, the same on every machine and in every release. Flavours'
// names do not enter it.
uint64_t theory_hash(const Theory *theory, const Lattice *lattice);
