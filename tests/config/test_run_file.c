#include "config/keys.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

#define LATTICE "lattice: [4, 4, 4, 8]\n"
#define GAUGE "gauge: {action: wilson, beta: 5.6}\n"
#define BASE LATTICE GAUGE
#define QUARKS(flavour) "quarks: {action: staggered, flavours: [{name: q, " flavour "}]}\n"

static RunFile file;

static const RunFile *parsed(const char *text, const char *override) {
    Error error = {};
    if (!run_file_parse("a.yaml", text, strlen(text), (const char *[]){override, nullptr},
                        RUN_OPTIONAL, &file, &error))
        fail_msg("%s", error.message);
    return &file;
}

static const char *refusal(const char *text, const char *override) {
    static Error error;
    error = (Error){};
    if (run_file_parse("a.yaml", text, strlen(text), (const char *[]){override, nullptr},
                       RUN_COMPLETE_IF_PRESENT, &file, &error))
        fail_msg("accepted:\n%s%s", text, override ? override : "");
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    return error.message;
}

static void assert_same_settings(const char *text, const char *other) {
    json_t *ours = run_file_json(parsed(text, nullptr)),
           *theirs = run_file_json(parsed(other, nullptr));
    if (!json_equal(ours, theirs))
        fail_msg("these differ:\n%s\n%s", text, other);
    json_decref(ours);
    json_decref(theirs);
}

static void every_key_reaches_its_place(void **) {
    char *text =
        read_text(QUARKILN_SOURCE_DIR "/tests/fuzz/seeds/run_file/everything.yaml", nullptr);
    parsed(text, nullptr);
    const Flavour *charm = &file.theory.flavours[1];
    assert_true(file.lattice.extent[2] == 8 && file.lattice.extent[3] == 4);
    assert_true(file.theory.gauge == GAUGE_ONE_LOOP && file.theory.u0 == 0.86);
    assert_true(file.theory.smearing.kind == SMEARING_HISQ && file.theory.flavour_count == 2);
    assert_true(charm->count == 0.5 && charm->naik_auto && charm->imaginary_mu == -0.1);
    assert_true(file.md.integrator == INTEGRATOR_FORCE_GRADIENT && file.md.steps == 10);
    assert_true(file.md.levels[0].integrator == INTEGRATOR_OMF4 &&
                file.md.levels[1].steps == MD_UNSET);
    assert_true(file.md.hasenbusch_count == 2 && file.md.pseudofermions_count == 1);
    assert_true(file.md.force_precision == FORCE_FULL && file.md.force_filter == 0);
    assert_true(file.run.seed.value == UINT64_MAX && file.run.start.kind == START_TILE);
    assert_true(file.run.save_format == SAVE_ILDG && file.run.save_precision == SAVE_SINGLE);
    assert_true(file.run.walltime == 86400 + 11 * 3600 + 3000 && file.run.thermalisation == 0);
    assert_true(file.measure.condensate.vectors == VECTORS_EXACT);
    assert_true(file.measure.mesons.kind == SOURCE_CORNER_WALL &&
                file.measure.mesons.source[1] == 2);
    assert_true(file.measure.mesons.axes == ALONG_T_AND_Z);
    assert_true(file.measure.flow.action == FLOW_ZEUTHEN &&
                file.measure.flow.precision == FLOW_MIXED);
    assert_true(file.device.largest_allocation == 64 << 20 && file.device.mask.subgroups);

    // The resolved settings, in either form, give the same bytes.
    static RunFile first;
    memcpy(&first, &file, sizeof file);
    json_t *settings = run_file_json(&file);
    char *forms[] = {settings_yaml(settings), json_dumps(settings, 0)};
    assert_contains(forms[0], "action_tolerance: 1.0e-09");
    for (int i = 0; i < COUNT_OF(forms); i++) {
        assert_memory_equal(parsed(forms[i], nullptr), &first, sizeof first);
        free(forms[i]);
    }
    json_decref(settings);
    free(text);
}

static void names_select_the_right_physics(void **) {
    assert_int_equal(parsed(BASE, nullptr)->theory.gauge, GAUGE_WILSON);
    assert_int_equal(parsed(BASE, "gauge.action=iwasaki")->theory.gauge, GAUGE_IWASAKI);
    assert_int_equal(parsed(BASE, "gauge.action=DBW2")->theory.gauge, GAUGE_DBW2);
    const char *symanzik = LATTICE "gauge: {action: symanzik, beta: 6}\n";
    assert_near(
        theory_gauge_action(&parsed(symanzik, "gauge.beta_convention=6/g^2")->theory).plaquette, 10,
        1e-14);
    assert_near(
        theory_gauge_action(&parsed(symanzik, "gauge.beta_convention=10/g^2")->theory).plaquette, 6,
        0);
    parsed(BASE "quarks: {action: stout, stout: {steps: 2, rho: 0.15},\n"
                "         flavours: [{name: q, count: 2, mass: 1}]}",
           nullptr);
    assert_true(file.theory.smearing.kind == SMEARING_STOUT &&
                file.theory.smearing.stout_steps == 2 && file.theory.smearing.stout_rho == 0.15);
}

static void files_as_people_write_them_equal_a_clean_one(void **) {
    const char *clean = BASE "run: {trajectories: 10000, seed: 1000, start: hot}\n"
                             "md: {force_tolerance: 0.00000001}\n";
    static const char *const variants[] = {
        "\xef\xbb\xbf# b\xc3\xa9ta\r\nlattice: [4,4,4,8]\r\ngauge:\r\n  action: WILSON\r\n"
        "  beta: 5.60\r\nrun: {trajectories: 1e4, seed: 1e3, start: Hot}\r\n"
        "md: {force_tolerance: 1e-8}",
        "---\nlattice:\n- &n 4\n- *n\n- '4'\n- 8.0\ngauge: {action: \"Wilson\", beta: \"5.6\"}\n"
        "run: {<<: {trajectories: 5, start: hot}, trajectories: '10000', seed: 0x3e8}\n"
        "md: {force_tolerance: 1.0E-08, steps: auto}\nquarks:\nmeasure: ~\n...\n",
        "{\"lattice\": [4, 4, 4, 8], \"gauge\": {\"action\": \"wilson\", \"beta\": +56e-1},\n"
        "\"run\": {\"trajectories\": 010000, \"seed\": \"1000\", \"start\": \"hot\"},\n"
        "\"md\": {\"force_tolerance\": 1e-8, \"length\": 1}}",
    };
    for (int i = 0; i < COUNT_OF(variants); i++)
        assert_same_settings(variants[i], clean);
}

static void times_are_read_as_slurm_writes_them(void **) {
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"11:50:00", 42600}, {"30:05", 1805}, {"2-01", 176400}, {"1-00:30", 88200},
                 {"42600", 42600},    {"1.5h", 5400},  {"10 min", 600}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char override[64];
        snprintf(override, sizeof override, "run.walltime=%s", cases[i].text);
        assert_near(parsed(BASE, override)->run.walltime, cases[i].seconds, 0);
    }
}

static void mistakes_give_the_line_the_key_and_the_fix(void **) {
    static const char *const cases[][3] = {
        {LATTICE "gauge:\n  action: wilson\n  beta: 5,6\n", "a.yaml:4: gauge.beta",
         "decimal point"},
        {LATTICE "gauge: {action: wilson, beta: 5,6}\n", "a.yaml:2: gauge.beta", "decimal point"},
        {LATTICE "gauge:\n  action: wilson\n  btea: 5.6\n", "a.yaml:4: gauge.btea", "mean beta?"},
        {LATTICE "gauge: {action: wilsen, beta: 5}\n", "a.yaml:2: gauge.action", "mean wilson?"},
        {LATTICE "gauge: {action: wilson, beta:5}\n", "a.yaml:2: ", "space"},
        {LATTICE "gauge: {action: wilson, beta: .nan}\n", "gauge.beta", "a number"},
        {LATTICE "gauge: {action: wilson, beta: 1e999}\n", "gauge.beta", "a number"},
        {LATTICE "gauge: {action: wilson, beta: 5.6d0}\n", "gauge.beta", "with an e"},
        {LATTICE "gauge: {action: wilson}\n", "a.yaml:2: gauge.beta", "missing"},
        {LATTICE "gauge: {action: symanzik, beta: 6}\n", "a.yaml:2: gauge.beta_convention",
         "10/g^2"},
        {LATTICE "gauge:\n\taction: wilson\n", "a.yaml:3: ", "not tabs"},
        {LATTICE "# caf\xe9\n" GAUGE, "a.yaml:2: ", "UTF-8"},
        {BASE "beta: 5.7\n", "a.yaml:3: beta", "gauge.beta, check the indentation"},
        {BASE GAUGE, "a.yaml:3: gauge: duplicate", "line 2"},
        {BASE "---\n" BASE, "a.yaml:4: ", "second document"},
        {GAUGE "lattice: [4, 5, 4, 4]\n", "a.yaml:2: lattice", "even"},
        {GAUGE "lattice: [2, 4, 4, 4]\n", "a.yaml:2: lattice", "from 4"},
        {GAUGE "lattice: 4 4 4 4\n", "a.yaml:2: lattice", "[x, y, z, t]"},
        {BASE QUARKS("count: 2, mass: 0"), "a.yaml:3: quarks.flavours.0.mass", "positive"},
        {BASE QUARKS("count: 2, mass: -0.1"), "mass", "positive"},
        {BASE QUARKS("count: 2, mass: 0,1"), "flavours.0.mass", "decimal point"},
        {BASE QUARKS("mass: 0.1"), "count", "missing"},
        {BASE QUARKS("count: 2, mass: 1, naik_epsilon: auto"), "a.yaml:3: ", "only hisq"},
        {BASE "quarks: {action: hisq, flavors: []}\n", "quarks.flavors", "mean flavours?"},
        {BASE "quarks: {action: hisq, flavours: []}\n", "quarks.flavours", "1 to"},
        {BASE "measure:\n  mesons: {}\n", "a.yaml:4: measure.mesons", "needs quarks"},
        {BASE "run: {output: o}\n", "a.yaml:3: run.trajectories", "missing"},
        {BASE "run: {output: o, trajectories: 2.5}\n", "run.trajectories", "whole"},
        {BASE "run: {output: o, trajectories: 1e10}\n", "run.trajectories", "limit"},
        {BASE "run: {output: ~/o}\n", "run.output", "home folder"},
        {BASE "run: {seed: -1}\n", "run.seed", "2^64"},
        {BASE "run: {seed: 18446744073709551616}\n", "run.seed", "2^64"},
        {BASE "run: {walltime: '1:2:3:4'}\n", "run.walltime", "11:50:00"},
        {BASE "run: {thermalization: 5}\n", "run.thermalization", "mean thermalisation?"},
        {"", "a.yaml:1: ", "empty"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *message = refusal(cases[i][0], nullptr);
        assert_contains(message, cases[i][1]);
        assert_contains(message, cases[i][2]);
    }
}

static void overrides_replace_add_and_remove(void **) {
    const char *text = BASE "quarks:\n  action: staggered\n  flavours:\n"
                            "  - &a {name: a, count: 2, mass: 0.1}\n  - {<<: *a, name: b}\n"
                            "measure: {flow: {until: 1}}\n";
    parsed(text, "quarks.flavours.b.mass=0.3");
    assert_true(file.theory.flavours[0].mass == 0.1 && file.theory.flavours[1].mass == 0.3);
    assert_true(parsed(text, "quarks.flavours.0.count=4")->theory.flavours[0].count == 4);
    assert_int_equal(parsed(text, "lattice.3=6")->lattice.extent[3], 6);
    assert_int_equal(parsed(text, "md.steps=9")->md.steps, 9);
    assert_int_equal(parsed(text, "measure.flow=")->measure.flow.every, 0);
    assert_string_equal(parsed(text, "run.output=a: b #c=d")->run.output, "a: b #c=d");
    assert_contains(refusal(text, "gauge.bta=1"), "--set gauge.bta=1: gauge.bta: unknown key");
    assert_contains(refusal(text, "quarks.flavours.c.mass=1"), "no item 'c'");
    assert_contains(refusal(text, "gauge.beta"), "KEY.PATH=VALUE");
}

static void input_past_a_limit_is_refused(void **) {
    char *text = allocate(MAX_DOCUMENT_BYTES + 2, 1);
    assert_contains(refusal(memset(text, '[', MAX_DOCUMENT_BYTES), nullptr), "nested deeper");
    assert_contains(refusal(memset(text, ' ', MAX_DOCUMENT_BYTES + 1), nullptr),
                    "limit of 1048576");
    int used = sprintf(text, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 12; i++)
        used += sprintf(text + used, "a%d: &a%d [*a%d, *a%d, *a%d, *a%d, *a%d, *a%d]\n", i, i,
                        i - 1, i - 1, i - 1, i - 1, i - 1, i - 1);
    assert_contains(refusal(text, nullptr), "aliases expanded");
    assert_contains(refusal("a: &a [*a]", nullptr), "alias");
    free(text);

    Error error = {};
    assert_false(run_file_load("/dev/zero", nullptr, RUN_OPTIONAL, &file, &error));
    assert_contains(error.message, "limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_reaches_its_place),
        cmocka_unit_test(names_select_the_right_physics),
        cmocka_unit_test(files_as_people_write_them_equal_a_clean_one),
        cmocka_unit_test(times_are_read_as_slurm_writes_them),
        cmocka_unit_test(mistakes_give_the_line_the_key_and_the_fix),
        cmocka_unit_test(overrides_replace_add_and_remove),
        cmocka_unit_test(input_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
