#version 460
// to = keep to + add from
#define ARGS CombineMomentaArgs
#include "kernel.glsl"

#include "momenta.glsl"

int64_t[8] multiple(real factor, Address field, Position position) {
    int64_t p[8] = int64_t[8](0l, 0l, 0l, 0l, 0l, 0l, 0l, 0l);
    if (factor == 0)
        return p;
    p = load_momentum(field, position);
    EACH_OF(a, 8) {
        if (abs(factor) == 1)
            p[a] *= int64_t(factor);
        else
            p[a] = int64_t(roundEven(clamp_counted(factor * real(p[a]), two_to(61))));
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
