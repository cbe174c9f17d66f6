#version 460
// The sum of tr p^2 over the links, or its largest value.
#define ARGS MeasureArgs
#include "kernel.glsl"

#include "maximum.glsl"
#include "momenta.glsl"
#include "sums.glsl"

OPTION(0) LARGEST = 0;

void main() {
    Site site = this_site();
    int64_t p[8] = load_momentum(args.field.along[ROW], site.position);
    real square = 0;
    EACH_OF(a, 8) square = fma(real(p[a]), real(p[a]), square);
    square *= site.live ? two_to(-2 * MOMENTUM_BITS) : 0;
    if (LARGEST != 0)
        raise_maximum(args.sums, square);
    else
        add_to_sum(args.sums, 0, square);
}
