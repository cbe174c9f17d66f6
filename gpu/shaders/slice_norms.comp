#version 460
// Squared norms by slice and by corner of the hypercube. Each workgroup serves one sum.
#define ARGS SliceArgs
#include "kernel.glsl"

#include "sums.glsl"

void main() {
    uint sum = group_index() / args.groups_per_sum;
    uint rest = group_index() % args.groups_per_sum * WIDTH + gl_LocalInvocationID.x, corner = sum;
    ivec4 x;
    EACH_OF(mu, 4) {
        if (mu == args.axis) {
            x[mu] = int(sum / 8);
            continue;
        }
        uint cells = globals.extent[mu] / 2;
        x[mu] = int(2 * (rest % cells) + corner % 2);
        rest /= cells;
        corner /= 2;
    }
    Position position = position_at(x);
    if (sum >= 8 * globals.extent[args.axis] || parity_of(position) != args.parity)
        return;
    add_to_sum(args.sums, sum, rest == 0 ? norm2(load_vector(args.field, position)) : 0);
}
