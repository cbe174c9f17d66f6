// The force of S = b^dag r(A) b. With x = (A + shift)^-1 b on even sites and y = D x on odd ones, a
// pole adds -2 residue Re(y^dag dD x) to dS. That gives the gradient by the quarks' links, and the
// smearing's chain rule takes it back to the gauge links.
#include "validation/reference/quarks.h"
#include "validation/reference/smearing.h"

// The fields x and y of all poles of one solve.
typedef struct {
    const Solve *solve;
    const Vector *fields[2]; // by parity
} Solutions;

// The gradient of step S by the link of `length` steps along mu from `site`.
KERNEL Matrix hop_gradient(const Reference *r, const Solutions *s, int site, Parity parity, int mu,
                           int length) {
    const Rational *function = s->solve->function;
    int end = length == 1 ? r->next[site][mu] : r->third[site][mu];
    Matrix sum = {};
    for (int pole = 0; pole < function->pole_count; pole++) {
        size_t first = (size_t)pole * (r->volume / 2);
        const Vector *from = &s->fields[parity][first + site / 2];
        const Vector *to = &s->fields[!parity][first + end / 2];
        FOR_COLOURS (i)
            FOR_COLOURS (j)
                sum.e[i][j] += function->poles[pole].residue * from->e[i] * conj(to->e[j]);
    }
    double factor = parity == EVEN ? s->solve->step : -s->solve->step;
    return phased(factor * conj(hop_phase(r, &s->solve->dirac, site, mu, length)), sum);
}

static void add_gradients(const Reference *r, const Solutions *s, QuarkLinks gradient) {
    double epsilon = s->solve->dirac.naik_epsilon;
    PARALLEL_FOR (site, r->volume) {
        Parity parity = r->sites[EVEN][site / 2] == site ? EVEN : ODD;
        for (int mu = 0; mu < DIMENSIONS; mu++) {
            int link = link_at(site, mu);
            Matrix one = hop_gradient(r, s, site, parity, mu, 1);
            accumulate(&gradient.one[link], 1, one);
            if (gradient.three) {
                accumulate(&gradient.one_by_epsilon[link], epsilon, one);
                accumulate(&gradient.three[link], 1 + epsilon,
                           hop_gradient(r, s, site, parity, mu, 3));
            }
        }
    }
}

static void add_solve(Reference *r, Solve *solve, QuarkLinks gradient) {
    int poles = solve->function->pole_count;
    size_t size = r->volume / 2;
    Vector *x = vectors_new(r, poles);
    multi_shift_cg(r, solve, x);
    Vector *y = vectors_new(r, poles);
    if (y) {
        for (int pole = 0; pole < poles; pole++)
            dirac_apply(r, y + pole * size, ODD, x + pole * size);
        add_gradients(r, &(Solutions){solve, {x, y}}, gradient);
    }
    free(x);
    free(y);
}

static void kick_quarks(Backend *backend, Momenta *p, Solve *solves, int count, Precision) {
    Reference *r = reference_of(backend);
    if (count == 0)
        return;
    Smearing smearing = solves[0].dirac.smearing;
    const SmearingMethod *method = smearing_method(smearing);
    QuarkLinks gradient = {.one = link_fields_new(r, 1)};
    if (method->naik) {
        gradient.one_by_epsilon = link_fields_new(r, 1);
        gradient.three = link_fields_new(r, 1);
    }
    for (int i = 0; i < count; i++)
        add_solve(r, &solves[i], gradient);
    if (!failed(r))
        method->pull_back(r, smearing, r->smeared.stages, gradient);
    if (!failed(r)) {
        PARALLEL_FOR (link, link_count(r))
            kick_link(r, p, link, 1, &gradient.one[link]);
    }
    free(gradient.one);
    free(gradient.one_by_epsilon);
    free(gradient.three);
}

void install_quark_force(Backend *backend) {
    backend->kick_quarks = kick_quarks;
}
