// The Gaussians of physics/random.h, with the tables read through the texture unit.
#include "box_muller.h"

layout(binding = 1) uniform usamplerBuffer tables;

uint64_t table_entry(int row, uint64_t index, int column) {
    uvec4 texel = texelFetch(tables, row * TABLE_LENGTH + int(index));
    return packUint2x32(column == 0 ? texel.xy : texel.zw);
}

uvec4 philox(uvec4 counter, uvec2 key) {
    for (int round = 0; round < 10; round++) {
        uvec2 high, low;
        umulExtended(uvec2(0xd2511f53u, 0xcd9e8d57u), counter.xz, high, low);
        counter = uvec4(high.y ^ counter.y ^ key.x, low.y, high.x ^ counter.w ^ key.y, low.x);
        key += uvec2(0x9e3779b9u, 0xbb67ae85u);
    }
    return counter;
}

uvec4 random_words(NoiseArgs noise, Site site, uint draw) {
    uvec2 index = unpackUint2x32(global_index(site));
    return philox(uvec4(index.x, index.y | draw << 16, noise.trajectory, noise.label),
                  uvec2(noise.key[0], noise.key[1]));
}

// Multiples of 2^-GAUSSIAN_BITS.
i64vec2 draw_gaussians(NoiseArgs noise, Site site, uint draw) {
    uvec4 words = random_words(noise, site, draw);
    GaussianPair pair = box_muller(packUint2x32(words.xy) | 1ul, packUint2x32(words.zw));
    return i64vec2(pair.cosine, pair.sine);
}
