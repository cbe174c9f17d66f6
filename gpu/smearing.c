#include "gpu/smearing.h"

#include "gpu/halo.h"
#include "gpu/links.h"

#include <stdlib.h>

const SmearingSteps *smearing_steps(const Smearing *smearing) {
    static const SmearingSteps *const steps[] = {
        [SMEARING_NONE] = nullptr, [SMEARING_STOUT] = &stout_steps, [SMEARING_HISQ] = &hisq_steps};
    return steps[smearing->kind];
}

Tape tape_record(Gpu *gpu, const Smearing *smearing, Precision precision, bool for_force) {
    const SmearingSteps *steps = smearing_steps(smearing);
    Tape tape = {.smearing = *smearing,
                 .precision = precision,
                 .for_force = for_force,
                 .level_count = steps->level_count(smearing)};
    tape.levels = allocate(tape.level_count, sizeof(Field));
    tape_level(gpu, &tape, 0);
    for (int level = 0; level + 1 < tape.level_count; level++) {
        tape.levels[level + 1] = steps->advance(gpu, &tape, level);
        if (!for_force || level == 0)
            give_back_field(gpu, &tape.levels[level]);
    }
    return tape;
}

Field tape_level(Gpu *gpu, Tape *tape, int level) {
    if (level == 0 && !tape->levels[0].along[0])
        tape->levels[0] = convert_links(gpu, gpu->links, FORMAT_GAUGE, FORMAT_MATRIX,
                                        tape->precision, smearing_steps(&tape->smearing)->reach);
    return tape->levels[level];
}

void tape_free(Gpu *gpu, Tape *tape) {
    for (int level = 0; level < tape->level_count; level++)
        give_back_field(gpu, &tape->levels[level]);
    free(tape->levels);
}

Address take_matrices(Gpu *gpu, const Tape *tape) {
    return take_direction(gpu, link_bytes(FORMAT_MATRIX, tape->precision));
}

Field take_matrix_field(Gpu *gpu, const Tape *tape) {
    return take_field(gpu, link_bytes(FORMAT_MATRIX, tape->precision));
}

void fill_matrices_halo(Gpu *gpu, const Tape *tape, Field matrices, int depth) {
    fill_field_halo(gpu, matrices, FORMAT_MATRIX, tape->precision, depth);
}

void add_local(StapleSum *sum, double weight, Address matrices) {
    if (weight == 0 || !matrices)
        return;
    sum->weights[sum->local_count] = weight;
    sum->locals[sum->local_count++] = matrices;
}

void add_staples(StapleSum *sum, int direction, Address middle) {
    sum->directions[sum->staple_count] = direction;
    sum->middles[sum->staple_count++] = middle;
}

void run_staples(Gpu *gpu, const Tape *tape, const StapleArgs *args, int sum_count, int margin) {
    LAUNCH_WITH_MARGIN(gpu, KERNEL(staples, tape->precision, .rows = sum_count), margin, *args);
}

void add_pair(SideSum *sum, double weight, Address left, Address right) {
    sum->weights[sum->pair_count] = weight;
    sum->left[sum->pair_count] = left;
    sum->right[sum->pair_count++] = right;
}

void run_sides(Gpu *gpu, const Tape *tape, const SideArgs *args) {
    LAUNCH_SITES(gpu, KERNEL(sides, tape->precision, .rows = 3), *args);
}
