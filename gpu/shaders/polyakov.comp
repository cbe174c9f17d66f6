#version 460
// The sum of the traced Polyakov loops: one thread a spatial site. If time is split, each box
// carries on the product of the one after it.
#define ARGS PolyakovArgs
#include "kernel.glsl"

#include "sums.glsl"

void main() {
    bool live = thread_index() < globals.region.slice_volume;
    ivec4 x = coordinates_of(live ? thread_index() : 0);
    x.w = globals.box[TIME];
    Matrix line = unit_matrix();
    if (SPLIT && globals.origin[TIME] + x.w < globals.whole[TIME])
        line = load_matrix(args.tails, position_at(x));
    while (x.w > 0) {
        x.w--;
        line = mul(load_gauge(args.temporal, position_at(x)), line);
    }
    if (SPLIT && args.sums == 0) {
        if (live)
            store_matrix(args.tails, position_at(x), line);
        return;
    }
    Complex loop = live && globals.origin[TIME] == 0 ? trace(line) : COMPLEX_ZERO;
    add_to_sum(args.sums, 0, loop.x);
    add_to_sum(args.sums, 1, loop.y);
}
