#version 460
// D on a batch of vectors. In a solve it is one half step of the Golub-Kahan recurrence,
//     to = D from / |from| + (|from| / |previous|) previous,
// and also sums |to|^2. With four rows each takes one direction, which shortens the latency on
// small lattices; the directions are added in the same order either way.
#define ARGS HopArgs
#include "kernel.glsl"

OPTION(0) ONE_HOP = FORMAT_GAUGE;
OPTION(1) BATCH = 1;
const bool COARSE = ONE_HOP == FORMAT_COARSE_MATRIX || ONE_HOP == FORMAT_COARSE_SU3;
const bool NAIK = ONE_HOP == FORMAT_WIDE_MATRIX || ONE_HOP == FORMAT_PACKED_MATRIX ||
                  ONE_HOP == FORMAT_COARSE_MATRIX;

#define NORM_LIMBS (1 + FULL)
#define STAGED_WORDS (MAX_BATCH * NORM_LIMBS)
#include "state.glsl"
#include "sums.glsl"
#if FULL
#include "wide_packing.glsl"
#else
#include "packing.glsl"
#endif

#define EACH_SOURCE(r) EACH_OF(r, BATCH)

shared Stored by_direction[ROWS > 1 ? 4 * BATCH * 3 * WIDTH : 1];
#define SHARED_ENTRY(mu, r, i)                                                                     \
    by_direction[(((mu) * BATCH + (r)) * 3 + (i)) * WIDTH + gl_LocalInvocationID.x]

Matrix load_link(int mu, Position position, int reach) {
#if FULL
    return reach == 1                ? load_wide(args.three_hop.along[mu], position, WIDE_U3)
           : NAIK                    ? load_wide(args.one_hop.along[mu], position, WIDE_MATRIX)
           : ONE_HOP == FORMAT_GAUGE ? load_gauge(args.one_hop.along[mu], position)
                                     : load_su3(args.one_hop.along[mu], position);
#else
#define LOAD(links, kind)                                                                          \
    (COARSE ? load_packed(links.along[mu], position, COARSE_##kind)                                \
            : load_packed(links.along[mu], position, PACKED_##kind))
    return reach == 1 ? LOAD(args.three_hop, U3)
           : NAIK     ? LOAD(args.one_hop, MATRIX)
                      : LOAD(args.one_hop, SU3);
#endif
}

// Both ends of a link round it alike, which keeps D anti-Hermitian.
void add_hop(inout Vector sums[BATCH], Site site, int mu, int reach, int sign) {
    int steps = sign * (1 + 2 * reach);
    Position far = neighbour(site, mu, steps);
    Matrix u = load_link(mu, sign > 0 ? site.position : far, reach);
    if (mu == TIME)
        u = scale(exact_mul(hop_sign(site, mu, steps), from_doubles(args.weights.temporal[reach])),
                  u);
    u = sign > 0 ? u : neg(dagger(u));
    EACH_SOURCE(r) sums[r] = mul_add(u, load_vector(args.from[r], far), sums[r]);
}

// A spatial direction's hops share their phase, so it is cheaper to weigh their sum than each link.
real weight_of_sum(Site site, int mu) {
    return mu == TIME ? ONE
                      : exact_mul(hop_sign(site, mu, 1), from_double(args.weights.spatial[0]));
}

void hops_along(out Vector sums[BATCH], Site site, int mu) {
    EACH_SOURCE(r) sums[r] = zero_vector();
    UNROLLED for (int reach = int(NAIK); reach >= 0; reach--) {
        UNROLLED_IF_NATIVE for (int sign = 1; sign >= -1; sign -= 2) {
            add_hop(sums, site, mu, reach, sign);
        }
        if (reach == 1 && mu != TIME)
            EACH_SOURCE(r) sums[r] = scale(from_double(args.naik_ratio), sums[r]);
    }
}

// Source r ends up in row r % ROWS.
void all_hops(out Vector totals[BATCH], Site site) {
    Vector sums[BATCH];
    EACH_SOURCE(r) totals[r] = zero_vector();
    if (ROWS == 1) {
        UNROLLED_IF_NATIVE for (int mu = 0; mu < 4; mu++) {
            hops_along(sums, site, mu);
            EACH_SOURCE(r) totals[r] = scale_add(weight_of_sum(site, mu), sums[r], totals[r]);
        }
        return;
    }
    hops_along(sums, site, ROW);
    EACH_SOURCE(r) EACH(i) SHARED_ENTRY(ROW, r, i) = to_stored(sums[r].e[i]);
    barrier();
    EACH_SOURCE(r) if (r == ROW) EACH_OF(mu, 4) {
        EACH(i) sums[r].e[i] = from_stored(SHARED_ENTRY(mu, r, i));
        totals[r] = scale_add(weight_of_sum(site, mu), sums[r], totals[r]);
    }
}

Vector half_step(int r, Vector hopped, Position position) {
    Vector old = load_vector(args.previous[r], position);
    if ((args.starting >> r & 1) != 0)
        return old;
    State state = State(args.states[r]);
    real previous = root(squared_norm(state, args.step));
    real current = root(squared_norm(state, args.step + 1));
    real ratio = is_positive(previous) ? div(current, previous) : ZERO;
    real inverse = is_positive(current) ? div(ONE, current) : ZERO;
    return scale_add(ratio, old, scale(inverse, hopped));
}

void main() {
    bool solving = args.solving != 0, running[BATCH], any_running = false;
    EACH_SOURCE(r) {
        running[r] = !solving || State(args.states[r]).of.halted == 0;
        any_running = any_running || running[r];
    }
    if (!any_running)
        return;

    uint groups = gl_NumWorkGroups.x * gl_NumWorkGroups.y;
    uint group = args.reversed != 0 ? groups - 1 - group_index() : group_index();
    Site site =
        site_of_parity(tiled_group(group, 2 * WIDTH) * WIDTH + gl_LocalInvocationID.x, args.parity);
    Vector totals[BATCH];
    all_hops(totals, site);

    EACH_SOURCE(r) {
        real square = ZERO;
        if (site.live && running[r] && r % ROWS == ROW) {
            Vector v = solving ? half_step(r, totals[r], site.position) : totals[r];
            store_vector(args.to[r], site.position, v);
            square =
                solving ? exact_mul(two_to(NORM_UNIT_BITS), checked_term(norm2(v), 128)) : ZERO;
        }
        EACH_OF(k, NORM_LIMBS) stage_limb(r * NORM_LIMBS + k, square, k == NORM_LIMBS - 1);
    }
    barrier();
    uint word = gl_LocalInvocationIndex;
    if (solving && word < BATCH * NORM_LIMBS) // the norms come first in a state
        flush_word(word,
                   args.states[word / NORM_LIMBS] + 16 * (args.step + 2) + 8 * (word % NORM_LIMBS));
}
