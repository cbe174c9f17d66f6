#version 460
// Copies the surface of a box to host memory, or a halo from there: one field a row.
#define ARGS HaloArgs
#include "kernel.glsl"

OPTION(0) TO_HOST = 0;
OPTION(1) SITE_WORDS = 1;

// The spans along the layer are even, so sites 2n and 2n + 1 differ in parity.
Position position_of(uint n) {
    ivec4 c;
    EACH_OF(mu, 4) {
        c[mu] = (args.first[mu] + int(n % args.span[mu])) % globals.extent[mu];
        n /= args.span[mu];
    }
    return position_at(c);
}

void main() {
    uint n = thread_index();
    if (n >= args.count)
        return;
    bool links = args.parities == 2;
    Position position = position_of(links ? n : 2 * n), second = position_of(2 * n + 1);
    position = links || parity_of(position) == args.parity ? position : second;
    Address field = args.fields.along[ROW];
    uint element_bytes = 8 * args.element_words;
    Address on_link = link_address(field, position, 8 * SITE_WORDS, element_bytes);
    Address on_site = vector_address(field, position, 8 * SITE_WORDS, element_bytes);
    Integers device = Integers(links ? on_link : on_site);
    Integers host = Integers(args.host + 8 * (uint64_t(ROW * SITE_WORDS) * args.count + n));
    EACH_OF(word, SITE_WORDS) {
        uint within = word & args.element_words - 1, at = (word - within) * BLOCK + within;
        if (TO_HOST != 0)
            host.at[word * args.count] = device.at[at];
        else
            device.at[at] = host.at[word * args.count];
    }
}
