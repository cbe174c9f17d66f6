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
    real square = ZERO;
    EACH_OF(a, 8) {
        real component = exact_mul(two_to(-MOMENTUM_BITS), from_integer(p[a]));
        square = mul_add(component, component, square);
    }
    square = site.live ? square : ZERO;
    if (LARGEST != 0)
        raise_maximum(args.sums, square);
    else
        add_to_sum(args.sums, 0, square);
}
