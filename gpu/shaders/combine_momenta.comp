#version 460
// to = keep to + add from
#define ARGS CombineMomentaArgs
#include "kernel.glsl"

#include "momenta.glsl"

int64_t[8] multiple(Double bits, Address field, Position position) {
    int64_t p[8] = int64_t[8](0l, 0l, 0l, 0l, 0l, 0l, 0l, 0l);
    if (is_zero(bits))
        return p;
    real factor = from_double(bits);
    p = load_momentum(field, position);
    EACH_OF(a, 8) {
        if (magnitude(factor) == ONE)
            p[a] *= to_integer(factor);
        else
            p[a] = to_integer(clamp_counted(mul(factor, from_integer(p[a])), two_to(61)));
    }
    return p;
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    int64_t kept[8] = multiple(args.keep, args.to.along[ROW], site.position);
    int64_t added[8] = multiple(args.add, args.from.along[ROW], site.position);
    Integers momentum = momentum_at(args.to.along[ROW], site.position);
    EACH_OF(a, 8) momentum.at[a * BLOCK] = kept[a] + added[a];
}
