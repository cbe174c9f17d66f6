// Stout smearing. Each step is U' = exp(Q) U with Q = rho TA(C U^dag), where C sums U's six
// staples. Stage k holds the links after k + 1 steps.
#include "validation/reference/smearing.h"

static int stage_count(Smearing smearing) {
    return smearing.kind == SMEARING_STOUT ? smearing.stout_steps : 0;
}

static Matrix *links_after(const Reference *r, const Matrix *stages, int steps) {
    return steps ? (Matrix *)stages + (size_t)(steps - 1) * link_count(r) : r->links;
}

static Matrix staple_sum(const Reference *r, const Matrix *u, const Matrix *middle, int link) {
    int site = link / DIMENSIONS, mu = link % DIMENSIONS;
    Matrix sum = {};
    for (int nu = 0; nu < DIMENSIONS; nu++)
        if (nu != mu)
            accumulate(&sum, 1, staple(r, u, rungs_of(middle, mu), site, mu, nu));
    return sum;
}

static Matrix exponent(double rho, const Matrix *staples, const Matrix *u) {
    return scaled(rho, traceless_antihermitian(mul_adj(staples, u)));
}

static QuarkLinks smear(Reference *r, Smearing smearing, Matrix *stages) {
    for (int step = 0; step < stage_count(smearing); step++) {
        const Matrix *u = links_after(r, stages, step);
        Matrix *smeared = links_after(r, stages, step + 1);
        PARALLEL_FOR (link, link_count(r)) {
            Matrix staples = staple_sum(r, u, u, link);
            Matrix q = exponent(smearing.stout_rho, &staples, &u[link]);
            Matrix rotation = exponential(&q);
            smeared[link] = mul(&rotation, &u[link]);
        }
    }
    return (QuarkLinks){.one = links_after(r, stages, stage_count(smearing))};
}

// Turns `gradient` from that by U' into that by U. `by_staples` is scratch.
static void pull_back_step(const Reference *r, double rho, const Matrix *u, Matrix *gradient,
                           Matrix *by_staples) {
    PARALLEL_FOR (link, link_count(r)) {
        Matrix staples = staple_sum(r, u, u, link);
        Matrix q_adjoint = adjoint(exponent(rho, &staples, &u[link]));
        Matrix by_rotation = mul_adj(&gradient[link], &u[link]);
        // The adjoint of exp's derivative at Q is its derivative at Q^dag; TA is its own adjoint.
        Matrix by_loop =
            scaled(rho, traceless_antihermitian(exponential_derivative(&q_adjoint, &by_rotation)));
        Matrix inverse_rotation = exponential(&q_adjoint);
        gradient[link] = mul(&inverse_rotation, &gradient[link]);
        accumulate(&gradient[link], 1, adj_mul(&by_loop, &staples));
        by_staples[link] = mul(&by_loop, &u[link]);
    }
    PARALLEL_FOR (link, link_count(r)) {
        int site = link / DIMENSIONS, nu = link % DIMENSIONS;
        accumulate(&gradient[link], 1, staple_sum(r, u, by_staples, link));
        for (int mu = 0; mu < DIMENSIONS; mu++)
            if (mu != nu)
                accumulate(&gradient[link], 1,
                           staple_side_gradient(r, u, rungs_of(u, mu), rungs_of(by_staples, mu),
                                                site, mu, nu));
    }
}

static void pull_back(Reference *r, Smearing smearing, const Matrix *stages, QuarkLinks gradient) {
    Matrix *scratch = stage_count(smearing) ? link_fields_new(r, 1) : nullptr;
    for (int step = stage_count(smearing) - 1; scratch && step >= 0; step--)
        pull_back_step(r, smearing.stout_rho, links_after(r, stages, step), gradient.one, scratch);
    free(scratch);
}

const SmearingMethod STOUT_METHOD = {
    .scratch_fields = 1, .stage_count = stage_count, .smear = smear, .pull_back = pull_back};
