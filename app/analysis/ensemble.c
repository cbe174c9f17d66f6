#include "app/analysis/ensemble.h"

#include "app/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static double first_value(const double *row, int64_t) {
    return row[0];
}

static double last_value(const double *row, int64_t width) {
    return row[width - 1];
}

static double modulus(const double *row, int64_t width) {
    return hypot(row[0], row[width - 1]);
}

static double exp_minus(const double *row, int64_t) {
    return exp(-row[0]);
}

static const struct {
    const char *name, *source;
    Role role;
    double (*reduce)(const double *row, int64_t width);
} standard_columns[] = {
    {"plaquette", "plaquette", ROLE_PHYSICS, first_value},
    {"rectangle", "rectangle", ROLE_PHYSICS, first_value},
    {"polyakov_abs", "polyakov", ROLE_PHYSICS, modulus},
    {"polyakov_re", "polyakov", ROLE_PHYSICS, first_value},
    {"polyakov_im", "polyakov", ROLE_PHYSICS, last_value},
    {"delta_h", "delta_h", ROLE_ALGORITHM, first_value},
    {"exp_minus_delta_h", "delta_h", ROLE_ALGORITHM, exp_minus},
    {"accepted", "accepted", ROLE_ALGORITHM, first_value},
};

// Columns of the history that tell apart measurements of one name and shape but of another meaning:
// the flow's action, and the kind of source.
static const struct {
    const char *prefix, *column;
} setups[] = {
    {"flow/", "setup/flow"},        {"charge", "setup/flow"},
    {"t0", "setup/flow"},           {"w0", "setup/flow"},
    {"pion", "setup/mesons"},       {"mesons/", "setup/mesons"},
    {"screening_", "setup/mesons"}, {"effective_mass/", "setup/mesons"},
};

// NaN if there is no such column or row.
static double column_at(const Replica *replica, const Series *column, int64_t trajectory) {
    int64_t row = trajectory - replica->observables->start - 1;
    return column && row >= 0 && row < column->rows ? column->values[row] : NAN;
}

bool replica_keeps(const Replica *replica, int64_t trajectory) {
    return trajectory > replica->cut && column_at(replica, replica->tuning, trajectory) != 1;
}

static const Series *setup_column(const Replica *replica, const char *name) {
    for (int i = 0; i < COUNT_OF(setups); i++)
        if (starts_with(name, setups[i].prefix))
            return observables_column(replica->observables, setups[i].column);
    return nullptr;
}

// The latest in the first replica that has one; NaN if none has.
static double latest_setup(const Ensemble *ensemble, const char *name) {
    for (int r = 0; r < ensemble->replica_count; r++) {
        const Series *column = setup_column(&ensemble->replicas[r], name);
        for (int64_t i = column ? column->rows - 1 : -1; i >= 0; i--)
            if (isfinite(column->values[i]))
                return column->values[i];
    }
    return NAN;
}

bool measured_alike(const Ensemble *a, const Ensemble *b, const char *name) {
    return !islessgreater(latest_setup(a, name), latest_setup(b, name));
}

const char *physics_difference(const Replica *a, const Replica *b) {
    static const char *const sections[] = {"lattice", "gauge", "quarks"};
    for (int i = 0; i < COUNT_OF(sections) && a->settings && b->settings; i++) {
        const json_t *first = json_object_get(a->settings, sections[i]);
        const json_t *second = json_object_get(b->settings, sections[i]);
        if (first != second && !json_equal(first, second))
            return sections[i];
    }
    return nullptr;
}

static bool check_replicas(const Replica *a, const Replica *b, Error *error) {
    uint64_t key = a->observables->label.key;
    if (strcmp(a->folder, b->folder) == 0 || (key != 0 && key == b->observables->label.key))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s and %s have the same random key, so they are not independent; "
                         "replicas need different values of run.stream or run.seed",
                         a->folder, b->folder);
    const char *section = physics_difference(a, b);
    if (section)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s and %s differ in `%s`, so they are not replicas of one ensemble; "
                         "analyze them one at a time",
                         a->folder, b->folder, section);
    return true;
}

const Primary *ensemble_find(const Ensemble *ensemble, const char *name) {
    for (int i = 0; i < ensemble->primary_count; i++)
        if (strcmp(ensemble->primaries[i].name, name) == 0)
            return &ensemble->primaries[i];
    return nullptr;
}

// Unless there is one of that name already.
static void add_primary(Ensemble *ensemble, const char *name, Primary primary) {
    if (ensemble_find(ensemble, name))
        return;
    snprintf(primary.name, sizeof primary.name, "%s", name);
    ensemble->primaries[ensemble->primary_count++] = primary;
}

static void add_measurement(Ensemble *ensemble, const Series *series) {
    // Scales come from the mean flow: single fields that do not reach them would bias their mean.
    if (strcmp(series->name, "flow/t0") == 0 || strcmp(series->name, "flow/w0") == 0 ||
        series->rows == 0)
        return;
    if (strcmp(series->name, "flow/t") == 0) {
        if (!ensemble->flow_times) {
            ensemble->flow_times = series->values + (series->rows - 1) * series->width;
            ensemble->flow_time_count = (int)series->width;
        }
        return;
    }
    Primary primary = {.shape = series->shape, .width = (int)series->width, .source = series->name};
    add_primary(ensemble, series->name, primary);
    if (strcmp(series->name, "flow/charge") == 0)
        add_primary(ensemble, "charge",
                    (Primary){.width = 1, .source = series->name, .reduce = last_value});
}

static void add_column(Ensemble *ensemble, const Series *column) {
    Role role = starts_with(column->name, "plaquette_") ? ROLE_PHYSICS : ROLE_DIAGNOSTIC;
    if (column->width == 1 && !starts_with(column->name, "setup/"))
        add_primary(
            ensemble, column->name,
            (Primary){.role = role, .width = 1, .source = column->name, .from_history = true});
}

static void list_primaries(Ensemble *ensemble) {
    size_t capacity = COUNT_OF(standard_columns) + 1;
    for (int r = 0; r < ensemble->replica_count; r++)
        capacity += ensemble->replicas[r].observables->column_count +
                    ensemble->replicas[r].observables->measurement_count;
    ensemble->primaries = allocate(capacity, sizeof(Primary));

    for (int i = 0; i < COUNT_OF(standard_columns); i++)
        add_primary(ensemble, standard_columns[i].name,
                    (Primary){.role = standard_columns[i].role,
                              .width = 1,
                              .source = standard_columns[i].source,
                              .from_history = true,
                              .reduce = standard_columns[i].reduce});
    for (int r = 0; r < ensemble->replica_count; r++) {
        const Observables *recorded = ensemble->replicas[r].observables;
        for (int i = 0; i < recorded->measurement_count; i++)
            add_measurement(ensemble,
                            observables_measurement(recorded, recorded->measurements[i].name));
        for (int i = 0; i < recorded->column_count; i++)
            add_column(ensemble, &recorded->columns[i]);
    }
}

bool ensemble_read(const char *const *folders, int count, int64_t cut, Ensemble *ensemble,
                   Error *error) {
    *ensemble = (Ensemble){
        .replicas = allocate(count, sizeof(Replica)), .volume = NAN, .spatial_volume = NAN};
    for (int r = 0; r < count; r++) {
        struct stat status;
        if (stat(folders[r], &status) == 0 && !S_ISDIR(status.st_mode))
            return error_set(error, STATUS_BAD_INPUT,
                             "%s is a file: give a run's output folder, which run.output names",
                             folders[r]);
        Observables *observables = observables_read(folders[r], error);
        if (!observables)
            return false;
        ensemble->replicas[ensemble->replica_count++] = (Replica){
            .folder = folders[r],
            .observables = observables,
            .settings = json_loads(observables->label.settings, 0, nullptr),
            .cut = cut == CUT_AS_RECORDED ? observables->label.thermalisation : cut,
            .tuning = cut == CUT_AS_RECORDED ? observables_column(observables, "tuning") : nullptr};
        for (int earlier = 0; earlier < r; earlier++)
            if (!check_replicas(&ensemble->replicas[earlier], &ensemble->replicas[r], error))
                return false;
    }
    double x, y, z, t;
    if (json_unpack(ensemble->replicas[0].settings, "{s:[FFFF]}", "lattice", &x, &y, &z, &t) == 0) {
        ensemble->spatial_volume = x * y * z;
        ensemble->volume = x * y * z * t;
    }
    list_primaries(ensemble);
    return true;
}

void ensemble_preview(Ensemble *ensemble) {
    for (int r = 0; r < ensemble->replica_count; r++) {
        const Replica *replica = &ensemble->replicas[r];
        if (replica->observables->start + replica->observables->rows > replica->cut)
            return;
    }
    ensemble->provisional = true;
    for (int r = 0; r < ensemble->replica_count; r++) {
        Replica *replica = &ensemble->replicas[r];
        replica->cut = replica->observables->start + replica->observables->rows / 2;
        replica->tuning = nullptr;
    }
}

void ensemble_free(Ensemble *ensemble) {
    for (int r = 0; r < ensemble->replica_count; r++) {
        observables_free(ensemble->replicas[r].observables);
        json_decref(ensemble->replicas[r].settings);
    }
    free(ensemble->replicas);
    free(ensemble->primaries);
}

// The replica's series for the quantity; nullptr if it has none that may be joined with the
// others'.
static const Series *source_series(const Ensemble *ensemble, int r, const Primary *primary) {
    const Replica *replica = &ensemble->replicas[r];
    if (primary->from_history)
        return observables_column(replica->observables, primary->source);
    const Series *series = observables_measurement(replica->observables, primary->source);
    if (!series)
        return nullptr;
    const Replica *model = ensemble->replicas;
    while (!observables_measurement(model->observables, primary->source))
        model++;
    const Series *first = observables_measurement(model->observables, primary->source);
    bool alike = first->width == series->width && first->shape.extent[0] == series->shape.extent[0];
    return alike ? series : nullptr;
}

static bool at_flow_times(const Ensemble *ensemble, const Series *times, int64_t row) {
    if (!times || row >= times->rows || times->width != ensemble->flow_time_count)
        return false;
    for (int k = 0; k < ensemble->flow_time_count; k++)
        if (times->values[row * times->width + k] != ensemble->flow_times[k])
            return false;
    return true;
}

static void append_rows(const Ensemble *ensemble, const Replica *replica, const Series *series,
                        const Primary *primary, Span span, Samples *samples) {
    bool flowed = starts_with(primary->source, "flow/");
    const Series *times = observables_measurement(replica->observables, "flow/t");
    const Series *setup = setup_column(replica, primary->source);
    double wanted_setup = latest_setup(ensemble, primary->source);
    for (int64_t i = 0; i < series->rows; i++) {
        int64_t trajectory =
            series->trajectory ? series->trajectory[i] : replica->observables->start + 1 + i;
        if ((span == AFTER_CUT && !replica_keeps(replica, trajectory)) ||
            islessgreater(column_at(replica, setup, trajectory), wanted_setup) ||
            (flowed && !at_flow_times(ensemble, times, i)))
            continue;
        const double *row = series->values + i * series->width;
        double *out = samples->values + samples->count * samples->width;
        bool finite = true;
        for (int c = 0; c < samples->width; c++) {
            out[c] = primary->reduce ? primary->reduce(row, series->width) : row[c];
            finite = finite && isfinite(out[c]);
        }
        if (finite)
            samples->trajectory[samples->count++] = trajectory;
    }
}

Samples ensemble_samples(const Ensemble *ensemble, const Primary *primary, Span span) {
    int64_t capacity = 0;
    for (int r = 0; r < ensemble->replica_count; r++) {
        const Series *series = source_series(ensemble, r, primary);
        capacity += series ? series->rows : 0;
    }
    Samples samples = samples_create(ensemble->replica_count, capacity, primary->width);
    samples.count = 0;
    for (int r = 0; r < ensemble->replica_count; r++) {
        const Series *series = source_series(ensemble, r, primary);
        if (series)
            append_rows(ensemble, &ensemble->replicas[r], series, primary, span, &samples);
        samples.first[r + 1] = samples.count;
    }
    return samples;
}
