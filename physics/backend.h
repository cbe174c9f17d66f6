// The back-end interface: the few dozen field operations that every algorithm is written in.
//
// A back end holds one gauge field, "the links", and hands out other fields as opaque handles.
// Operations take effect in order but may run behind the caller; one that returns data waits.
// Every result is a function of the inputs' bits: not of timing, thread count or batching.
//
// The first fault (a lost device, exhausted memory) is kept in `error`. After it operations do
// nothing, handles may be nullptr and returned numbers mean nothing, so callers need to look at
// `error` only before they act on a result. Freeing nullptr is allowed.
#pragma once

#include "physics/colour.h"
#include "physics/error.h"
#include "physics/geometry.h"
#include "physics/operators.h"
#include "physics/random.h"
#include "physics/ranks.h"

typedef struct SavedLinks SavedLinks;
typedef struct Momenta Momenta;       // an Algebra on every link
typedef struct QuarkField QuarkField; // a Vector on every site of one parity

typedef enum {
    PRECISION_FORCE, // may round links and arithmetic to about 1e-6: for molecular dynamics
    PRECISION_FULL,  // about 1e-15 in fp64, or 1e-14 in double-float
} Precision;

// Means of Re tr / 3 over sites and orientations; each is 1 on unit links.
typedef struct {
    double plaquette_spatial, plaquette_temporal;
    double rectangle;
    double parallelogram; // 0 unless asked for
    double link_trace;
    double complex polyakov;
} Loops;

static inline double mean_plaquette(Loops loops) {
    return (loops.plaquette_spatial + loops.plaquette_temporal) / 2;
}

// From the clover field strength G.
typedef struct {
    double energy_spatial, energy_temporal; // the parts of -(1/V) sum_x sum_(mu<nu) tr G^2
    double charge;
    double plaquette; // the mean, which the leaves give at no cost
} Clover;

// Fills the sites with x[mu] = first[mu] modulo stride[mu] for every mu, and zeroes the others.
typedef struct {
    int first[DIMENSIONS], stride[DIMENSIONS];
    // Either colour c is draw c of `noise`, as (g0 + i g1) / sqrt(2), or `colour` alone is 1.
    bool gaussian;
    Noise noise;
    int colour;
} Source;

static inline Source gaussian_source(Noise noise) {
    return (Source){.stride = {1, 1, 1, 1}, .gaussian = true, .noise = noise};
}

// One multi-shift solve, (A + shift_i) x_i = b for each pole of r, with A = -D^2 on b's parity.
typedef struct {
    Dirac dirac;
    const Rational *function; // r, with at least one pole
    const QuarkField *source; // b
    int max_iterations;

    QuarkField *result;     // for solve(), optional: receives r(A) b; not the source itself
    QuarkField **solutions; // for solve(), optional: one field a pole, to receive x_i
    double step;            // for kick_quarks()

    // Filled in. The form is off by at most sum_i |residue_i| tolerance_i^2 |b|^2 / shift_i.
    double form; // b^dag r(A) b
    int iterations;
    bool converged;
    bool above_range; // a Ritz value of A exceeded function->upper
} Solve;

// What happened since the counters were last taken.
typedef struct {
    int64_t clamped_kicks;  // contributions cut to the range of a fixed-point accumulator: harmless
    int64_t filtered_links; // HISQ links on which the force filter acted
    int64_t invalid_values; // NaNs and overflowing sums: no result since can be trusted
} Counters;

typedef struct Backend Backend;
struct Backend {
    Lattice lattice;
    char name[256]; // of the device
    Error error;

    void (*destroy)(Backend *);
    void (*finish)(Backend *); // waits for all work so far
    Counters (*take_counters)(Backend *);

    // --- Links. They start as unit matrices. ---

    // `links` holds four matrices a site, for `count` sites from the global index `first`. They
    // must be in SU(3) to rounding. Links that were read from a back end return to it bit for bit.
    void (*write_links)(Backend *, int64_t first, int64_t count, const Matrix *links);
    void (*read_links)(Backend *, int64_t first, int64_t count, Matrix *links);
    SavedLinks *(*save_links)(Backend *);
    void (*restore_links)(Backend *, const SavedLinks *);
    void (*free_links)(Backend *, SavedLinks *);
    // Projects on SU(3); returns the largest change of an entry's real or imaginary part, to six
    // digits like largest_momentum().
    double (*reunitarise)(Backend *);

    Loops (*loops)(Backend *, bool with_parallelogram);
    Clover (*clover)(Backend *);
    // loops[(r - 1) * max_t + t - 1] is the mean r x t loop over the planes xt, yt and zt.
    void (*wilson_loops)(Backend *, int max_r, int max_t, double *loops);

    // --- Momenta, with H = (1/2) sum tr p^2 + S and dU/dt = i p U. ---

    Momenta *(*new_momenta)(Backend *); // zero
    void (*free_momenta)(Backend *, Momenta *);
    // Components 2k and 2k + 1 on the link in direction mu are draw 4 mu + k.
    void (*draw_momenta)(Backend *, Momenta *, Noise);
    void (*read_momenta)(Backend *, const Momenta *, int64_t first, int64_t count, Algebra *);
    // p = keep p + add q; q may be nullptr. Exact for factors of 0, 1 and -1.
    void (*combine_momenta)(Backend *, Momenta *p, double keep, double add, const Momenta *q);
    // p_mu += add * (covariant second difference of q_mu along mu), for the Zeuthen flow; q != p.
    void (*add_laplacian)(Backend *, Momenta *p, double add, const Momenta *q);
    double (*kinetic_energy)(Backend *, const Momenta *);
    double (*largest_momentum)(Backend *, const Momenta *); // sqrt(tr p^2) over the links

    // U = exp(i step p) U. On the GPU, the opposite step or momenta undo it bit for bit.
    void (*drift)(Backend *, const Momenta *, double step);
    // p_a -= step * dS/dw_a, the derivative along U -> exp(i w) U.
    void (*kick_gauge)(Backend *, Momenta *, GaugeAction, double step, Precision);
    // The same for S = b^dag r(A) b of each solve, with its own step. They share one smearing, and
    // their sources are even.
    void (*kick_quarks)(Backend *, Momenta *, Solve *solves, int count, Precision);

    // --- Quark fields. ---

    QuarkField *(*new_quark)(Backend *, Parity); // zero
    void (*free_quark)(Backend *, QuarkField *);
    void (*fill_quark)(Backend *, QuarkField *, const Source *);
    // `values` holds the whole field, by global index / 2.
    void (*write_quark)(Backend *, QuarkField *, const Vector *values);
    void (*read_quark)(Backend *, const QuarkField *, Vector *values);
    // a = keep a + add b
    void (*combine_quarks)(Backend *, QuarkField *a, double keep, double add, const QuarkField *b);
    double complex (*dot)(Backend *, const QuarkField *a, const QuarkField *b); // a^dag b
    // sums[8 n + c] is the sum of |a|^2 over the sites with x[axis] = n whose other three
    // coordinates, in rising order of direction, have bits 0, 1 and 2 of c as their lowest bits.
    void (*slice_norms)(Backend *, const QuarkField *a, int axis, double *sums);

    // out = D in, or its derivative by imaginary_mu, between opposite parities.
    void (*hop)(Backend *, QuarkField *out, const Dirac *, const QuarkField *in, Precision);
    void (*hop_by_mu)(Backend *, QuarkField *out, const Dirac *, const QuarkField *in);
    // Any number of solves. Those with equal operators and parities may share passes over the
    // links.
    void (*solve)(Backend *, Solve *solves, int count, Precision);
};

double squared_norm(Backend *backend, const QuarkField *field);

// Multiplies the links by exp(i roughness p), with Gaussian momenta p.
void roughen_links(Backend *backend, Noise noise, double roughness);

// The most that a caller will ask of a back end at once, from which it can tell the memory needed.
typedef struct {
    Lattice lattice;
    Grid grid; // the memory is then that of one rank
    bool quarks;
    Smearing smearing;
    bool naik_epsilon; // whether any operator has one
    Precision force_precision;
    int saved_links, momenta, quark_fields; // handles alive together
    int force_momenta;                      // further ones, which are never alive during a solve()
    int force_poles, full_poles;            // of any one rational function
} Workload;
