// `run` from the start.
#include "tests/support/runs.h"

#include <string.h>

static void a_run_leaves_its_history_its_fields_and_its_log(void **) {
    write_small_run();
    Finished finished = assert_status(quarkiln(RUN_SMALL " --json"), 0);
    assert_contains(finished.err, "(det M)^(2/4)");
    assert_contains(finished.err, "trajectory 8/8");
    assert_contains(finished.err, "rms force");
    assert_null(strchr(finished.err, '\r'));
    json_t *summary = parse_output(finished);
    assert_int_equal(json_integer_value(json_object_get(summary, "trajectory")), SMALL_RUN);
    json_decref(summary);

    assert_string_equal(shell("ls out/configs").out, "000006.h5\n"); // 3 is in thermalisation
    assert_int_equal(checkpoint_of("out")->trajectory, SMALL_RUN);
    Observables *observables = observables_of("out");
    assert_int_equal(observables->rows, SMALL_RUN);
    assert_int_equal(observables->label.thermalisation, 4);
    assert_int_equal(observables_measurement(observables, "condensate/q")->rows, SMALL_RUN);
    assert_int_equal(observables_measurement(observables, "flow/energy")->trajectory[1], 6);
    assert_true(observables_column(observables, "force/quarks1")->values[0] > 0);
    assert_true(observables_column(observables, "iterations/quarks1")->values[0] > 0);

    // The kept field is the one that its row describes.
    json_t *measured = parse_output(quarkiln("measure run.yaml out/configs/000006.h5 --json"));
    assert_near(json_real_value(json_object_get(json_array_get(measured, 0), "plaquette")),
                observables_column(observables, "plaquette")->values[5], 1e-14);
    json_decref(measured);
    observables_free(observables);
}

static void a_terminal_gets_a_bar(void **) {
    write_small_run();
    Finished finished = assert_status(
        shell("TERM=xterm script -qec 'quarkiln " RUN_SMALL "' /dev/null < /dev/null"), 0);
    assert_contains(finished.out, "[#####-----] 4/8");
    assert_null(strstr(finished.out, "trajectory 4/8"));
}

static void measuring_and_saving_do_not_change_the_chain(void **) {
    run_whole("cpu");
    assert_status(quarkiln(RUN_SMALL " --set measure= --set run.save_every= "
                                     "--set run.checkpoint_every="),
                  0);
    assert_int_equal(links_checksum("out/checkpoint.h5"), links_checksum("whole/checkpoint.h5"));
}

static void a_drawn_seed_is_recorded_and_repeats_the_run(void **) {
    write_small_run();
#define ONE RUN_SMALL " --set run.trajectories=1 "
    assert_status(quarkiln(ONE "--set run.seed= --set run.output=first"), 0);
    assert_status(quarkiln(ONE "--set run.seed= --set run.output=second"), 0);
    unsigned long long seed = checkpoint_of("first")->file.run.seed.value;
    assert_int_not_equal(seed, checkpoint_of("second")->file.run.seed.value);
    assert_status(quarkiln(ONE "--set run.seed=%llu", seed), 0);
    assert_same_run("out", "first");
    assert_status(quarkiln(ONE "--set run.seed=%llu --set run.stream=1 --set run.output=b", seed),
                  0);
    assert_int_not_equal(links_checksum("b/checkpoint.h5"), links_checksum("out/checkpoint.h5"));
}

static void the_printed_tuning_can_be_pinned(void **) {
    write_small_run();
    assert_status(shell("quarkiln " RUN_SMALL " 2> log && grep -v '^md:' run.yaml > pinned.yaml && "
                        "sed -n '/now frozen/,/^$/p' log >> pinned.yaml"),
                  0);
    json_t *frozen = parse_output(quarkiln("check run.yaml --json"));
    json_t *pinned = parse_output(quarkiln("check pinned.yaml --set run.output=new --json"));
    json_t *given = json_object_get(json_object_get(pinned, "settings"), "md");
    assert_non_null(json_object_get(given, "steps"));
    assert_true(json_equal(given, json_object_get(frozen, "md")));
    assert_true(json_equal(given, json_object_get(pinned, "md")));
    json_decref(frozen);
    json_decref(pinned);
}

static void check_foresees_the_plan_after_a_change_of_md(void **) {
#define CHANGED " --set md.length=0.5 --set run.thermalisation=20 --json"
    write_small_run();
    assert_status(quarkiln(RUN_SMALL " --set run.thermalisation=20 --set run.trajectories=20"), 0);
    json_t *foreseen = parse_output(quarkiln("check run.yaml" CHANGED));
    json_t *summary = parse_output(quarkiln(RUN_SMALL " --set run.trajectories=21" CHANGED));
    assert_true(json_equal(json_object_get(foreseen, "md"), json_object_get(summary, "md")));
    json_decref(foreseen);
    json_decref(summary);
}

static double first_plaquette(const char *folder) {
    Observables *observables = observables_of(folder);
    double plaquette = observables_column(observables, "plaquette")->values[0];
    observables_free(observables);
    return plaquette;
}

static void fields_are_kept_in_each_format_and_start_runs(void **) {
    static const char *const formats[] = {"h5", "ildg", "nersc", "milc"};
    write_small_run();
    for (int i = 0; i < COUNT_OF(formats); i++) {
        assert_status(quarkiln(ONE "--set run.thermalisation=0 --set run.save_every=1 "
                                   "--set run.save_format=%s --set run.output=%s",
                               formats[i], formats[i]),
                      0);
        assert_status(quarkiln(ONE "--set md.length=0 --set 'lattice=[4, 4, 4, 8]' --set measure= "
                                   "--set 'run.start={tile: %s/configs/000001.%s}'",
                               formats[i], formats[i]),
                      0);
        assert_near(first_plaquette("out"), first_plaquette("h5"), i < 3 ? 1e-14 : 1e-7);
        assert_status(shell("rm -r out"), 0);
    }
}

static void an_imported_ensemble_keeps_its_numbers_and_gets_new_noise(void **) {
    run_whole("cpu");
    assert_status(quarkiln(RUN_SMALL " --set run.start=whole/configs/000006.h5 "
                                     "--set run.start_trajectory=5000 --set run.trajectories=4 "
                                     "--set run.thermalisation=1"),
                  0);
    assert_string_equal(shell("ls out/configs").out, "005004.h5\n");
    Observables *observables = observables_of("out");
    assert_int_equal(observables->start, 5000);
    assert_int_equal(observables->rows, 4);
    assert_int_equal(observables->label.thermalisation, 5001);
    assert_int_not_equal(observables->label.key, checkpoint_of("whole")->key);
    observables_free(observables);

    assert_status(shell("rm -r whole"), 0);
    assert_status(quarkiln("resume out --device cpu --set run.trajectories=5"), 0);
    assert_int_equal(checkpoint_of("out")->trajectory, 5005);
}

static void bad_input_touches_nothing(void **) {
    static const char *const cases[][2] = {
        {"--set gauge.beta=5,6", "gauge.beta"},
        {"--set run.start=absent.nersc", "absent.nersc"},
        {"--set run.start=run.yaml", "run.start"},
        {"--set run.output=run.yaml", "is a file"},
        {"--set 'lattice=[200, 200, 200, 200]'", "memory"},
        {"--set 'lattice=[1e6, 1e6, 1e6, 1e6]'", "memory"},
        {"--set device.memory_limit=1kB", "memory"},
        {"--device quantum", "--device"},
    };
    write_small_run();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(assert_status(quarkiln(RUN_SMALL " %s", cases[i][0]), 2).err, cases[i][1]);
        assert_string_equal(shell("ls -A").out, "run.yaml\n");
    }
    assert_contains(assert_status(quarkiln("resume nowhere"), 2).err, "nowhere/checkpoint.h5");
}

static void nothing_of_the_users_is_overwritten(void **) {
    static const char *const names[] = {"checkpoint.h5", "observables.h5", "configs/000006.h5"};
    write_small_run();
    for (int i = 0; i < COUNT_OF(names); i++) {
        assert_status(shell("mkdir -p out/configs && echo mine > out/%s", names[i]), 0);
        assert_status(quarkiln(RUN_SMALL), 2);
        assert_string_equal(shell("cat out/%s; rm -r out", names[i]).out, "mine\n");
    }
    assert_status(quarkiln(ONE), 0);
    assert_status(shell("mkdir out/configs && echo mine > out/configs/000006.h5"), 0);
    assert_status(quarkiln(RUN_SMALL), 0);
    assert_string_equal(shell("cat out/configs/000006.h5.other-1").out, "mine\n");
    assert_int_not_equal(links_checksum("out/configs/000006.h5"), 0);
}

static void paths_may_have_spaces_and_accents(void **) {
    run_whole("cpu");
    assert_status(shell("mv run.yaml 'β = 5.3.yaml' && quarkiln run 'β = 5.3.yaml' --device cpu "
                        "--set 'run.output=été 100%%/a: b #1'"),
                  0);
    assert_same_run("été 100%/a: b #1", "whole");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_run_leaves_its_history_its_fields_and_its_log),
        scratch_test(a_terminal_gets_a_bar),
        scratch_test(measuring_and_saving_do_not_change_the_chain),
        scratch_test(a_drawn_seed_is_recorded_and_repeats_the_run),
        scratch_test(the_printed_tuning_can_be_pinned),
        scratch_test(check_foresees_the_plan_after_a_change_of_md),
        scratch_test(fields_are_kept_in_each_format_and_start_runs),
        scratch_test(an_imported_ensemble_keeps_its_numbers_and_gets_new_noise),
        scratch_test(bad_input_touches_nothing),
        scratch_test(nothing_of_the_users_is_overwritten),
        scratch_test(paths_may_have_spaces_and_accents),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
