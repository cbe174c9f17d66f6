#version 460
// Arithmetic without memory traffic, to be timed.
#define ARGS ProbeArgs
#include "kernel.glsl"

void main() {
    const int CHAINS = 4;
    real factor = mul(THIRD, as_real(args.factor));
    Complex c = Complex(factor, mul(factor, as_real(thread_index() % 2))), z[CHAINS];
    EACH_OF(k, CHAINS) z[k] = Complex(as_real(k), factor);
    ROLLED for (int step = 0; step < PROBE_STEPS / CHAINS / 4; step++) {
        EACH_OF(n, 4) EACH_OF(k, CHAINS) z[k] = mul_add(z[k], c, c);
    }
    Complex sum = add(add(z[0], z[1]), add(z[2], z[3]));
    if (!is_within(norm2(sum), 1e6)) // never, but the compiler cannot know
        Complexes(args.results).at[0] = to_stored(sum);
}
