#version 460
// Turns a finished fixed-point derivative into matrices.
#define ARGS MapArgs
#include "kernel.glsl"

#include "accumulator.glsl"

void main() {
    Site site = this_site();
    if (site.live)
        store_matrix(args.to.along[ROW], site.position,
                     load_accumulated(args.from.along[ROW], site.position));
}
