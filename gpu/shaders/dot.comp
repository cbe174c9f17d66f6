#version 460
// a^dag b. Of a field with itself, only the real part is summed.
#define ARGS DotArgs
#include "kernel.glsl"

#include "sums.glsl"

void main() {
    Site site = site_of_parity(thread_index(), 0);
    Complex term = inner(load_vector(args.a, site.position), load_vector(args.b, site.position));
    add_to_sum(args.sums, 0, site.live ? term.x : ZERO);
    if (args.a != args.b)
        add_to_sum(args.sums, 1, site.live ? term.y : ZERO);
}
