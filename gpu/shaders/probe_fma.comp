#version 460
// The rounding error of a square, which an fma that is not fused finds to be zero.
#define ARGS ProbeArgs
#include "kernel.glsl"

void main() {
    precise float square = args.factor * args.factor,
                  error = fma(args.factor, args.factor, -square);
    Words(args.results).at[0] = floatBitsToUint(error);
}
