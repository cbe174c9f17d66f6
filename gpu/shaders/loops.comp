#version 460
// Sums of Re tr over the small loops. Plaquettes count twice, and parallelograms six times.
#define ARGS MeasureArgs
#include "kernel.glsl"

#define LINKS args.field
#include "paths.glsl"
#include "sums.glsl"

OPTION(0) PARALLELOGRAMS = 0;

void main() {
    Site site = this_site();
    int mu = ROW;
    Position here = site.position, ahead = neighbour(site, mu, 1);
    Matrix u = link(mu, here), line = complete_su3(mul(u, link(mu, ahead)));
    real sums[LOOP_SUMS] = real[LOOP_SUMS](ZERO, ZERO, ZERO, ZERO, ZERO);
    ROLLED for (int k = 0; k < 3; k++) {
        int nu = other_direction(mu, k);
        uint up = offset(site, nu, 1);
        Matrix corner = complete_su3(mul(link(nu, here), link(mu, here + up)));
        real plaquette = inner(corner, complete_su3(mul(u, link(nu, ahead))));
        bool temporal = mu == TIME || nu == TIME;
        sums[LOOP_SPATIAL] = add(sums[LOOP_SPATIAL], temporal ? ZERO : plaquette);
        sums[LOOP_TEMPORAL] = add(sums[LOOP_TEMPORAL], temporal ? plaquette : ZERO);
        real rectangle = inner(complete_su3(mul(corner, link(mu, ahead + up))),
                               complete_su3(mul(line, link(nu, neighbour(site, mu, 2)))));
        sums[LOOP_RECTANGLE] = add(sums[LOOP_RECTANGLE], rectangle);
    }
    if (PARALLELOGRAMS != 0)
        sums[LOOP_PARALLELOGRAM] = inner(u, parallelogram_staples(site, mu));
    sums[LOOP_LINK] = trace(u).x;
    EACH_OF(n, LOOP_SUMS) add_to_sum(args.sums, n, site.live ? sums[n] : ZERO);
}
