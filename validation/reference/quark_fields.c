// Quark fields and their linear algebra.
#include "validation/reference/quarks.h"

#include <math.h>
#include <string.h>

Vector *vectors_new(Reference *r, int count) {
    return field_new(r, (size_t)count * (r->volume / 2), sizeof(Vector));
}

void vectors_combine(const Reference *r, Vector *a, double keep, double add, const Vector *b) {
    PARALLEL_FOR (n, r->volume / 2)
        FOR_COLOURS (i)
            a[n].e[i] = (keep == 0 ? 0 : keep * a[n].e[i]) + add * b[n].e[i]; // 0 clears a NaN
}

KERNEL double complex site_dot(const Vector *a, const Vector *b) {
    return conj(a->e[0]) * b->e[0] + conj(a->e[1]) * b->e[1] + conj(a->e[2]) * b->e[2];
}

double vectors_real_dot(Reference *r, const Vector *a, const Vector *b) {
    PARALLEL_FOR (n, r->volume / 2)
        r->terms[n] = creal(site_dot(&a[n], &b[n]));
    return ordered_sum(r, r->terms, r->volume / 2);
}

static QuarkField *new_quark(Backend *backend, Parity parity) {
    Vector *sites = vectors_new(reference_of(backend), 1);
    if (!sites)
        return nullptr;
    QuarkField *field = allocate(1, sizeof *field);
    *field = (QuarkField){parity, sites};
    return field;
}

static void free_quark(Backend *, QuarkField *field) {
    if (field)
        free(field->sites);
    free(field);
}

static void fill_quark(Backend *backend, QuarkField *field, const Source *source) {
    const Reference *r = reference_of(backend);
    if (failed(r))
        return;
    PARALLEL_FOR (n, r->volume / 2) {
        int index = r->sites[field->parity][n];
        Site site = site_at(&backend->lattice, index);
        bool covered = true;
        for (int mu = 0; mu < DIMENSIONS; mu++)
            covered &= (site.x[mu] - source->first[mu]) % source->stride[mu] == 0;
        field->sites[n] = (Vector){};
        for (int c = 0; c < COLOURS && covered; c++)
            field->sites[n].e[c] = source->gaussian
                                       ? M_SQRT1_2 * gaussian_pair(source->noise, index, c)
                                       : c == source->colour;
    }
}

static void write_quark(Backend *backend, QuarkField *field, const Vector *values) {
    const Reference *r = reference_of(backend);
    if (!failed(r))
        memcpy(field->sites, values, r->volume / 2 * sizeof *values);
}

static void read_quark(Backend *backend, const QuarkField *field, Vector *values) {
    const Reference *r = reference_of(backend);
    if (!failed(r))
        memcpy(values, field->sites, r->volume / 2 * sizeof *values);
}

static void combine_quarks(Backend *backend, QuarkField *a, double keep, double add,
                           const QuarkField *b) {
    const Reference *r = reference_of(backend);
    if (!failed(r))
        vectors_combine(r, a->sites, keep, add, b->sites);
}

static double complex dot(Backend *backend, const QuarkField *a, const QuarkField *b) {
    Reference *r = reference_of(backend);
    if (failed(r))
        return NAN;
    double real = vectors_real_dot(r, a->sites, b->sites);
    PARALLEL_FOR (n, r->volume / 2)
        r->terms[n] = cimag(site_dot(&a->sites[n], &b->sites[n]));
    return real + I * ordered_sum(r, r->terms, r->volume / 2);
}

static void slice_norms(Backend *backend, const QuarkField *a, int axis, double *sums) {
    const Reference *r = reference_of(backend);
    if (failed(r))
        return;
    memset(sums, 0, sizeof *sums * 8 * backend->lattice.extent[axis]);
    for (int n = 0; n < r->volume / 2; n++) {
        Site site = site_at(&backend->lattice, r->sites[a->parity][n]);
        int corner = 0;
        for (int mu = 0, bit = 0; mu < DIMENSIONS; mu++)
            if (mu != axis)
                corner |= site.x[mu] % 2 << bit++;
        sums[8 * site.x[axis] + corner] += creal(site_dot(&a->sites[n], &a->sites[n]));
    }
}

void install_quark_fields(Backend *backend) {
    backend->new_quark = new_quark;
    backend->free_quark = free_quark;
    backend->fill_quark = fill_quark;
    backend->write_quark = write_quark;
    backend->read_quark = read_quark;
    backend->combine_quarks = combine_quarks;
    backend->dot = dot;
    backend->slice_norms = slice_norms;
}
