// Runs that go on: extended, changed, moved, and after damage.
#include "tests/support/runs.h"

#include <string.h>

static void resuming_after_every_trajectory_gives_the_same_bits(void **) {
    // Long enough for the tuner to change the plan several times.
    int tuning = long_tests() ? 60 : 20, all = tuning + 2;
    write_small_run();
#define TUNED                                                                                      \
    RUN_SMALL " --set quarks.flavours.q.mass=0.3 --set measure.flow= --set run.thermalisation=%d " \
              "--set run.trajectories=%d"
    assert_status(quarkiln(TUNED " --set run.output=whole", tuning, all), 0);
    for (int done = 1; done <= all; done++)
        assert_status(quarkiln(TUNED, tuning, done), 0);
    assert_same_run("out", "whole");
}

static void the_gpu_resumes_with_the_same_bits_in_a_moved_folder(void **) {
    skip_without_gpu();
    run_whole("gpu");
    Finished first = quarkiln("run run.yaml --device gpu --set run.trajectories=3 "
                              "--set device.shared_memory_sums=true");
    assert_contains(assert_status(first, 0).err, "Device memory used");
    assert_status(shell("mv out moved && rm run.yaml"), 0);
    assert_status(quarkiln("resume moved --device gpu --set run.trajectories=%d", SMALL_RUN), 0);
    assert_same_run("moved", "whole");
    assert_false(file_exists("out"));
}

// The last recorded change of that key; nullptr if there is none.
static const json_t *change_of(const char *key) {
    json_t *changes = json_object_get(checkpoint_of("out")->provenance, "changes"), *change;
    const json_t *found = nullptr;
    size_t index;
    json_array_foreach(changes, index, change) {
        if (strcmp(json_string_value(json_object_get(change, "key")), key) == 0)
            found = change;
    }
    return found;
}

static json_int_t changed_at(const char *key) {
    return json_integer_value(json_object_get(change_of(key), "trajectory"));
}

static void a_checkpoint_moves_between_devices_on_the_record(void **) {
    skip_without_gpu();
    run_whole("cpu");
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=5"), 0);
    assert_null(change_of("device"));
    assert_status(quarkiln("resume out --device gpu --set run.trajectories=6"), 0);
    assert_int_equal(changed_at("device"), 5);
    assert_status(quarkiln(RUN_SMALL), 0);
    assert_int_equal(changed_at("device"), 6);

    // The random numbers are the same, so the chains differ only by the force's rounding.
    Observables *moved = observables_of("out"), *whole = observables_of("whole");
    assert_near(observables_column(moved, "plaquette")->values[SMALL_RUN - 1],
                observables_column(whole, "plaquette")->values[SMALL_RUN - 1], 1e-5);
    observables_free(moved);
    observables_free(whole);
}

static void changed_physics_is_refused_by_name(void **) {
    static const char *const cases[][2] = {
        {"'lattice=[4, 4, 4, 6]'", "lattice changed"},
        {"gauge.beta=5.3000001", "gauge.beta changed from 5.3 to 5.3000001"},
        {"gauge.action=iwasaki", "gauge.action"},
        {"quarks.action=hisq", "quarks.action"},
        {"quarks.flavours.q.mass=1.4", "quarks.flavours.0.mass changed from 1.5 to 1.4"},
        {"quarks.flavours.0.count=3", "count"},
        {"quarks.flavours.0.imaginary_mu=0.1", "imaginary_mu"},
        {"quarks= --set measure=", "quarks changed"},
        {"run.seed=8", "run.seed"},
        {"run.stream=1", "run.stream"},
        {"run.start_trajectory=10", "run.start_trajectory"},
    };
    write_small_run();
    assert_status(shell("quarkiln " RUN_SMALL " --set run.trajectories=1 && cp -a out before"), 0);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(assert_status(quarkiln(RUN_SMALL " --set %s", cases[i][0]), 2).err,
                        cases[i][1]);
        assert_status(quarkiln("resume out --device cpu --set %s", cases[i][0]), 2);
    }
    assert_status(quarkiln("resume out --set run.output=elsewhere"), 2);
    assert_status(shell("diff -r out before"), 0);
}

static void allowed_changes_take_effect_and_are_recorded(void **) {
    write_small_run();
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=5"), 0);
    assert_status(quarkiln("resume out --device cpu --set md.steps=7 --set run.trajectories=6 "
                           "--set 'measure.wilson_loops={}'"),
                  0);
    assert_int_equal(changed_at("md.steps"), 5);
    assert_int_equal(changed_at("measure.wilson_loops"), 5);
    assert_int_equal(json_integer_value(json_object_get(change_of("md.steps"), "to")), 7);
    assert_contains(shell("cat out/events.log").out, "trajectory 5: md.steps changed");

    // They stay in force.
    assert_status(quarkiln("resume out --device cpu --set run.trajectories=7"), 0);
    Observables *observables = observables_of("out");
    const double *steps = observables_column(observables, "steps")->values;
    assert_true(steps[4] != 7 && steps[5] == 7 && steps[6] == 7);
    assert_int_equal(observables_measurement(observables, "wilson_loops")->rows, 2);
    observables_free(observables);
}

static void a_retune_thaws_the_plan_for_a_while(void **) {
    write_small_run();
    assert_status(quarkiln(RUN_SMALL " --set md.steps=12 --set measure="), 0);
    assert_status(quarkiln("resume out --device cpu --set md.steps= --set run.retune_until=20 "
                           "--set run.trajectories=23"),
                  0);
    Observables *observables = observables_of("out");
    const double *steps = observables_column(observables, "steps")->values;
    const double *tuning = observables_column(observables, "tuning")->values;
    assert_true(steps[7] == 12 && steps[20] < 12 && steps[22] == steps[20]);
    assert_true(tuning[7] == 0 && tuning[8] == 1 && tuning[19] == 1 && tuning[20] == 0);
    assert_int_equal(observables->label.thermalisation, 4);
    observables_free(observables);
}

static void a_complete_run_stays_as_it_is(void **) {
    run_whole("cpu");
    assert_status(shell("cp -a whole out && quarkiln " RUN_SMALL), 0);
    assert_status(shell("cmp out/checkpoint.h5 whole/checkpoint.h5"), 0);
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=2"), 0);
    assert_same_run("out", "whole");
}

static void a_damaged_checkpoint_is_kept_aside_and_the_previous_used(void **) {
#define OVER "dd of=out/checkpoint.h5 conv=notrunc bs=1 "
    static const char *const damage[] = {
        "truncate -s 100000 out/checkpoint.h5",
        ": > out/checkpoint.h5",
        OVER "if=/dev/zero seek=$(($(stat -c %s out/checkpoint.h5) - 9000)) count=4096",
        "printf 6 | " OVER "seek=$(($(grep -abo 'beta: 5' out/checkpoint.h5 | cut -d: -f1) + 6))",
    };
    run_whole("cpu");
    for (int i = 0; i < COUNT_OF(damage); i++) {
        assert_status(
            shell("rm -rf out; cp -a whole out; %s && cp out/checkpoint.h5 bad", damage[i]), 0);
        assert_contains(assert_status(quarkiln("resume out --device cpu"), 0).err, "damaged");
        assert_status(shell("cmp bad out/checkpoint.h5.damaged-1"), 0);
        assert_same_run("out", "whole");
    }
    assert_status(shell("rm out/checkpoint.h5 && quarkiln " RUN_SMALL), 0);
    assert_same_run("out", "whole");
}

static void a_kept_field_can_replace_both_checkpoints(void **) {
    run_whole("cpu");
    assert_status(shell("cp -a whole out && truncate -s 5000 out/checkpoint*.h5"), 0);
    assert_contains(assert_status(quarkiln(RUN_SMALL), 2).err, "Neither checkpoint");
    assert_status(shell("cp out/configs/000006.h5 out/checkpoint.h5 && quarkiln " RUN_SMALL), 0);
    assert_same_run("out", "whole");
}

// The fixture is the small run after 3 trajectories, so in the middle of tuning. Every later
// release must resume it: never write it again.
static void a_folder_of_version_1_goes_on(void **) {
#define FIXTURE QUARKILN_SOURCE_DIR "/tests/app/fixtures/run_v1"
    assert_status(shell("cp -r '%s' out && chmod -R u+w out", FIXTURE), 0);
    assert_status(quarkiln("resume out --device cpu --set run.trajectories=%d", SMALL_RUN), 0);
    Observables *before = observables_of(FIXTURE), *after = observables_of("out");
    assert_int_equal(before->rows, 3);
    assert_int_equal(after->rows, SMALL_RUN);
    assert_int_equal(after->label.key, before->label.key);
    assert_memory_equal(observables_column(after, "delta_h")->values,
                        observables_column(before, "delta_h")->values, 3 * sizeof(double));
    assert_int_equal(observables_measurement(after, "condensate/q")->rows, SMALL_RUN);
    assert_near(observables_column(after, "delta_h")->values[SMALL_RUN - 1], 0, 3);
    observables_free(before);
    observables_free(after);

    // Its own run file still counts as the same physics.
    write_small_run();
    assert_status(quarkiln(RUN_SMALL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(resuming_after_every_trajectory_gives_the_same_bits),
        scratch_test(the_gpu_resumes_with_the_same_bits_in_a_moved_folder),
        scratch_test(a_checkpoint_moves_between_devices_on_the_record),
        scratch_test(changed_physics_is_refused_by_name),
        scratch_test(allowed_changes_take_effect_and_are_recorded),
        scratch_test(a_retune_thaws_the_plan_for_a_while),
        scratch_test(a_complete_run_stays_as_it_is),
        scratch_test(a_damaged_checkpoint_is_kept_aside_and_the_previous_used),
        scratch_test(a_kept_field_can_replace_both_checkpoints),
        scratch_test(a_folder_of_version_1_goes_on),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
