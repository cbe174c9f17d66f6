#version 460
// One term's derivative by the links of D. With psi = x on even sites and D x on odd ones, a link
// from s to s' gets +-weight psi(s) psi(s')^dag from each pole: summed in registers, and then
// added by integer atomics.
#define ARGS OuterArgs
#include "kernel.glsl"

#include "accumulator.glsl"
#include "momenta.glsl"

OPTION(0) TARGET = OUTER_KICK;

Matrix weighted(Matrix sum, Site site, int reach) {
    Complex weight = ROW == TIME ? conj(from_doubles(args.weights.temporal[reach]))
                                 : Complex(from_double(args.weights.spatial[reach]), ZERO);
    float sign = hop_sign(site, ROW, 1 + 2 * reach) * (parity_of(site.position) == 0 ? 2 : -2);
    return scale(exact_mul(sign, weight), sum);
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    uint parity = parity_of(site.position);
    Position one = neighbour(site, ROW, 1), three = neighbour(site, ROW, 3);
    Matrix near = zero_matrix(), far = zero_matrix();
    ROLLED for (uint pole = 0; pole < args.pole_count; pole++) {
        Address own = args.poles[pole].on_parity[parity],
                other = args.poles[pole].on_parity[1 - parity];
        Vector psi = scale(from_double(args.poles[pole].weight), load_vector(own, site.position));
        near = outer_add(psi, load_vector(other, one), near);
        if (TARGET == OUTER_NAIK)
            far = outer_add(psi, load_vector(other, three), far);
    }

    near = weighted(near, site, 0);
    if (TARGET == OUTER_KICK) {
        Matrix u = load_gauge(args.links.along[ROW], site.position);
        kick(args.momenta.along[ROW], site.position, mul(u, dagger(near)));
        return;
    }
    accumulate(args.one_hop.along[ROW], site.position, near);
    if (TARGET == OUTER_NAIK) {
        accumulate(args.three_hop.along[ROW], site.position, weighted(far, site, 1));
        if (!is_zero(args.epsilon_weight))
            accumulate(args.epsilon.along[ROW], site.position,
                       scale(from_double(args.epsilon_weight), near));
    }
}
