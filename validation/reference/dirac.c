// The staggered Dirac operator.
#include "validation/reference/quarks.h"
#include "validation/reference/smearing.h"

double complex hop_phase(const Reference *r, const Dirac *dirac, int site, int mu, int length) {
    Site here = site_at(&r->backend.lattice, site);
    int flips = 0;
    for (int nu = 0; nu < mu; nu++)
        flips += here.x[nu];
    if (mu != TIME)
        return flips % 2 ? -1 : 1;
    flips += here.x[TIME] + length >= r->backend.lattice.extent[TIME];
    return (flips % 2 ? -1 : 1) * cexp(I * (length * dirac->imaginary_mu));
}

bool dirac_select(Reference *r, const Dirac *dirac) {
    if (failed(r))
        return false;
    if (r->hopping.valid && dirac_equal(&r->hopping.dirac, dirac))
        return true;
    const QuarkLinks *links = smeared_links(r, dirac->smearing);
    if (!r->hopping.one)
        r->hopping.one = link_fields_new(r, 1);
    if (links->three && !r->hopping.three)
        r->hopping.three = link_fields_new(r, 1);
    if (failed(r))
        return false;

    PARALLEL_FOR (link, link_count(r)) {
        int site = link / DIMENSIONS, mu = link % DIMENSIONS;
        Matrix one = links->one[link];
        if (links->three) {
            accumulate(&one, dirac->naik_epsilon, links->one_by_epsilon[link]);
            r->hopping.three[link] =
                phased((1 + dirac->naik_epsilon) / 2 * hop_phase(r, dirac, site, mu, 3),
                       links->three[link]);
        }
        r->hopping.one[link] = phased(hop_phase(r, dirac, site, mu, 1) / 2, one);
    }
    r->hopping.dirac = *dirac;
    r->hopping.valid = true;
    return true;
}

// The vector real + i imaginary, from the real and the imaginary parts of the links.
typedef struct {
    Pair real[COLOURS], imaginary[COLOURS];
} HopSum;

// Adds link(site) in(ahead) and `sign` times link(behind)^dag in(behind).
KERNEL void add_hops(HopSum *sum, const Matrix *links, const int *neighbours, const Vector *in,
                     int site, int mu, double sign) {
    const Matrix *forward = &links[link_at(site, mu)];
    const Matrix *backward = &links[link_at(neighbours[back(mu)], mu)];
    const Vector *ahead = &in[neighbours[mu] / 2], *behind = &in[neighbours[back(mu)] / 2];
    FOR_COLOURS (i)
        FOR_COLOURS (j) {
            Pair front = pair_at(&ahead->e[j]), rear = sign * pair_at(&behind->e[j]);
            sum->real[i] += creal(forward->e[i][j]) * front + creal(backward->e[j][i]) * rear;
            sum->imaginary[i] += cimag(forward->e[i][j]) * front - cimag(backward->e[j][i]) * rear;
        }
}

void dirac_apply(const Reference *r, Vector *out, Parity parity, const Vector *in) {
    bool naik = r->smeared.links.three;
    PARALLEL_FOR (n, r->volume / 2) {
        int site = r->sites[parity][n];
        HopSum sum = {};
        for (int mu = 0; mu < DIMENSIONS; mu++)
            add_hops(&sum, r->hopping.one, r->next[site], in, site, mu, -1);
        for (int mu = 0; mu < DIMENSIONS && naik; mu++)
            add_hops(&sum, r->hopping.three, r->third[site], in, site, mu, -1);
        FOR_COLOURS (i)
            store_parts(&out[n].e[i], sum.real[i], sum.imaginary[i]);
    }
}

static void hop(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in,
                Precision) {
    Reference *r = reference_of(backend);
    if (dirac_select(r, dirac))
        dirac_apply(r, out->sites, out->parity, in->sites);
}

// A hop of n steps in t gains the factor i n, and its reverse -i n.
static void hop_by_mu(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in) {
    Reference *r = reference_of(backend);
    if (!dirac_select(r, dirac))
        return;
    PARALLEL_FOR (n, r->volume / 2) {
        int site = r->sites[out->parity][n];
        HopSum one = {}, three = {};
        add_hops(&one, r->hopping.one, r->next[site], in->sites, site, TIME, 1);
        if (r->smeared.links.three)
            add_hops(&three, r->hopping.three, r->third[site], in->sites, site, TIME, 1);
        FOR_COLOURS (i)
            store_parts(&out->sites[n].e[i], -(one.imaginary[i] + 3 * three.imaginary[i]),
                        one.real[i] + 3 * three.real[i]);
    }
}

void install_dirac(Backend *backend) {
    backend->hop = hop;
    backend->hop_by_mu = hop_by_mu;
}
