#version 460
// Sums of -tr G^2, spatial and temporal, of -tr G *G, and of Re tr over the leaves. Row i takes the
// plane (i, t) and its dual.
#define ARGS MeasureArgs
#include "kernel.glsl"

#define LINKS args.field
#include "paths.glsl"
#include "sums.glsl"

Matrix field_strength(Site site, int mu, int nu, inout real traces) {
    Matrix sum = zero_matrix();
    Position here = site.position;
    ROLLED for (int leaf = 0; leaf < 4; leaf++) {
        int mu_sign = 1 - (leaf & 2), nu_sign = 1 - 2 * (leaf & 1);
        uint a = offset(site, mu, mu_sign), b = offset(site, nu, nu_sign);
        Matrix loop = dagger(step_link(nu, nu_sign, here, here + b));
        loop = mul(dagger(step_link(mu, mu_sign, here + b, here + a + b)), loop);
        loop = mul(step_link(nu, nu_sign, here + a, here + a + b), loop);
        loop = complete_su3(mul(step_link(mu, mu_sign, here, here + a), loop));
        traces = add(traces, trace(loop).x);
        sum = add(exact_mul(0.25 * mu_sign * nu_sign, loop), sum); // half of them run backwards
    }
    return traceless_antihermitian(sum);
}

void main() {
    Site site = this_site();
    real traces = ZERO;
    Matrix magnetic = field_strength(site, (ROW + 1) % 3, (ROW + 2) % 3, traces);
    Matrix electric = field_strength(site, ROW, TIME, traces);
    add_to_sum(args.sums, 0, site.live ? inner(magnetic, magnetic) : ZERO);
    add_to_sum(args.sums, 1, site.live ? inner(electric, electric) : ZERO);
    add_to_sum(args.sums, 2, site.live ? inner(magnetic, electric) : ZERO);
    add_to_sum(args.sums, 3, site.live ? traces : ZERO);
}
