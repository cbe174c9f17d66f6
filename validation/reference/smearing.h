// What a smearing is to the CPU reference, and the staple that smearings are built from.
#pragma once

#include "validation/reference/state.h"

typedef struct {
    bool naik;          // whether it has three-hop links
    int scratch_fields; // link fields that its functions allocate at once
    // The number of link fields in `stages`, where it keeps its results and intermediate steps.
    int (*stage_count)(Smearing);
    QuarkLinks (*smear)(Reference *, Smearing, Matrix *stages);
    // The chain rule: from the gradient by the quarks' links, which it may overwrite, to that by
    // the gauge links, left in gradient.one.
    void (*pull_back)(Reference *, Smearing, const Matrix *stages, QuarkLinks gradient);
} SmearingMethod;

extern const SmearingMethod STOUT_METHOD, HISQ_METHOD;

const SmearingMethod *smearing_method(Smearing smearing);

// Those of the present gauge links; meaningless after a fault.
const QuarkLinks *smeared_links(Reference *r, Smearing smearing);

// Matrices on the links of one direction: that of a site is first[stride * site].
typedef struct {
    Matrix *first;
    int stride;
} Rungs;

static inline Matrix *rung(Rungs rungs, int site) {
    return rungs.first + (size_t)rungs.stride * site;
}

// The direction mu of a link field.
static inline Rungs rungs_of(const Matrix *links, int mu) {
    return (Rungs){(Matrix *)links + mu, DIMENSIONS};
}

// The staples of matrices A along mu on both sides in nu, with the sides taken from U:
//     S_nu[A](x) = U_nu(x) A(x + nu) U_nu(x + mu)^dag + U_nu(x - nu)^dag A(x - nu) U_nu(x - nu +
//     mu)
// It is linear in A and its own adjoint, so it also turns the gradient by S into that by A.
Matrix staple(const Reference *r, const Matrix *u, Rungs a, int site, int mu, int nu);

// The gradient by U_nu(site), through the staples' sides, from the gradient g by S_nu[A].
Matrix staple_side_gradient(const Reference *r, const Matrix *u, Rungs a, Rungs g, int site, int mu,
                            int nu);
