// The quark sector of the CPU reference. A bare array of vectors holds the sites of one parity.
#pragma once

#include "validation/reference/state.h"

// `count` consecutive fields; nullptr as from field_new().
Vector *vectors_new(Reference *r, int count);
// a = keep a + add b
void vectors_combine(const Reference *r, Vector *a, double keep, double add, const Vector *b);
double vectors_real_dot(Reference *r, const Vector *a, const Vector *b); // Re a^dag b

// The factor of a hop of `length` steps forward along mu from `site`: eta, the boundary's sign and
// the chemical potential's phase.
double complex hop_phase(const Reference *r, const Dirac *dirac, int site, int mu, int length);

// Makes this the operator of dirac_apply(), on the present links. False after a fault.
bool dirac_select(Reference *r, const Dirac *dirac);
// out = D in, where `out` has this parity.
void dirac_apply(const Reference *r, Vector *out, Parity parity, const Vector *in);

// Runs one solve, and fills in its numbers. `solutions` is nullptr, or zeroed fields, one a pole.
void multi_shift_cg(Reference *r, Solve *solve, Vector *solutions);
