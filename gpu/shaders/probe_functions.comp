#version 460
// The device's built-in functions beside those that the kernels use.
#define ARGS ProbeArgs
#include "kernel.glsl"

#include "exponential.glsl"
#include "gaussian.glsl"

ARRAY(Values, FunctionValues, 8);

void main() {
    uint point = thread_index() * 0x9e3779b9u >> 8 | 1u << 23;
    float x = point * two_to(-24);
    Matrix generator = zero_matrix();
    generator.e[0][0].y = as_real(x);
    generator.e[1][1].y = as_real(-x);
    Exponential e = exponential(generator, 1);
    Values(args.results).at[thread_index()] = FunctionValues(
        int64_t(on_circle(1ul << 60, uint64_t(point) << 40).sine),
        negative_log(uint64_t(point) << 40), to_double(evaluate(e, e.value).e[0][0].x),
        sin(6.283185307 * x), log(x), exp(x), x);
}
