#version 460
// Moves sites between a field and host memory, one word a thread in the host's order. The host sees
// a quark field as doubles.
#define ARGS TransferArgs
#include "kernel.glsl"

// Not arguments: lavapipe would compile those into the kernel anew at each launch, and leak it.
OPTION(0) TO_HOST = 0;
OPTION(1) DIRECTIONS = 1;

void main() {
    uint rest = thread_index(), word = rest % args.words;
    rest /= args.words;
    uint component = rest % args.components;
    rest /= args.components;
    uint direction = rest % DIRECTIONS, site = rest / DIRECTIONS;
    if (site >= args.count)
        return;

    site += args.first;
    uint element_bytes = 8 * args.words, site_bytes = element_bytes * args.components;
    Address field = args.field.along[direction];
    Position position = position_at(coordinates_of(DIRECTIONS == 1 ? 2 * site : site));
    Integers device =
        Integers(DIRECTIONS == 1 ? vector_address(field, position, site_bytes, element_bytes)
                                 : link_address(field, position, site_bytes, element_bytes));
    uint at = component * BLOCK * args.words + word;
    if (TO_HOST != 0) {
        uint64_t bits = device.at[at];
        Integers(args.host).at[thread_index()] =
            int64_t(DIRECTIONS == 1 ? to_double(from_word(bits)) : bits);
    } else {
        uint64_t bits = Integers(args.host).at[thread_index()];
        device.at[at] = int64_t(DIRECTIONS == 1 ? to_word(from_double(bits)) : bits);
    }
}
