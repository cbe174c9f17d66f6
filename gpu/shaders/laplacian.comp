#version 460
// Adds the covariant second difference of the other momenta, each along its own direction.
#define ARGS StepArgs
#include "kernel.glsl"

#include "momenta.glsl"

Matrix other(Position position) {
    return momentum_matrix(load_momentum(args.other.along[ROW], position), from_double(args.step));
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Position behind = neighbour(site, ROW, -1);
    Matrix sum = exact_mul(-2, other(site.position));
    Matrix u = load_gauge(args.links.along[ROW], site.position);
    sum = mul_add(mul(u, other(neighbour(site, ROW, 1))), dagger(u), sum);
    u = load_gauge(args.links.along[ROW], behind);
    kick(args.momenta.along[ROW], site.position, mul_add(mul(dagger(u), other(behind)), u, sum));
}
