// Momenta, and the two halves of Hamilton's equations: the drift and the kick.
#include "validation/reference/state.h"

#include <math.h>
#include <string.h>

static void free_momenta(Backend *, Momenta *p) {
    if (p)
        free(p->links);
    free(p);
}

static Momenta *new_momenta(Backend *backend) {
    Reference *r = reference_of(backend);
    Algebra *links = field_new(r, link_count(r), sizeof *links);
    if (!links)
        return nullptr;
    Momenta *p = allocate(1, sizeof *p);
    p->links = links;
    return p;
}

static void draw_momenta(Backend *backend, Momenta *p, Noise noise) {
    const Reference *r = reference_of(backend);
    if (failed(r))
        return;
    PARALLEL_FOR (link, link_count(r))
        for (int k = 0; k < GENERATORS / 2; k++) {
            double complex pair =
                gaussian_pair(noise, link / DIMENSIONS, 4 * (link % DIMENSIONS) + k);
            p->links[link].e[2 * k] = creal(pair);
            p->links[link].e[2 * k + 1] = cimag(pair);
        }
}

static void read_momenta(Backend *backend, const Momenta *p, int64_t first, int64_t count,
                         Algebra *values) {
    if (!failed(reference_of(backend)))
        memcpy(values, p->links + DIMENSIONS * first, DIMENSIONS * count * sizeof *values);
}

static void combine_momenta(Backend *backend, Momenta *p, double keep, double add,
                            const Momenta *q) {
    const Reference *r = reference_of(backend);
    if (failed(r))
        return;
    PARALLEL_FOR (link, link_count(r))
        for (int a = 0; a < GENERATORS; a++) {
            double kept = keep == 0 ? 0 : keep * p->links[link].e[a]; // 0 also clears a NaN
            p->links[link].e[a] = q ? kept + add * q->links[link].e[a] : kept;
        }
}

static void add_components(Algebra *p, double factor, const Matrix *m) {
    Algebra components = matrix_to_algebra(m);
    for (int a = 0; a < GENERATORS; a++)
        p->e[a] += factor * components.e[a];
}

static void add_laplacian(Backend *backend, Momenta *p, double add, const Momenta *q) {
    const Reference *r = reference_of(backend);
    if (failed(r))
        return;
    PARALLEL_FOR (link, link_count(r)) {
        int site = link / DIMENSIONS, mu = link % DIMENSIONS;
        Matrix sum = scaled(-2, algebra_to_matrix(&q->links[link]));
        for (int step = mu; step < STEPS; step += DIMENSIONS) {
            Matrix transport = PATH(r, site, step);
            Matrix there = algebra_to_matrix(&q->links[link_at(r->next[site][step], mu)]);
            there = mul(&transport, &there);
            accumulate(&sum, 1, mul_adj(&there, &transport));
        }
        add_components(&p->links[link], add, &sum);
    }
}

static void square_momenta(Reference *r, const Momenta *p) {
    PARALLEL_FOR (link, link_count(r)) {
        r->terms[link] = 0;
        for (int a = 0; a < GENERATORS; a++)
            r->terms[link] += p->links[link].e[a] * p->links[link].e[a];
    }
}

static double kinetic_energy(Backend *backend, const Momenta *p) {
    Reference *r = reference_of(backend);
    if (failed(r))
        return NAN;
    square_momenta(r, p);
    return ordered_sum(r, r->terms, link_count(r)) / 2;
}

static double largest_momentum(Backend *backend, const Momenta *p) {
    Reference *r = reference_of(backend);
    if (failed(r))
        return NAN;
    square_momenta(r, p);
    return sqrt(largest_term(r, link_count(r)));
}

static void drift(Backend *backend, const Momenta *p, double step) {
    Reference *r = reference_of(backend);
    if (failed(r))
        return;
    PARALLEL_FOR (link, link_count(r)) {
        Matrix exponent = phased(I * step, algebra_to_matrix(&p->links[link]));
        Matrix rotation = exponential(&exponent);
        r->links[link] = mul(&rotation, &r->links[link]);
    }
    links_changed(r);
}

// dU = i w U, so dS = Re tr(G^dag i w U) = Re tr(w i U G^dag).
void kick_link(const Reference *r, Momenta *p, int link, double step, const Matrix *gradient) {
    Matrix derivative = phased(I, mul_adj(&r->links[link], gradient));
    add_components(&p->links[link], -step, &derivative);
}

void install_momenta(Backend *backend) {
    backend->new_momenta = new_momenta;
    backend->free_momenta = free_momenta;
    backend->draw_momenta = draw_momenta;
    backend->read_momenta = read_momenta;
    backend->combine_momenta = combine_momenta;
    backend->add_laplacian = add_laplacian;
    backend->kinetic_energy = kinetic_energy;
    backend->largest_momentum = largest_momentum;
    backend->drift = drift;
}
