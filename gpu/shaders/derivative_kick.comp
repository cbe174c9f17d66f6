#version 460
// Kicks by the action's derivative by the gauge links.
#define ARGS StepArgs
#include "kernel.glsl"

#include "momenta.glsl"

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Matrix u = scale(from_double(args.step), load_gauge(args.links.along[ROW], site.position));
    Matrix derivative = load_matrix(args.other.along[ROW], site.position);
    kick(args.momenta.along[ROW], site.position, mul(u, dagger(derivative)));
}
