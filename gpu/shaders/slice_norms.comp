#version 460
// Squared norms by slice and by corner of the hypercube. Each workgroup serves one sum.
// Correlators fall by many orders, so a first pass finds each sum's largest component, whose
// power of two is then the field's unit.
#define ARGS SliceArgs
#include "kernel.glsl"

#include "maximum.glsl"
#include "sums.glsl"

OPTION(0) FIND_UNITS = 0;

void main() {
    uint sum = group_index() / args.groups_per_sum;
    uint rest = group_index() % args.groups_per_sum * WIDTH + gl_LocalInvocationID.x, corner = sum;
    ivec4 x;
    EACH_OF(mu, 4) {
        if (mu == args.axis) {
            x[mu] = int(sum / 8);
            continue;
        }
        uint cells = globals.box[mu] / 2;
        x[mu] = int(2 * (rest % cells) + corner % 2);
        rest /= cells;
        corner /= 2;
    }
    Position position = position_at(x);
    if (sum >= 8 * globals.box[args.axis] || parity_of(position) != args.parity)
        return;
    sum += 8 * globals.origin[args.axis];
    Vector v = rest == 0 ? load_vector(args.field, position) : zero_vector();
    Address largest = args.units + 8 * sum;
    if (FIND_UNITS != 0) {
        real size = ZERO;
        EACH(i) size = larger(size, largest_part(v.e[i]));
        raise_maximum(largest, size);
        return;
    }
    int exponent = int(Words(largest).at[1] >> 20);
    exponent = exponent == 0 ? 0 : 1023 - exponent;
    EACH(i) v.e[i] = Complex(shifted(v.e[i].x, exponent), shifted(v.e[i].y, exponent));
    add_to_sum(args.sums, sum, norm2(v));
}
