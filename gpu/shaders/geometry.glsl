// Sites and their neighbours.
//
// A position is the site's index with its parity in the top bit. Displacements along different
// directions add: site.position + offset(site, mu, 1) + offset(site, nu, -2).
#define Position uint
const int TIME = 3;
const uint TILE_SITES = 8192;

struct Site {
    ivec4 x;
    Position position;
    bool live; // otherwise padding, which stands in for the last site and must not write
};

uint index_of(Position position) {
    return position & 0x7fffffffu;
}
uint parity_of(Position position) {
    return position >> 31;
}

Position position_at(ivec4 x) {
    uint index = 0;
    UNROLLED for (int mu = 0; mu < 4; mu++) index += x[mu] * globals.stride[mu];
    return index | uint(x.x + x.y + x.z + x.w) << 31;
}

ivec4 vector_of(int32_t values[4]) {
    return ivec4(values[0], values[1], values[2], values[3]);
}

// In the whole lattice.
ivec4 global_coordinates(Site site) {
    return SPLIT ? site.x + vector_of(globals.origin) : site.x;
}

uint64_t global_index(Site site) {
    if (!SPLIT)
        return index_of(site.position);
    ivec4 x = global_coordinates(site);
    uint64_t index = 0;
    UNROLLED for (int mu = 3; mu >= 0; mu--) index = index * globals.whole[mu] + x[mu];
    return index;
}

// Of site number `index` of the dispatch's region.
ivec4 coordinates_of(uint index) {
    ivec4 x;
    UNROLLED for (int mu = 0; mu < 3; mu++) {
        uint rest = index / uint(globals.region.span[mu]);
        x[mu] = int(index - rest * globals.region.span[mu]);
        index = rest;
    }
    x.w = int(index);
    return x;
}

ivec4 placed(ivec4 c) {
    return c + mix(vector_of(globals.region.above), vector_of(globals.region.below),
                   lessThan(c, vector_of(globals.region.cut)));
}

Site site_of_parity(uint half_index, uint parity) {
    uint index = 2 * min(half_index, globals.region.half_volume - 1);
    ivec4 c = coordinates_of(index), x = SPLIT ? placed(c) : c;
    uint odd = (x.x + x.y + x.z + x.w + parity) & 1;
    c.x += int(odd);
    x = SPLIT ? placed(c) : c;
    return Site(x, SPLIT ? position_at(x) : index + odd | parity << 31,
                half_index < globals.region.half_volume);
}

// The workgroups take one piece of a time slice through all times before the next piece, so that
// neighbours in time are still in the cache. Each serves `sites` sites.
uint tiled_group(uint group, uint sites) {
    uint across = globals.region.slice_volume / sites, times = globals.region.span[TIME];
    uint width = TILE_SITES / sites;
    if (width >= across || group >= across * times)
        return group;
    uint start = group / (width * times) * width, within = group - start * times;
    width = min(width, across - start);
    return within / width * across + start + within % width;
}

// This thread's site in a dispatch over both parities.
Site this_site() {
    uint thread = tiled_group(group_index(), WIDTH) * WIDTH + gl_LocalInvocationID.x;
    uint block = thread / BLOCK;
    return site_of_parity(block / 2 * BLOCK + thread % BLOCK, block % 2);
}

// By selection: indexing with a variable would move the vector out of registers.
int coordinate(Site site, int mu) {
    return mu == 0 ? site.x.x : mu == 1 ? site.x.y : mu == 2 ? site.x.z : site.x.w;
}

// For |steps| up to the extent or, if the direction is split, the depth of the halo.
uint offset(Site site, int mu, int steps) {
    int target = coordinate(site, mu) + steps, extent = globals.extent[mu];
    int wrapped = target >= extent ? steps - extent : target < 0 ? steps + extent : steps;
    return uint(wrapped) * globals.stride[mu] + (uint(steps) << 31);
}

Position neighbour(Site site, int mu, int steps) {
    return site.position + offset(site, mu, steps);
}

// The k-th of the three directions other than mu.
int other_direction(int mu, int k) {
    return k + int(k >= mu);
}

// The staggered phase of a hop, and its sign if it crosses the boundary in time.
float hop_sign(Site site, int mu, int steps) {
    int flips = (mu > 0 ? site.x.x : 0) + (mu > 1 ? site.x.y : 0) + (mu > 2 ? site.x.z : 0);
    flips +=
        int(mu == TIME && uint(global_coordinates(site).w + steps) >= uint(globals.whole[TIME]));
    return (flips & 1) == 0 ? 1 : -1;
}
