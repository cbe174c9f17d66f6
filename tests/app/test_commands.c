// The command line, `check` and `measure`.
#include "tests/support/runs.h"

#include <string.h>

static void the_command_line_explains_itself(void **) {
    assert_contains(assert_status(quarkiln("--help"), 0).out, "resume");
    assert_contains(assert_status(quarkiln("--version"), 0).out, QUARKILN_VERSION);
    assert_contains(assert_status(quarkiln("run --help"), 0).out, "--set");
    assert_contains(assert_status(quarkiln("walk"), 2).err, "unknown command 'walk'");
    assert_contains(assert_status(quarkiln("run"), 2).err, "RUN.yaml");
    assert_contains(assert_status(quarkiln("run a.yaml --fast"), 2).err, "--fast");
    assert_contains(assert_status(quarkiln("run a.yaml"), 2).err, "a.yaml");
    assert_status(quarkiln("--version > /dev/full"), 74);
}

static json_int_t device_bytes(const char *options) {
    json_t *report = parse_output(assert_status(quarkiln("check run.yaml --json %s", options), 0));
    json_int_t bytes = json_integer_value(json_object_get(report, "device_bytes"));
    json_decref(report);
    return bytes;
}

static void check_spells_out_a_run_and_touches_nothing(void **) {
    write_small_run();
    const char *text = assert_status(quarkiln("check run.yaml"), 0).out;
    static const char *const parts[] = {"save_every: 3", "S_g = V [6 * 5.3 (1 - P)]",
                                        "(det M)^(2/4)", "Precision routes", "Memory needed"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        assert_contains(text, parts[i]);
    json_int_t small = device_bytes("--set 'lattice=[32, 32, 32, 32]'");
    assert_near((double)device_bytes("--set 'lattice=[32, 32, 32, 64]'") / (double)small, 2, 0.2);
    assert_status(quarkiln("check run.yaml --set run="), 0);
    assert_status(quarkiln("check run.yaml --set run.output="), 2);
    assert_string_equal(shell("ls -A").out, "run.yaml\n");
}

static void check_foresees_a_resume_and_its_refusal(void **) {
    write_small_run();
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=1"), 0);
    assert_contains(quarkiln("check run.yaml").out, "continue after trajectory 1");
    assert_contains(quarkiln("check run.yaml --set gauge.beta=6").err, "gauge.beta changed");
}

static void oversized_run_files_are_refused_within_caps(void **) {
#ifdef __SANITIZE_ADDRESS__
    skip(); // its shadow memory passes any cap
#endif
    static const char *const cases[][2] = {
        {"yes '# more'", "limit of 1048576 bytes"},
        {"yes '[' | head -c 1000000", "nested deeper"},
        {"echo 'a0: &a0 [x]'; for i in $(seq 40); do "
         "echo \"a$i: &a$i [*a$((i - 1)), *a$((i - 1)), *a$((i - 1))]\"; done",
         "aliases expanded"},
        {"seq -f '%%TAG !%g! x' 60000", "directives"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Finished finished =
            shell("ulimit -t 2; ulimit -d 100000; (%s) | quarkiln check /dev/stdin", cases[i][0]);
        assert_contains(assert_status(finished, 2).err, cases[i][1]);
    }
}

static void a_run_uses_no_more_device_memory_than_check_says(void **) {
    skip_without_gpu();
    write_small_run();
    json_int_t promised = device_bytes("");
    Finished finished = quarkiln("run run.yaml --device gpu --json --set run.trajectories=3 "
                                 "--set device.memory_limit=%lld",
                                 promised);
    json_t *summary = parse_output(assert_status(finished, 0));
    assert_in_range(json_integer_value(json_object_get(summary, "device_bytes")), 1, promised);
    json_decref(summary);
}

static double condensate(const json_t *report, size_t index) {
    json_t *condensates = json_object_get(json_array_get(report, index), "condensate");
    return json_real_value(json_object_get(condensates, "q"));
}

static void measure_reports_each_file(void **) {
    run_whole("cpu");
    assert_status(quarkiln("convert whole/checkpoint.h5 last.ildg"), 0);
#define MEASURE "measure run.yaml --device cpu --set run= --set 'measure.mesons={every: 7}' "
    json_t *report = parse_output(assert_status(
        quarkiln(MEASURE "--json whole/checkpoint.h5 last.ildg whole/checkpoint.h5"), 0));
    assert_int_equal(json_array_size(report), 3);
    json_t *polyakov, *pion, *times;
    double plaquettes[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(json_unpack(json_array_get(report, i), "{sf so s{so} s{so}}", "plaquette",
                                     &plaquettes[i], "polyakov", &polyakov, "pion", "q", &pion,
                                     "flow", "t", &times),
                         0);
    assert_near(plaquettes[1], plaquettes[0], 1e-14);
    assert_true(json_array_size(polyakov) == 2 && json_array_size(pion) == 4 &&
                json_array_size(times) == 2);
    assert_in_range(100 * condensate(report, 0), 100, 200); // below 3 / m
    assert_true(condensate(report, 2) == condensate(report, 0));
    json_decref(report);

    assert_contains(assert_status(quarkiln(MEASURE "last.ildg"), 0).out, "condensate/q");
    Finished finished = assert_status(quarkiln(MEASURE "last.ildg absent.ildg"), 2);
    assert_contains(finished.err, "absent.ildg");
    assert_string_equal(finished.out, "");
    assert_contains(assert_status(quarkiln(MEASURE "--set lattice.3=8 last.ildg"), 2).err,
                    "4x4x4x8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_command_line_explains_itself),
        scratch_test(check_spells_out_a_run_and_touches_nothing),
        scratch_test(check_foresees_a_resume_and_its_refusal),
        scratch_test(oversized_run_files_are_refused_within_caps),
        scratch_test(a_run_uses_no_more_device_memory_than_check_says),
        scratch_test(measure_reports_each_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
