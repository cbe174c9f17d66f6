#version 460
// The derivative of staples by their side links, one direction a row.
#define ARGS SideArgs
#include "kernel.glsl"

#define SUM args.sums[ROW]

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Position here = site.position, behind = neighbour(site, args.mu, -1);
    uint up = offset(site, SUM.direction, 1);
    Address sides = args.links.along[SUM.direction];
    Matrix side_ahead = load_matrix(sides, neighbour(site, args.mu, 1));
    Matrix side_behind = load_matrix(sides, behind);
    Matrix sum = load_matrix(SUM.to, here);
    // A staple that bends down is one that bends up, with left and right exchanged.
    ROLLED for (uint n = 0; n < 2 * SUM.pair_count; n++) {
        Address left = SUM.left[n / 2], right = SUM.right[n / 2];
        Address low = n % 2 == 0 ? left : right, high = n % 2 == 0 ? right : left;
        real weight = from_double(SUM.weights[n / 2]);
        Matrix corner = scale(weight, mul(load_matrix(low, here), side_ahead));
        sum = mul_add(corner, dagger(load_matrix(high, here + up)), sum);
        corner = scale(weight, mul(dagger(load_matrix(low, behind)), side_behind));
        sum = mul_add(corner, load_matrix(high, behind + up), sum);
    }
    store_matrix(SUM.to, here, sum);
}
