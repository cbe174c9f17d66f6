#include "validation/reference/smearing.h"

const SmearingMethod *smearing_method(Smearing smearing) {
    // One-link quarks are stout quarks with no steps.
    return smearing.kind == SMEARING_HISQ ? &HISQ_METHOD : &STOUT_METHOD;
}

const QuarkLinks *smeared_links(Reference *r, Smearing smearing) {
    if (r->smeared.valid &&
        dirac_equal(&(Dirac){.smearing = smearing}, &(Dirac){.smearing = r->smeared.smearing}))
        return &r->smeared.links;
    const SmearingMethod *method = smearing_method(smearing);
    int stage_count = method->stage_count(smearing);
    if (stage_count > r->smeared.stage_count) {
        free(r->smeared.stages);
        r->smeared.stages = link_fields_new(r, stage_count);
        r->smeared.stage_count = stage_count;
    }
    if (!failed(r))
        r->smeared.links = method->smear(r, smearing, r->smeared.stages);
    r->smeared.smearing = smearing;
    r->smeared.valid = true;
    return &r->smeared.links;
}

Matrix staple(const Reference *r, const Matrix *u, Rungs a, int site, int mu, int nu) {
    int below = r->next[site][back(nu)];
    Matrix upper = mul(&u[link_at(site, nu)], rung(a, r->next[site][nu]));
    Matrix lower = adj_mul(&u[link_at(below, nu)], rung(a, below));
    Matrix sum = mul_adj(&upper, &u[link_at(r->next[site][mu], nu)]);
    accumulate(&sum, 1, mul(&lower, &u[link_at(r->next[below][mu], nu)]));
    return sum;
}

// Re tr(g^dag S) is a sum of plaquettes with g on one rung and A on the other, either way round.
// The link borders one plaquette ahead in mu and one behind.
Matrix staple_side_gradient(const Reference *r, const Matrix *u, Rungs a, Rungs g, int site, int mu,
                            int nu) {
    int behind = r->next[site][back(mu)];
    const Matrix *front = &u[link_at(r->next[site][mu], nu)], *rear = &u[link_at(behind, nu)];
    Matrix sum = {};
    for (int way = 0; way < 2; way++) {
        Rungs lower = way ? a : g, upper = way ? g : a;
        Matrix path = mul(rung(lower, site), front);
        accumulate(&sum, 1, mul_adj(&path, rung(upper, r->next[site][nu])));
        path = adj_mul(rung(lower, behind), rear);
        accumulate(&sum, 1, mul(&path, rung(upper, r->next[behind][nu])));
    }
    return sum;
}
