#version 460
// Moves sites between a field and host memory, one word a thread in the host's order.
#define ARGS TransferArgs
#include "kernel.glsl"

void main() {
    uint rest = thread_index(), word = rest % args.words;
    rest /= args.words;
    uint component = rest % args.components;
    rest /= args.components;
    uint direction = rest % args.directions, site = rest / args.directions;
    if (site >= args.count)
        return;

    site += args.first;
    uint element_bytes = 8 * args.words, site_bytes = element_bytes * args.components;
    Address field = args.field.along[direction];
    Integers device =
        Integers(args.directions == 1 ? vector_address(field, 2 * site, site_bytes, element_bytes)
                                      : link_address(field, position_at(coordinates_of(site)),
                                                     site_bytes, element_bytes));
    uint at = component * BLOCK * args.words + word;
    if (args.to_host != 0)
        Integers(args.host).at[thread_index()] = device.at[at];
    else
        device.at[at] = Integers(args.host).at[thread_index()];
}
