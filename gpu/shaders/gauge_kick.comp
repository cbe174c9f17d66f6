#version 460
// The force of the gauge action.
#define ARGS GaugeKickArgs
#include "kernel.glsl"

#define LINKS args.links
#include "momenta.glsl"
#include "paths.glsl"

OPTION(0) RECTANGLES = 0;
OPTION(1) PARALLELOGRAMS = 0;

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Matrix staples = planar_staples(site, ROW, from_double(args.plaquette),
                                    from_double(args.rectangle), RECTANGLES != 0);
    if (PARALLELOGRAMS != 0)
        staples =
            scale_add(from_double(args.parallelogram), parallelogram_staples(site, ROW), staples);
    Matrix loops = mul(link(ROW, site.position), dagger(staples));
    kick(args.momenta.along[ROW], site.position, scale(neg(THIRD), loops));
}
