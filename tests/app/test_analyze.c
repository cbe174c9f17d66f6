#include "app/analysis/summary.h"
#include "tests/support/made_up_run.h"
#include "tests/support/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *analyze(const char *arguments) {
    return parse_output(assert_status(quarkiln("analyze --json %s", arguments), 0));
}

static double field(const json_t *summary, const char *name, const char *key) {
    const json_t *entry = json_object_get(json_object_get(summary, "observables"), name);
    assert_non_null(entry);
    return json_number_value(json_object_get(entry, key));
}

// The truth lies within four errors, and the error is below `precision` of it.
static void assert_recovered(const json_t *summary, const char *name, double truth,
                             double precision) {
    assert_near(field(summary, name, "mean"), truth, 4 * field(summary, name, "error"));
    assert_near(field(summary, name, "error"), 0, precision * truth);
}

// Fails unless the health checks that warn are exactly these, each name followed by a space.
static void assert_warnings(const char *arguments, const char *expected) {
    json_t *summary = analyze(arguments), *check;
    char names[256] = "";
    size_t i, length = 0;
    json_array_foreach(json_object_get(summary, "health"), i, check) {
        if (json_is_false(json_object_get(check, "passed")))
            length += snprintf(names + length, sizeof names - length, "%s ",
                               json_string_value(json_object_get(check, "name")));
    }
    json_decref(summary);
    assert_string_equal(names, expected);
}

static void recovers_the_truth_from_replicas(void **) {
    make_up_run((MadeUpRun){"a", 1, 6050, .flavour = "light"});
    make_up_run((MadeUpRun){"b", 2, 4050, .flavour = "light", .in_progress = true});
    json_t *summary = analyze("a b");
    double error = MADE_UP_PLAQUETTE_WIDTH * sqrt(2 * MADE_UP_TAU / 10000);
    assert_near(field(summary, "plaquette", "samples"), 10000, 0);
    assert_near(field(summary, "plaquette", "error"), error, 0.2 * error);
    assert_near(field(summary, "plaquette", "tau_int"), MADE_UP_TAU, 0.4 * MADE_UP_TAU);
    assert_near(json_number_value(json_object_get(summary, "acceptance")),
                erfc(sqrt(MADE_UP_DELTA_H) / 2), 0.02);
    assert_recovered(summary, "plaquette", MADE_UP_PLAQUETTE, 1e-3);
    assert_recovered(summary, "plaquette_susceptibility",
                     MADE_UP_VOLUME * pow(MADE_UP_PLAQUETTE_WIDTH, 2), 0.05);
    assert_recovered(summary, "plaquette_binder", 3, 0.05);
    assert_recovered(summary, "polyakov_abs", 0.3, 0.01);
    assert_recovered(summary, "polyakov_im", 0.3 * sin(2), 0.01);
    assert_recovered(summary, "polyakov_susceptibility", 64 * 0.02 * 0.02, 0.05);
    assert_recovered(summary, "exp_minus_delta_h", 1, 0.01);
    assert_recovered(summary, "condensate/light", MADE_UP_CONDENSATE, 0.01);
    assert_recovered(summary, "condensate_susceptibility/light",
                     MADE_UP_VOLUME * pow(MADE_UP_CONDENSATE_WIDTH, 2), 0.04);
    assert_recovered(summary, "pion_mass/light", MADE_UP_PION_MASS, 0.01);
    assert_recovered(summary, "t0", 0.3 / MADE_UP_FLOW_SLOPE, 0.003);
    assert_recovered(summary, "w0", sqrt(0.3 / MADE_UP_FLOW_SLOPE), 0.002);
    assert_recovered(summary, "charge_susceptibility", (4 + 1 / 12.0) / MADE_UP_VOLUME, 0.06);
    json_decref(summary);
    assert_warnings("a b", "");
    assert_contains(assert_status(quarkiln("analyze a b"), 0).out, "pion_mass/light");
}

static void each_fault_trips_its_check(void **) {
    make_up_run((MadeUpRun){"sound", 1, 3000, .flavour = nullptr});
    make_up_run((MadeUpRun){"short", 2, 90, .flavour = nullptr});
    make_up_run((MadeUpRun){"inexact", 3, 3000, .delta_h_shift = 0.1});
    make_up_run((MadeUpRun){"rejecting", 4, 3000, .accepts_half = true});
    make_up_run((MadeUpRun){"drifting", 5, 6000, .transient = 0.02});
    make_up_run((MadeUpRun){"shifted", 6, 3000, .plaquette_shift = 0.005});
    make_up_run((MadeUpRun){"frozen", 7, 3000, "light", .frozen_charge = true});
    make_up_run((MadeUpRun){"changed", 8, 3000, "light", .changes_at = 1000});
    make_up_run((MadeUpRun){"forced", 9, 3000, .forced_until = 51});
    assert_warnings("sound", "");
    assert_warnings("forced", "forced ");
    assert_warnings("short", "samples ");
    assert_warnings("inexact", "exp_minus_delta_h ");
    assert_warnings("rejecting", "acceptance ");
    assert_contains(quarkiln("analyze drifting").out, "WARNING  drift: plaquette");
    assert_warnings("drifting --thermalisation 3e3", "");
    assert_contains(quarkiln("analyze sound shifted").out, "WARNING  replicas");
    assert_warnings("frozen", "topology ");
    assert_warnings("changed", "omitted ");

    json_t *summary = analyze("changed");
    assert_recovered(summary, "t0", 0.3 / MADE_UP_FLOW_SLOPE, 0.01);
    assert_near(field(summary, "pion_mass/light", "samples"), 401, 0);
    json_decref(summary);
}

static void leaves_out_a_retune(void **) {
    make_up_run((MadeUpRun){"run", 1, 3050, "light", .retune_after = 1000});
    json_t *summary = analyze("run");
    assert_near(field(summary, "plaquette", "samples"), 2900, 0);
    assert_recovered(summary, "plaquette", MADE_UP_PLAQUETTE, 0.002);
    const json_t *diagnostics = json_object_get(summary, "diagnostics");
    assert_near(json_number_value(json_object_get(diagnostics, "time/measure")), 0.2, 1e-12);
    json_decref(summary);
    assert_warnings("run", "");
    summary = analyze("run --thermalisation 0");
    assert_near(field(summary, "plaquette", "samples"), 3050, 0);
    json_decref(summary);
}

static void reads_what_a_run_writes(void **) {
    write_text("run.yaml", "lattice: [4, 4, 4, 4]\n"
                           "gauge: {action: wilson, beta: 5.5}\n"
                           "quarks: {action: staggered, flavours: [{name: u, count: 4, mass: 1}]}\n"
                           "md: {length: 0.1, steps: 1}\n"
                           "run: {output: a, trajectories: 8, thermalisation: 2, seed: 1}\n"
                           "measure:\n"
                           "  condensate: {every: 1, vectors: 2}\n"
                           "  mesons: {every: 1}\n"
                           "  flow: {every: 1, step: 0.1, until: 0.2}\n");
    assert_status(quarkiln("run run.yaml --device cpu"), 0);
    assert_status(quarkiln("run run.yaml --device cpu --set run.trajectories=11 "
                           "--set measure.flow.action=symanzik"),
                  0);
    assert_status(quarkiln("run run.yaml --device cpu --set run.output=b --set run.stream=1"), 0);
    json_t *summary = analyze("a b");
    assert_near(field(summary, "plaquette", "samples"), 9 + 6, 0);
    assert_near(field(summary, "condensate_susceptibility/u", "samples"), 9 + 6, 0);
    assert_near(field(summary, "pion_mass/u", "samples"), 9 + 6, 0);
    assert_near(field(summary, "charge", "samples"), 3, 0);
    json_decref(summary);
    assert_contains(assert_status(quarkiln("analyze a ./a"), 2).err, "same random key");
}

static void works_from_the_first_trajectory(void **) {
    const int lengths[] = {0, 1, 50, 51, 52, 55, 60};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        make_up_run((MadeUpRun){"run", 1, lengths[i], "light", .in_progress = true});
        assert_status(
            quarkiln("analyze run --report r.html --csv c.csv --history h.csv --pyerrors p.json"),
            0);
        json_t *summary = analyze("run");
        bool thermalising = lengths[i] <= MADE_UP_THERMALISATION;
        int cut = thermalising ? lengths[i] / 2 : MADE_UP_THERMALISATION;
        assert_near(field(summary, "plaquette", "samples"), lengths[i] - cut, 0);
        assert_int_equal(json_is_true(json_object_get(summary, "provisional")), thermalising);
        json_decref(summary);
        assert_contains(quarkiln("analyze run").out, "WARNING  samples");
        assert_status(shell("rm -r run"), 0);
    }
}

static void refuses_what_is_not_one_ensemble(void **) {
    make_up_run((MadeUpRun){"a", 1, 100, .beta = 5});
    make_up_run((MadeUpRun){"twin", 1, 100, .beta = 5});
    make_up_run((MadeUpRun){"other", 2, 100, .beta = 6});
    assert_contains(assert_status(quarkiln("analyze a twin"), 2).err, "same random key");
    assert_contains(assert_status(quarkiln("analyze a other"), 2).err, "`gauge`");
    assert_contains(assert_status(quarkiln("analyze a/observables.h5"), 2).err, "output folder");
    assert_contains(assert_status(quarkiln("analyze a missing"), 2).err, "missing");
    assert_contains(assert_status(quarkiln("analyze a --thermalisation 1.5"), 2).err, "1.5");
    assert_contains(assert_status(quarkiln("analyze a --csv a/observables.h5"), 2).err, ".csv");
    assert_contains(assert_status(quarkiln("analyze a --csv none/x.csv"), 74).err, "none/x.csv");
    assert_status(quarkiln("analyze a"), 0);
}

static void csv_holds_the_same_numbers(void **) {
    make_up_run((MadeUpRun){"a", 1, 150, .flavour = "u,\"d\""});
    json_t *summary = analyze("a --csv means.csv --history history.csv.gz");
    char *means = read_text("means.csv", nullptr);
    const char *label = "\n\"condensate/u,\"\"d\"\"\",,";
    assert_contains(means, label);
    assert_near(strtod(strstr(means, label) + strlen(label), nullptr),
                field(summary, "condensate/u,\"d\"", "mean"), 0);
    assert_contains(means, "\nflow/energy,20,");
    free(means);

    Finished sum = shell("zcat history.csv.gz | "
                         "awk -F, '$3 == 1 {s += $4; n++} END {printf \"%%.15f\", s / n}'");
    assert_near(strtod(sum.out, nullptr), field(summary, "plaquette", "mean"), 1e-14);
    json_decref(summary);
}

static void pyerrors_file_holds_the_samples(void **) {
    make_up_run((MadeUpRun){"a", 1, 150, .flavour = "light"});
    make_up_run((MadeUpRun){"b", 2, 60, .flavour = "light"});
    json_t *summary = analyze("a b --pyerrors p.json");
    json_t *file = json_load_file("p.json", 0, nullptr), *first, *second;
    const char *place;
    double mean, sum = 0;
    assert_int_equal(json_unpack(file, "{s{s{ss}} s[{s[F] s[{s[{so}{so}]}]}]}", "description",
                                 "OBSDICT", "plaquette", &place, "obsdata", "value", &mean, "data",
                                 "replica", "deltas", &first, "deltas", &second),
                     0);
    assert_string_equal(place, "DICTOBS0");
    assert_near(mean, field(summary, "plaquette", "mean"), 1e-14);
    assert_int_equal(json_array_size(second), 10);
    json_array_extend(first, second);
    for (int i = 0; i < 110; i++) {
        int trajectory;
        double delta;
        assert_int_equal(json_unpack(json_array_get(first, i), "[iF!]", &trajectory, &delta), 0);
        assert_int_equal(trajectory, 51 + i % 100);
        sum += delta;
    }
    assert_near(sum, 0, 1e-12);
    json_decref(file);
    json_decref(summary);
}

static void pyerrors_itself_finds_the_same_errors(void **) {
    if (shell("python3 -c 'import pyerrors'").status != 0) {
        print_message("python3 has no pyerrors\n");
        skip();
    }
    make_up_run((MadeUpRun){"a", 1, 1500, .flavour = "light"});
    json_t *summary = analyze("a --pyerrors p.json.gz");
    char *printed = (char *)assert_status(
                        shell("python3 -c \"import pyerrors\n"
                              "d = pyerrors.input.json.load_json_dict('p.json.gz', verbose=False)\n"
                              "assert d['pion/light'].shape == (16,)\n"
                              "for o in d['plaquette'], d['charge']: o.gm(); print(o.dvalue)\""),
                        0)
                        .out;
    assert_near(strtod(printed, &printed), field(summary, "plaquette", "error"), 1e-12);
    assert_near(strtod(printed, &printed), field(summary, "charge", "error"), 1e-12);
    json_decref(summary);
}

static void comparison_fails_only_on_disagreement(void **) {
    make_up_run((MadeUpRun){"a", 1, 3000, .flavour = "light"});
    make_up_run((MadeUpRun){"b", 2, 2000, .flavour = "light"});
    make_up_run((MadeUpRun){"shifted", 3, 2000, "light", .plaquette_shift = 0.006});
    make_up_run((MadeUpRun){"short", 4, 55, .flavour = "light"});
    assert_contains(assert_status(quarkiln("compare a b"), 0).out, "pion/light[");
    assert_contains(assert_status(quarkiln("compare a short"), 2).err, "short has 5");

    json_t *result = parse_output(assert_status(quarkiln("compare a shifted --json"), 1)), *check;
    assert_true(json_is_false(json_object_get(result, "passed")));
    size_t i;
    json_array_foreach(json_object_get(result, "checks"), i, check) {
        const char *name;
        double difference, limit;
        assert_int_equal(json_unpack(check, "{ss sF sF}", "name", &name, "difference", &difference,
                                     "limit", &limit),
                         0);
        bool moved = strcmp(name, "plaquette") == 0 || strcmp(name, "rectangle") == 0;
        assert_int_equal(difference > limit, moved);
    }
    assert_true(i > 10);
    json_decref(result);
}

static void errors_are_written_to_two_digits(void **) {
    assert_string_equal(error_phrase(0.5936781, 2.41e-5).text, "0.593678(24)");
    assert_string_equal(error_phrase(-12.34, 1.26).text, "-12.3(1.3)");
    assert_string_equal(error_phrase(1.2346, 0.00999).text, "1.235(10)");
    assert_string_equal(error_phrase(123.4, 45.6).text, "123(46)");
    assert_string_equal(error_phrase(12346, 456).text, "1.235(46)e4");
    assert_string_equal(error_phrase(3.217e-9, 4e-11).text, "3.217(40)e-9");
    assert_string_equal(error_phrase(1, 0).text, "1");
    assert_string_equal(error_phrase(NAN, NAN).text, "-");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(recovers_the_truth_from_replicas),
        scratch_test(each_fault_trips_its_check),
        scratch_test(leaves_out_a_retune),
        scratch_test(reads_what_a_run_writes),
        scratch_test(works_from_the_first_trajectory),
        scratch_test(refuses_what_is_not_one_ensemble),
        scratch_test(csv_holds_the_same_numbers),
        scratch_test(pyerrors_file_holds_the_samples),
        scratch_test(pyerrors_itself_finds_the_same_errors),
        scratch_test(comparison_fails_only_on_disagreement),
        cmocka_unit_test(errors_are_written_to_two_digits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
