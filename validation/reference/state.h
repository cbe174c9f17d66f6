// What the files of the CPU reference share. A link field is an array of matrices indexed by
// link_at(site, mu), with sites in the global order.
#pragma once

#include "physics/backend.h"
#include "validation/reference/matrix.h"

#include <stdlib.h>

// A step along the lattice is a direction mu or its opposite, back(mu).
constexpr int STEPS = 2 * DIMENSIONS;

static inline int back(int step) {
    return step ^ DIMENSIONS;
}

static inline int link_at(int site, int mu) {
    return DIMENSIONS * site + mu;
}

struct Momenta {
    Algebra *links;
};

struct QuarkField {
    Parity parity;
    Vector *sites; // by global index / 2
};

// The quarks' links are X = one + epsilon one_by_epsilon and N = (1 + epsilon) three. The last two
// are nullptr in an action without a Naik term.
typedef struct {
    Matrix *one, *one_by_epsilon, *three;
} QuarkLinks;

typedef struct {
    Backend backend;
    int volume;
    bool threaded;
    int (*next)[STEPS];  // the site one step away
    int (*third)[STEPS]; // and three steps away
    int *sites[2];       // of each parity, by global index / 2
    double *terms;       // one a link, for ordered_sum()
    Counters counters;
    Matrix *links;

    // Derived from the links when first needed, and kept until links_changed().
    struct {
        bool valid;
        Smearing smearing;
        Matrix *stages; // consecutive link fields, which belong to the smearing
        int stage_count;
        QuarkLinks links; // within `stages`, or the gauge links
    } smeared;
    struct {
        bool valid;
        Dirac dirac;
        Matrix *one, *three; // X / 2 and N / 2 with all signs and phases
    } hopping;
} Reference;

static inline Reference *reference_of(Backend *backend) {
    return (Reference *)backend;
}

static inline bool failed(const Reference *r) {
    return r->backend.error.status != STATUS_OK;
}

static inline int link_count(const Reference *r) {
    return DIMENSIONS * r->volume;
}

static inline void links_changed(Reference *r) {
    r->smeared.valid = r->hopping.valid = false;
}

// Iterations must be independent. Needs the Reference as `r`.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is being declared
#define PARALLEL_FOR(i, count)                                                                     \
    _Pragma("omp parallel for schedule(static) if (r->threaded)") for (int i = 0; i < (count); i++)
// NOLINTEND(bugprone-macro-parentheses)

// Zeroed memory for free(); nullptr, with the fault recorded, if there is none or after any fault.
void *field_new(Reference *r, size_t count, size_t size);
Matrix *link_fields_new(Reference *r, int count);

// Every global sum: pairwise, whatever the number of threads. Counts a result that is not finite.
double ordered_sum(Reference *r, const double *terms, int count);
// Of the first `count` of r->terms.
double largest_term(Reference *r, int count);

// The two Gaussians of physics/random.h, as real and imaginary part.
double complex gaussian_pair(Noise noise, int64_t site, int draw);

// The product of the links along `length` steps from `site`.
Matrix path_product(const Reference *r, int site, const int *steps, int length);
#define PATH(r, site, ...)                                                                         \
    path_product(r, site, (const int[]){__VA_ARGS__}, COUNT_OF(((const int[]){__VA_ARGS__})))

// p -= step dS/dw on one link, from the gradient of S by that link.
void kick_link(const Reference *r, Momenta *p, int link, double step, const Matrix *gradient);

// Each file fills in its operations.
void install_links(Backend *backend);
void install_loops(Backend *backend);
void install_momenta(Backend *backend);
void install_gauge_force(Backend *backend);
void install_quark_fields(Backend *backend);
void install_dirac(Backend *backend);
void install_solver(Backend *backend);
void install_quark_force(Backend *backend);
