#version 460
// The sum of the traced Polyakov loops: one thread a spatial site.
#define ARGS MeasureArgs
#include "kernel.glsl"

#include "sums.glsl"

void main() {
    bool live = thread_index() < globals.stride[TIME];
    ivec4 x = coordinates_of(live ? thread_index() : 0);
    Matrix line = unit_matrix();
    for (x.w = globals.extent[TIME] - 1; x.w >= 0; x.w--)
        line = mul(load_gauge(args.field.along[TIME], position_at(x)), line);
    Complex loop = live ? trace(line) : COMPLEX_ZERO;
    add_to_sum(args.sums, 0, loop.x);
    add_to_sum(args.sums, 1, loop.y);
}
