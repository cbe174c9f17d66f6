#version 460
// For timing: the plain alternatives to the table Gaussians and to the fixed-point atomics.
#define ARGS DrawMomentaArgs
#include "kernel.glsl"

#include "accumulator.glsl"
#include "gaussian.glsl"
#include "momenta.glsl"

OPTION(0) JOB = PROBE_BUILT_IN_GAUSSIANS;

// Good to about 1e-6, with tails that end at 6.7 standard deviations.
void draw_with_built_ins(Address field, Site site) {
    Integers momentum = momentum_at(field, site.position);
    ROLLED for (int k = 0; k < 4; k++) {
        vec2 uniforms = (vec2(random_words(args.noise, site, 4 * ROW + k).yw) + 0.5) * two_to(-32);
        float angle = 6.283185307 * uniforms.y;
        vec2 pair = sqrt(-2 * log(uniforms.x)) * vec2(cos(angle), sin(angle));
        EACH_OF(i, 2) momentum.at[(2 * k + i) * BLOCK] = int64_t(pair[i] * two_to(MOMENTUM_BITS));
    }
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Address field = args.momenta.along[ROW];
    Matrix term;
    EACH(i) EACH(j) term.e[i][j] = Complex(as_real(site.x[i] + 1), as_real(site.x[j] + 1));
    if (JOB == PROBE_BUILT_IN_GAUSSIANS)
        draw_with_built_ins(field, site);
    else if (JOB == PROBE_ATOMIC_ADDS)
        accumulate(field, site.position, term);
    else
        store_matrix(field, site.position, add(load_matrix(field, site.position), term));
}
