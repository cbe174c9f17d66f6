#include "physics/integrator.h"

#include <math.h>

const char *const INTEGRATOR_NAMES[] = {"leapfrog", "omelyan", "omf4", "force_gradient", nullptr};

// The minimum-norm schemes of Omelyan, Mryglod and Folk, with two and with five forces a step.
constexpr double OMF2_KICK = 0.1931833275037836;
constexpr double OMF4_KICK1 = 0.08398315262876693;
constexpr double OMF4_KICK2 = 0.6822365335719091;
constexpr double OMF4_KICK3 = 0.5 - OMF4_KICK1 - OMF4_KICK2;
constexpr double OMF4_DRIFT1 = 0.2539785108410595;
constexpr double OMF4_DRIFT2 = -0.03230286765269967;
constexpr double OMF4_DRIFT3 = 1 - 2 * (OMF4_DRIFT1 + OMF4_DRIFT2);

const Scheme SCHEMES[] = {
    [INTEGRATOR_LEAPFROG] = {.order = 2, .drifts = 1, .kick = {0.5, 0.5}, .drift = {1}},
    [INTEGRATOR_OMELYAN] = {.order = 2,
                            .drifts = 2,
                            .kick = {OMF2_KICK, 1 - 2 * OMF2_KICK, OMF2_KICK},
                            .drift = {0.5, 0.5}},
    [INTEGRATOR_OMF4] = {.order = 4,
                         .drifts = 5,
                         .kick = {OMF4_KICK1, OMF4_KICK2, OMF4_KICK3, OMF4_KICK3, OMF4_KICK2,
                                  OMF4_KICK1},
                         .drift = {OMF4_DRIFT1, OMF4_DRIFT2, OMF4_DRIFT3, OMF4_DRIFT2,
                                   OMF4_DRIFT1}},
    [INTEGRATOR_FORCE_GRADIENT] = {.order = 4,
                                   .drifts = 2,
                                   .kick = {1.0 / 6, 2.0 / 3, 1.0 / 6},
                                   .drift = {0.5, 0.5},
                                   .gradient = 1.0 / 24},
};

Level plan_level(const MdSettings *plan, int level) {
    return level ? plan->levels[level - 1] : (Level){plan->integrator, plan->steps};
}

double integrator_stage_count(const MdSettings *settings) {
    double drifts = 1, each = MAX_SCHEME_DRIFTS;
    for (int l = 0; l == 0 || l <= settings->level_count; l++) {
        Level level = plan_level(settings, l);
        if (level.integrator != MD_UNSET)
            each = SCHEMES[level.integrator].drifts;
        drifts *= each * (l ? fmax(1, level.steps) : 1);
    }
    return drifts + 1;
}

// Adds one step of size h from `stage` on, and returns the stage at which it ends. No stage gets
// more than two kicks of a level, and a sum of two does not depend on their order.
static Stage *add_step(const MdSettings *plan, int level, double h, Stage *stage) {
    const Scheme *scheme = &SCHEMES[plan_level(plan, level).integrator];
    for (int i = 0;; i++) {
        if (scheme->gradient != 0 && 2 * i == scheme->drifts) {
            stage->displaced.level = level;
            stage->displaced.kick = scheme->kick[i] * h;
            stage->displaced.displacement = scheme->gradient * h * h;
        } else {
            stage->kick[level] += scheme->kick[i] * h;
        }
        if (i == scheme->drifts)
            return stage;
        double drift = scheme->drift[i] * h;
        if (level == plan->level_count) {
            stage++->drift = drift;
            continue;
        }
        int steps = plan->levels[level].steps;
        for (int step = 0; step < steps; step++)
            stage = add_step(plan, level + 1, drift / steps, stage);
    }
}

Stage *integrator_stages(const MdSettings *plan, int *count) {
    *count = (int)integrator_stage_count(plan);
    Stage *stages = allocate(*count, sizeof *stages);
    add_step(plan, 0, plan->length / plan->steps, stages);
    return stages;
}
