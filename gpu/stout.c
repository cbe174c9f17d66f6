// Stout smearing: level n is the links after n steps.
#include "gpu/links.h"
#include "gpu/smearing.h"

static int level_count(const Smearing *smearing) {
    return smearing->stout_steps + 1;
}

// to = (to, if it accumulates) + the six staples of `links` around `middles`.
static void sum_staples(Gpu *gpu, const Tape *tape, Field to, bool accumulate, Field links,
                        Field middles) {
    StapleArgs args = {.links = links};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        StapleSum *sum = &args.sums[mu];
        *sum = (StapleSum){.to = to.along[mu], .mu = mu, .staple_weight = 1};
        add_local(sum, accumulate, to.along[mu]);
        for (int k = 0; k < 3; k++)
            add_staples(sum, other_direction(mu, k), middles.along[mu]);
    }
    run_staples(gpu, tape, &args, DIMENSIONS, 0);
}

// Returns the smeared links or, given their derivative, that by the staples: see stout.comp.
static Field stout_step(Gpu *gpu, const Tape *tape, Field links, const Field *derivative) {
    SmearArgs args = {.links = links,
                      .other = take_matrix_field(gpu, tape),
                      .derivative = derivative ? *derivative : NO_FIELD,
                      .parameter = tape->smearing.stout_rho};
    sum_staples(gpu, tape, args.other, false, links, links);
    LAUNCH_SITES(gpu, KERNEL(stout, tape->precision, .options = {derivative != nullptr}), args);
    fill_matrices_halo(gpu, tape, args.other, 1);
    return args.other;
}

static Field advance(Gpu *gpu, const Tape *tape, int from) {
    return stout_step(gpu, tape, tape->levels[from], nullptr);
}

static void build(Gpu *gpu, const Tape *tape, QuarkLinks *links) {
    links->one_hop = convert_links(gpu, tape->levels[tape->level_count - 1], FORMAT_MATRIX,
                                   links->route.one_hop, tape->precision, 1);
}

static Field pull_back(Gpu *gpu, Tape *tape, Derivatives derivatives) {
    Field derivative = derivatives.one_hop;
    for (int level = tape->level_count - 2; level >= 0; level--) {
        give_back_field(gpu, &tape->levels[level + 1]);
        Field links = tape_level(gpu, tape, level);
        Field by_staples = stout_step(gpu, tape, links, &derivative);
        sum_staples(gpu, tape, derivative, true, links, by_staples);
        for (int mu = 0; mu < DIMENSIONS; mu++) {
            SideArgs args = {.links = links, .mu = mu};
            for (int k = 0; k < 3; k++) {
                int nu = other_direction(mu, k);
                args.sums[k] = (SideSum){.to = derivative.along[nu], .direction = nu};
                add_pair(&args.sums[k], 1, by_staples.along[mu], links.along[mu]);
            }
            run_sides(gpu, tape, &args);
        }
        give_back_field(gpu, &by_staples);
    }
    return derivative;
}

static int peak_matrices(const Smearing *smearing, bool for_force) {
    return DIMENSIONS * (for_force ? level_count(smearing) + 1 : 2);
}

const SmearingSteps stout_steps = {.reach = 1,
                                   .level_count = level_count,
                                   .advance = advance,
                                   .build = build,
                                   .pull_back = pull_back,
                                   .peak_matrices = peak_matrices};
