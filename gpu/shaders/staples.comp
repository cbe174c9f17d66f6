#version 460
// Sums of staples and of matrices at the site, one sum a row: every smearing is made of these.
#define ARGS StapleArgs
#include "kernel.glsl"

#define SUM args.sums[ROW]

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Position here = site.position;
    uint ahead = offset(site, SUM.mu, 1);
    Matrix sum = zero_matrix();
    ROLLED for (uint j = 0; j < SUM.staple_count; j++) {
        int nu = SUM.directions[j];
        Address sides = args.links.along[nu], middle = SUM.middles[j];
        Position up = neighbour(site, nu, 1), down = neighbour(site, nu, -1);
        Matrix corner = mul(load_matrix(sides, here), load_matrix(middle, up));
        sum = mul_add(corner, dagger(load_matrix(sides, here + ahead)), sum);
        corner = mul(dagger(load_matrix(sides, down)), load_matrix(middle, down));
        sum = mul_add(corner, load_matrix(sides, down + ahead), sum);
    }
    sum = scale(from_double(SUM.staple_weight), sum);
    ROLLED for (uint i = 0; i < SUM.local_count; i++) sum =
        scale_add(from_double(SUM.weights[i]), load_matrix(SUM.locals[i], here), sum);
    store_matrix(SUM.to, here, sum);
}
