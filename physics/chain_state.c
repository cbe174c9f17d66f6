#include "physics/chain_state.h"

#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

constexpr int STATE_VERSION = 2;

typedef enum { REAL, INTEGER, LONG_INTEGER } Kind;

// A member of a struct: one number, or a list. The names are part of the checkpoint's format.
typedef struct {
    const char *name;
    Kind kind;
    int capacity; // of a list; else 0
    size_t offset, stride;
    size_t length; // the offset of the int that holds a list's length; 0 if it is always full
} Field;

#define NUMBER(type, name, kind, member) {name, kind, 0, offsetof(type, member), 0, 0}
#define MD_NUMBER(kind, member) NUMBER(MdSettings, #member, kind, member)
#define MD_LIST(name, kind, capacity, member, element, count)                                      \
    {name,                                                                                         \
     kind,                                                                                         \
     capacity,                                                                                     \
     offsetof(MdSettings, member),                                                                 \
     sizeof(element),                                                                              \
     offsetof(MdSettings, count)}
#define REALS(name, capacity, member, length)                                                      \
    {name, REAL, capacity, offsetof(ChainState, member), sizeof(double), length}

static const Field MD_FIELDS[] = {
    MD_NUMBER(REAL, length),
    MD_NUMBER(INTEGER, integrator),
    MD_NUMBER(INTEGER, steps),
    MD_NUMBER(INTEGER, level_count),
    MD_LIST("level_integrators", INTEGER, MAX_INNER_LEVELS, levels[0].integrator, Level,
            level_count),
    MD_LIST("level_steps", INTEGER, MAX_INNER_LEVELS, levels[0].steps, Level, level_count),
    MD_NUMBER(INTEGER, hasenbusch_count),
    MD_LIST("hasenbusch", REAL, MAX_HASENBUSCH, hasenbusch, double, hasenbusch_count),
    MD_NUMBER(INTEGER, pseudofermions_count),
    MD_LIST("pseudofermions", INTEGER, MAX_TERMS, pseudofermions, int, pseudofermions_count),
    MD_NUMBER(INTEGER, term_levels_count),
    MD_LIST("term_levels", INTEGER, MAX_TERMS, term_levels, int, term_levels_count),
    MD_NUMBER(INTEGER, gauge_level),
    MD_NUMBER(REAL, force_tolerance),
    MD_NUMBER(REAL, action_tolerance),
    MD_NUMBER(REAL, force_rational_error),
    MD_NUMBER(REAL, action_rational_error),
    MD_NUMBER(INTEGER, force_precision),
    MD_NUMBER(REAL, force_filter),
    MD_NUMBER(INTEGER, max_iterations),
    MD_NUMBER(REAL, spectrum_bound),
};

static const Field CHAIN_FIELDS[] = {
    NUMBER(ChainState, "last_step", LONG_INTEGER, last_step),
    NUMBER(ChainState, "last_tuned", LONG_INTEGER, last_tuned),
    NUMBER(ChainState, "settled", INTEGER, settled),
    NUMBER(ChainState, "rejected_in_a_row", INTEGER, rejected_in_a_row),
};

static const Field TUNER_FIELDS[] = {
    NUMBER(ChainState, "gauge_force", REAL, tuner.survey.gauge_force),
    REALS("low_modes", MAX_PROBES, tuner.survey.low_modes, 0),
    REALS("iterations", MAX_PROBES, tuner.survey.iterations, 0),
    REALS("force_strengths", MAX_PROBES, tuner.survey.force_strengths, 0),
    REALS("force_speeds", MAX_PROBES, tuner.survey.force_speeds, 0),
    NUMBER(ChainState, "surveys", INTEGER, tuner.surveys),
    NUMBER(ChainState, "trajectories", INTEGER, tuner.trajectories),
    NUMBER(ChainState, "sample_count", INTEGER, tuner.sample_count),
    REALS("squares", MAX_SAMPLES, tuner.squares, offsetof(ChainState, tuner.sample_count)),
    REALS("forecasts", MAX_SAMPLES, tuner.forecasts, offsetof(ChainState, tuner.sample_count)),
    REALS("spike_forecasts", MAX_SAMPLES, tuner.spike_forecasts,
          offsetof(ChainState, tuner.sample_count)),
    NUMBER(ChainState, "alarms", INTEGER, tuner.alarms),
    NUMBER(ChainState, "unsafe_steps", INTEGER, tuner.unsafe_steps),
};

static const struct {
    const char *name;
    size_t offset;
    const Field *fields;
    int count;
} GROUPS[] = {
    {"settings", offsetof(ChainState, settings), MD_FIELDS, COUNT_OF(MD_FIELDS)},
    {"plan", offsetof(ChainState, plan), MD_FIELDS, COUNT_OF(MD_FIELDS)},
    {"chain", 0, CHAIN_FIELDS, COUNT_OF(CHAIN_FIELDS)},
    {"tuner", 0, TUNER_FIELDS, COUNT_OF(TUNER_FIELDS)},
};

static int size_of(const void *base, const Field *field) {
    if (!field->length)
        return field->capacity ? field->capacity : 1;
    int length = *(const int *)((const char *)base + field->length);
    return length > 0 ? length : 0;
}

static double get(const void *base, const Field *field, int index) {
    const void *place = (const char *)base + field->offset + index * field->stride;
    if (field->kind == LONG_INTEGER)
        return (double)*(const int64_t *)place;
    return field->kind == REAL ? *(const double *)place : *(const int *)place;
}

static bool set(void *base, const Field *field, int index, double value) {
    void *place = (char *)base + field->offset + index * field->stride;
    double limit = field->kind == INTEGER ? INT_MAX : 0x1p53;
    if (field->kind == REAL ? !isfinite(value) : !(fabs(value) <= limit && value == floor(value)))
        return false;
    if (field->kind == REAL)
        *(double *)place = value;
    else if (field->kind == INTEGER)
        *(int *)place = (int)value;
    else
        *(int64_t *)place = (int64_t)value;
    return true;
}

bool md_equal(const MdSettings *a, const MdSettings *b) {
    for (const Field *field = MD_FIELDS; field < MD_FIELDS + COUNT_OF(MD_FIELDS); field++)
        for (int i = 0; i < size_of(a, field); i++)
            if (get(a, field, i) != get(b, field, i))
                return false;
    return true;
}

void chain_state_save(const ChainState *state, Results *saved) {
    *results_add(saved, 0, 0, "version") = STATE_VERSION;
    for (int g = 0; g < COUNT_OF(GROUPS); g++)
        for (int f = 0; f < GROUPS[g].count; f++) {
            const Field *field = &GROUPS[g].fields[f];
            const void *base = (const char *)state + GROUPS[g].offset;
            int size = size_of(base, field);
            if (!size)
                continue;
            double *values = results_add(saved, 0, field->capacity ? size : 0, "%s/%s",
                                         GROUPS[g].name, field->name);
            for (int i = 0; i < size; i++)
                values[i] = get(base, field, i);
        }
}

// A list's length comes before it in the tables.
static bool load_field(const Results *saved, const char *group, const Field *field, void *base,
                       Error *error) {
    char name[sizeof saved->items->name];
    snprintf(name, sizeof name, "%s/%s", group, field->name);
    const Result *item = results_find(saved, name);
    int size = size_of(base, field);
    bool good = !size || (item && item->size == size && (size == 1 || size <= field->capacity));
    for (int i = 0; good && i < size; i++)
        good = set(base, field, i, item->values[i]);
    return good || error_set(error, STATUS_BAD_INPUT,
                             "the chain's saved state is damaged: %s is missing or wrong", name);
}

static bool is_complete(const MdSettings *plan) {
    for (const Field *field = MD_FIELDS; field < MD_FIELDS + COUNT_OF(MD_FIELDS); field++)
        for (int i = 0; i < size_of(plan, field); i++)
            if (get(plan, field, i) == MD_UNSET)
                return false;
    return true;
}

bool chain_state_load(const Results *saved, const Theory *theory, ChainState *state, Error *error) {
    *state = (ChainState){};
    const Result *version = results_find(saved, "version");
    if (!version || (version->values[0] != 1 && version->values[0] != STATE_VERSION))
        return error_set(error, STATUS_BAD_INPUT,
                         "the chain's saved state is damaged or from a later release");
    for (int g = 0; g < COUNT_OF(GROUPS); g++)
        for (int f = 0; f < GROUPS[g].count; f++) {
            const Field *field = &GROUPS[g].fields[f];
            bool later = version->values[0] == 1 && !strcmp(field->name, "spike_forecasts");
            if (!later &&
                !load_field(saved, GROUPS[g].name, field, (char *)state + GROUPS[g].offset, error))
                return false;
        }
    Error cause = {};
    return (is_complete(&state->plan) && md_check(&state->plan, theory, &cause) &&
            state->tuner.sample_count >= 0) ||
           error_set(error, STATUS_BAD_INPUT, "the chain's saved plan is damaged. %s",
                     cause.message);
}
