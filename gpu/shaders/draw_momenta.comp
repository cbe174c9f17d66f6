#version 460
// The momenta's heat bath.
#define ARGS DrawMomentaArgs
#include "kernel.glsl"

#include "gaussian.glsl"
#include "momenta.glsl"

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    const int dropped = GAUSSIAN_BITS - MOMENTUM_BITS;
    Integers momentum = momentum_at(args.momenta.along[ROW], site.position);
    ROLLED for (int k = 0; k < 4; k++) {
        i64vec2 pair =
            draw_gaussians(args.noise, site, 4 * ROW + k) + (1l << dropped - 1) >> dropped;
        momentum.at[2 * k * BLOCK] = pair.x;
        momentum.at[(2 * k + 1) * BLOCK] = pair.y;
    }
}
