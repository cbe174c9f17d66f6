#version 460
// Sums of Re tr over the loops on one set of lines, for each further extent in time.
#define ARGS WilsonLoopArgs
#include "kernel.glsl"

#include "sums.glsl"

void main() {
    Site site = this_site();
    // The staple runs down the near side, along the line and up the far side. It ends up here.
    Position top = neighbour(site, TIME, -args.steps);
    Matrix staple = load_su3(args.staples, top);
    ROLLED for (int t = 1; t <= args.steps; t++) {
        staple = mul(staple, load_su3(args.ends, top));
        staple = complete_su3(mul(dagger(load_gauge(args.temporal, top)), staple));
        top = neighbour(site, TIME, t - args.steps);
        add_to_sum(args.sums, t - 1, site.live ? inner(load_su3(args.lines, top), staple) : ZERO);
    }
    if (SPLIT && site.live && args.taller != 0)
        store_su3(args.taller, site.position, staple);
}
