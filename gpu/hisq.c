// HISQ: the levels are U, its path sum Y, and Y's projection W. The one-hop links are W's path sum.
//
// With S_a the two staples along a, and a, b, c the directions other than the link's, the paths
// nest:
//     inner_a = S_a U
//     outer_a = c3 U + cL inner_a + c5 (inner_b + inner_c) + c7 (S_b inner_c + S_c inner_b)
//     sum     = (c1 - 6 cL) U + sum_a S_a outer_a
// where 6 cL U makes up for the paths of S_a S_a that turn back. Each S_a is self-adjoint, so the
// derivative by the middle links is the same three passes.
//
// No path strays more than two steps in one direction. So on a split lattice, the first two passes
// also cover one layer of the halo, and need no exchange between them.
#include "gpu/links.h"
#include "gpu/smearing.h"

enum { LEVEL_U, LEVEL_Y, LEVEL_W, LEVELS };
constexpr int PATH_REACH = 2;
constexpr int NAIK_REACH = 3;

typedef struct {
    double c1, c3, c5, c7, lepage;
} Paths;

static const Paths FIRST_LEVEL = {1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0};
static const Paths SECOND_LEVEL = {1, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8};

// The partial sums around one field of middle links, by the index k of the other direction.
typedef struct {
    Address middle, inner[3], outer[3];
} Nest;

static Nest nest_staples(Gpu *gpu, const Tape *tape, Field links, Paths paths, int mu,
                         Address middle) {
    Nest nest = {.middle = middle};
    StapleArgs args = {.links = links};
    for (int a = 0; a < 3; a++) {
        nest.inner[a] = take_matrices(gpu, tape);
        args.sums[a] = (StapleSum){.to = nest.inner[a], .mu = mu, .staple_weight = 1};
        add_staples(&args.sums[a], other_direction(mu, a), middle);
    }
    run_staples(gpu, tape, &args, 3, 1);

    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        nest.outer[a] = take_matrices(gpu, tape);
        StapleSum *sum = &args.sums[a];
        *sum = (StapleSum){.to = nest.outer[a], .mu = mu, .staple_weight = paths.c7};
        add_local(sum, paths.c3, middle);
        add_local(sum, paths.lepage, nest.inner[a]);
        add_local(sum, paths.c5, nest.inner[b]);
        add_local(sum, paths.c5, nest.inner[c]);
        add_staples(sum, other_direction(mu, b), nest.inner[c]);
        add_staples(sum, other_direction(mu, c), nest.inner[b]);
    }
    run_staples(gpu, tape, &args, 3, 1);
    return nest;
}

static void nest_free(Gpu *gpu, Nest *nest) {
    for (int a = 0; a < 3; a++) {
        give_back(gpu, &nest->inner[a]);
        give_back(gpu, &nest->outer[a]);
    }
}

static void close_paths(Gpu *gpu, const Tape *tape, Field links, Paths paths, int mu,
                        const Nest *nest, Address to, bool accumulate) {
    StapleArgs args = {.links = links, .sums = {{.to = to, .mu = mu, .staple_weight = 1}}};
    add_local(args.sums, accumulate, to);
    add_local(args.sums, paths.c1 - 6 * paths.lepage, nest->middle);
    for (int a = 0; a < 3; a++)
        add_staples(args.sums, other_direction(mu, a), nest->outer[a]);
    run_staples(gpu, tape, &args, 1, 0);
}

static Field path_sum(Gpu *gpu, const Tape *tape, Field links, Paths paths) {
    Field sum = take_matrix_field(gpu, tape);
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        Nest nest = nest_staples(gpu, tape, links, paths, mu, links.along[mu]);
        close_paths(gpu, tape, links, paths, mu, &nest, sum.along[mu], false);
        nest_free(gpu, &nest);
    }
    return sum;
}

// Adds the derivative by `links` to `to`, from that by their path sum.
static void pull_back_paths(Gpu *gpu, const Tape *tape, Field links, Paths paths, Field by_sum,
                            Field to) {
    // The three-link staple is both the innermost and the outermost: count it once.
    Paths longer = paths;
    longer.c3 = 0;
    fill_matrices_halo(gpu, tape, by_sum, PATH_REACH);
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        Nest back = nest_staples(gpu, tape, links, paths, mu, by_sum.along[mu]);
        close_paths(gpu, tape, links, paths, mu, &back, to.along[mu], true);
        Nest forth = nest_staples(gpu, tape, links, longer, mu, links.along[mu]);
        SideArgs args = {.links = links, .mu = mu};
        for (int b = 0; b < 3; b++) {
            int a = (b + 1) % 3, c = (b + 2) % 3, nu = other_direction(mu, b);
            SideSum *sum = &args.sums[b];
            *sum = (SideSum){.to = to.along[nu], .direction = nu};
            add_pair(sum, 1, back.middle, forth.outer[b]);
            add_pair(sum, 1, back.outer[b], forth.middle);
            add_pair(sum, paths.c7, back.inner[a], forth.inner[c]);
            add_pair(sum, paths.c7, back.inner[c], forth.inner[a]);
        }
        run_sides(gpu, tape, &args);
        nest_free(gpu, &forth);
        nest_free(gpu, &back);
    }
}

static int level_count(const Smearing *) {
    return LEVELS;
}

static Field advance(Gpu *gpu, const Tape *tape, int from) {
    if (from == LEVEL_U)
        return path_sum(gpu, tape, tape->levels[from], FIRST_LEVEL);
    SmearArgs args = {.links = tape->levels[from], .other = take_matrix_field(gpu, tape)};
    LAUNCH_SITES(gpu, KERNEL(project, tape->precision), args);
    fill_matrices_halo(gpu, tape, args.other, NAIK_REACH);
    return args.other;
}

static void build(Gpu *gpu, const Tape *tape, QuarkLinks *links) {
    Paths paths = SECOND_LEVEL;
    paths.c1 += links->dirac.naik_epsilon / 8;
    Field sum = path_sum(gpu, tape, tape->levels[LEVEL_W], paths);
    fill_matrices_halo(gpu, tape, sum, 1);
    links->one_hop =
        convert_links(gpu, sum, FORMAT_MATRIX, links->route.one_hop, tape->precision, 1);
    give_back_field(gpu, &sum);
    links->three_hop = take_field(gpu, link_bytes(links->route.three_hop, tape->precision));
    SmearArgs args = {.links = tape->levels[LEVEL_W], .other = links->three_hop};
    Kernel kernel = KERNEL(naik, tape->precision, .options = {false, links->route.three_hop});
    LAUNCH_WITH_MARGIN(gpu, kernel, NAIK_REACH, args);
}

static Field pull_back(Gpu *gpu, Tape *tape, Derivatives derivatives) {
    int bytes = link_bytes(FORMAT_MATRIX, tape->precision);
    Field by_w = derivatives.last_level;
    if (!by_w.along[0])
        by_w = take_zeroed_field(gpu, bytes);
    SmearArgs args = {
        .links = tape->levels[LEVEL_W], .other = derivatives.three_hop, .derivative = by_w};
    fill_matrices_halo(gpu, tape, derivatives.three_hop, NAIK_REACH - 1);
    LAUNCH_SITES(gpu, KERNEL(naik, tape->precision, .options = {true}), args);
    give_back_field(gpu, &derivatives.three_hop);
    pull_back_paths(gpu, tape, tape->levels[LEVEL_W], SECOND_LEVEL, derivatives.one_hop, by_w);

    args = (SmearArgs){.links = tape->levels[LEVEL_Y],
                       .derivative = by_w,
                       .parameter = tape->smearing.force_filter};
    LAUNCH_SITES(gpu, KERNEL(project, tape->precision, .options = {true}), args);
    give_back_field(gpu, &tape->levels[LEVEL_W]);
    give_back_field(gpu, &tape->levels[LEVEL_Y]);
    Field by_u = derivatives.one_hop;
    copy_field(gpu, by_u, NO_FIELD, bytes);
    pull_back_paths(gpu, tape, tape_level(gpu, tape, LEVEL_U), FIRST_LEVEL, by_w, by_u);
    give_back_field(gpu, &by_w);
    return by_u;
}

static int peak_matrices(const Smearing *, bool for_force) {
    // In a force: Y, W, three derivatives and a path sum. Otherwise links and their path sum.
    const int nest = 6;
    return for_force ? DIMENSIONS * 6 + nest : DIMENSIONS * 2 + nest;
}

const SmearingSteps hisq_steps = {.naik = true,
                                  .reach = PATH_REACH,
                                  .level_count = level_count,
                                  .advance = advance,
                                  .build = build,
                                  .pull_back = pull_back,
                                  .peak_matrices = peak_matrices};
