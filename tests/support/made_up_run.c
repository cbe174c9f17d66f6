#include "tests/support/made_up_run.h"

#include "app/storage/observables.h"
#include "tests/support/program.h"
#include "tests/support/series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

constexpr int EXTENT = 16;
constexpr int FLOW_TIMES = 21;

typedef struct {
    Wander plaquette, polyakov, condensate, charge, white;
} Sources;

static void add(ObservablesWriter *writer, const char *stem, const char *flavour, int length,
                const double *values) {
    char name[SERIES_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", stem, flavour);
    observables_add_measurement(writer, name, (Shape){length > 0, {length}}, values);
}

static void add_measurements(ObservablesWriter *writer, const MadeUpRun *run, int trajectory,
                             Sources *sources) {
    double trace =
        MADE_UP_CONDENSATE + MADE_UP_CONDENSATE_WIDTH * wander_next(&sources->condensate);
    double a = trace + 0.03 * wander_next(&sources->white);
    double b = trace + 0.03 * wander_next(&sources->white);
    add(writer, "condensate/", run->flavour, 0, &(double){(a + b) / 2});
    add(writer, "condensate_squared/", run->flavour, 0, &(double){a * b});
    double sector = round(2 * wander_next(&sources->charge));
    if (trajectory % 5 != 0)
        return;

    double pion[EXTENT], times[FLOW_TIMES], energy[FLOW_TIMES], charge[FLOW_TIMES];
    for (int t = 0; t < EXTENT; t++) {
        int from_middle = t - EXTENT / 2;
        pion[t] = (cosh(MADE_UP_PION_MASS * from_middle) + 1e-4 * cosh(1.8 * from_middle)) * 1e-3 *
                  trace * (1 + 0.03 * wander_next(&sources->white));
    }
    bool wall = trajectory < run->changes_at;
    pion[0] *= wall ? 100 : 1;
    observables_add_column(writer, "setup/mesons", wall);
    add(writer, "pion/", run->flavour, EXTENT, pion);
    double slope =
        MADE_UP_FLOW_SLOPE * (1 + 5 * MADE_UP_PLAQUETTE_WIDTH * sources->plaquette.value);
    for (int k = 0; k < FLOW_TIMES; k++) {
        times[k] = (trajectory < run->changes_at ? 0.2 : 0.1) * k;
        energy[k] = k ? slope / times[k] : 3;
        charge[k] = (run->frozen_charge ? 1 : sector) + 0.05 * wander_next(&sources->white);
    }
    add(writer, "flow/t", "", FLOW_TIMES, times);
    add(writer, "flow/energy", "", FLOW_TIMES, energy);
    add(writer, "flow/charge", "", FLOW_TIMES, charge);
}

static HistoryRow history_row(const MadeUpRun *run, int trajectory, Sources *sources) {
    HistoryRow row = {.trajectory = trajectory, .seconds = 2};
    row.plaquette = MADE_UP_PLAQUETTE + run->plaquette_shift +
                    MADE_UP_PLAQUETTE_WIDTH * wander_next(&sources->plaquette) +
                    run->transient * exp(-10.0 * trajectory / run->trajectories);
    row.rectangle = row.plaquette * row.plaquette;
    row.polyakov = (0.3 + 0.02 * wander_next(&sources->polyakov)) * cexp(2 * I);
    row.delta_h = MADE_UP_DELTA_H + sqrt(2 * MADE_UP_DELTA_H) * wander_next(&sources->white) +
                  run->delta_h_shift;
    row.accepted = gsl_rng_uniform(sources->white.generator) <
                   fmin(1, exp(-row.delta_h)) * (run->accepts_half ? 0.5 : 1);
    return row;
}

void make_up_run(MadeUpRun run) {
    json_t *settings =
        json_pack("{s[iiii] s{ss sf} s{ss s[{ss si sf}]}}", "lattice", 4, 4, 4, EXTENT, "gauge",
                  "action", "wilson", "beta", run.beta, "quarks", "action", "staggered", "flavours",
                  "name", run.flavour ? run.flavour : "light", "count", 2, "mass", 0.1);
    char *text = json_dumps(settings, 0);
    Error error = {};
    assert_int_equal(mkdir(run.folder, 0777), 0);
    ObservablesWriter *writer =
        observables_open(run.folder, (RunLabel){run.key, MADE_UP_THERMALISATION, text}, 0, &error);
    assert_non_null(writer);

    gsl_rng *generator = seeded_generator(run.key);
    Sources sources = {.white = wander_start(generator, 0.5)};
    sources.plaquette = wander_start(generator, MADE_UP_TAU);
    sources.polyakov = wander_start(generator, MADE_UP_TAU);
    sources.condensate = wander_start(generator, MADE_UP_TAU);
    sources.charge = wander_start(generator, MADE_UP_TAU);
    for (int trajectory = 1; trajectory <= run.trajectories; trajectory++) {
        HistoryRow row = history_row(&run, trajectory, &sources);
        bool retuning = run.retune_after && trajectory > run.retune_after &&
                        trajectory <= run.retune_after + 100;
        row.plaquette += retuning;
        observables_add_column(writer, "tuning", retuning || trajectory <= MADE_UP_THERMALISATION);
        observables_add_column(writer, "forced", trajectory <= run.forced_until);
        if (trajectory % 2 == 0)
            observables_add_column(writer, "time/measure", 0.4);
        observables_add_column(writer, "time/gauge", 0.5);
        observables_add_column(writer, "time/quarks", 1.25);
        if (run.flavour)
            add_measurements(writer, &run, trajectory, &sources);
        observables_append(writer, &row, &error);
    }
    if (run.in_progress) {
        assert_true(observables_sync(writer, &error));
        assert_status(shell("cp -r '%s' running", run.folder), 0);
    }
    observables_close(writer, &error);
    assert_string_equal(error.message, "");
    if (run.in_progress)
        assert_status(shell("rm -r '%s' && mv running '%s'", run.folder, run.folder), 0);
    gsl_rng_free(generator);
    free(text);
    json_decref(settings);
}
