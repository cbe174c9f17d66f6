#version 460
// Noise, point and wall sources.
#define ARGS SourceArgs
#include "kernel.glsl"

#include "gaussian.glsl"

void main() {
    Site site = site_of_parity(thread_index(), args.parity);
    if (!site.live)
        return;
    bool filled = true;
    EACH_OF(mu, 4)
    filled = filled && global_coordinates(site)[mu] % args.stride[mu] == args.first[mu];
    Complexes v = vector_at(args.field, site.position);
    ROLLED for (int c = 0; c < 3; c++) {
        Complex value = filled && c == args.colour ? COMPLEX_ONE : COMPLEX_ZERO;
        if (filled && args.colour < 0)
            value = mul(exact_mul(two_to(-GAUSSIAN_BITS), SQRT_HALF),
                        from_integers(draw_gaussians(args.noise, site, c)));
        v.at[c * BLOCK] = to_stored(value);
    }
}
