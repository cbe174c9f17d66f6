#version 460
// Sums of Re tr over the loops of one spatial length, for each extent in time.
#define ARGS WilsonLoopArgs
#include "kernel.glsl"

#include "sums.glsl"

void main() {
    Site site = this_site();
    Address temporal = args.links.along[TIME], lines = args.lines.along[ROW];
    uint across = offset(site, ROW, args.span);
    // The staple that runs down the near side, along the line and up the far side.
    Matrix staple = load_su3(lines, site.position);
    Position top = site.position;
    ROLLED for (int t = 1; t <= args.max_t; t++) {
        staple = mul(staple, load_gauge(temporal, top + across));
        staple = complete_su3(mul(dagger(load_gauge(temporal, top)), staple));
        top = neighbour(site, TIME, t);
        add_to_sum(args.sums, t - 1, site.live ? inner(load_su3(lines, top), staple) : ZERO);
    }
}
