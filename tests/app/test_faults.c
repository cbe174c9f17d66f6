// Faults of the disk, the memory, the device and the numerics, and rivals for a folder.
#include "tests/support/runs.h"

#include <hdf5.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>

#define ENDLESS RUN_SMALL " --set run.trajectories=1e6"

// At evenly spread moments, the fault must be reported, leave a good checkpoint if there was one,
// and let the same command continue the same chain.
static void strike(const char *kind, const char *device, long few, long many, const char *message) {
    char arguments[64];
    snprintf(arguments, sizeof arguments, "run run.yaml --device %s", device);
    run_whole(device);
    long chances = count_chances(kind, arguments), strikes = long_tests() ? many : few;
    strikes = strikes < chances ? strikes : chances;
    for (long i = 0; i < strikes; i++) {
        long moment = 1 + (2 * i + 1) * chances / (2 * strikes);
        Finished finished = run_with_fault(kind, moment, arguments);
        // The last chances depend on the clock, and may not come.
        if (finished.status != 0 || 3 * moment < 2 * chances) {
            assert_status(finished, finished.status == 2 ? 2 : 74);
            assert_contains(finished.err, finished.status == 2 ? "memory" : message);
        }
        if (file_exists("out/checkpoint.h5"))
            checkpoint_of("out");
        assert_status(quarkiln("%s", arguments), 0);
        assert_same_run("out", "whole");
        assert_status(shell("rm -r out"), 0);
    }
}

static void a_full_disk(void **) {
    strike("full", "cpu", 3, 100, "disk is full");
}

static void a_failed_write(void **) {
    strike("io", "cpu", 3, 100, "Input/output error");
}

static void a_failed_host_allocation(void **) {
    strike("host_memory", "cpu", 2, 100, "memory");
}

static void a_failed_device_allocation(void **) {
    skip_without_gpu();
    strike("device_memory", "gpu", 1, 10, "memory");
}

static void a_lost_device(void **) {
    skip_without_gpu();
    strike("lost", "gpu", 1, 10, "lost");
}

static void a_faulty_driver_stops_the_run_before_it_starts(void **) {
    skip_without_gpu();
    write_small_run();
    Finished finished = run_with_fault("driver", 1, "run run.yaml --device gpu");
    assert_contains(assert_status(finished, 74).err, "gauge force");
    assert_false(file_exists("out"));
}

static void a_read_only_folder_and_a_limit_on_file_size(void **) {
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE); // so that permissions also bind root's programs
    run_whole("cpu");
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=3"), 0);
    Finished finished =
        shell("chmod a-w out; quarkiln " RUN_SMALL "; s=$?; chmod u+w out; exit $s");
    assert_contains(assert_status(finished, 74).err, "Permission denied");
    finished = shell("ulimit -f 128; exec quarkiln " RUN_SMALL);
    assert_contains(assert_status(finished, 74).err, "checkpoint.h5");
    assert_int_equal(checkpoint_of("out")->trajectory, 3);
    assert_status(quarkiln(RUN_SMALL), 0);
    assert_same_run("out", "whole");
}

static Process start_endless(void) {
    write_small_run();
    Process process = shell_start("exec quarkiln " ENDLESS);
    wait_for_log(process, "plaquette 0");
    return process;
}

static void a_second_process_is_refused_and_a_dead_one_does_not_block(void **) {
    Process first = start_endless();
    assert_contains(assert_status(quarkiln(RUN_SMALL), 74).err, "in use");
    assert_contains(assert_status(quarkiln("resume out"), 74).err, "in use");
    kill(first.pid, SIGKILL);
    assert_status(shell_wait(first), 128 + SIGKILL);
    assert_status(quarkiln(RUN_SMALL), 0);
}

static void a_run_whose_folder_is_replaced_leaves_the_new_one_alone(void **) {
    run_whole("cpu");
    Process old = shell_start("exec quarkiln " ENDLESS " --set gauge.beta=6 --set run.save_every= "
                              "--set run.checkpoint_every= --set md.steps=100");
    wait_for_log(old, "Level 0");
    kill(old.pid, SIGSTOP);
    assert_status(shell("rm -r out && quarkiln " RUN_SMALL), 0);
    kill(old.pid, SIGCONT);
    assert_contains(assert_status(shell_wait(old), 74).err, "taken by another run");
    assert_same_run("out", "whole");
}

static void without_locks_the_older_run_gives_way(void **) {
    write_small_run();
    Process old = shell_start("exec quarkiln " RUN_SMALL " --set md.steps=100");
    wait_for_log(old, "Level 0");
    kill(old.pid, SIGSTOP);
    assert_contains(assert_status(run_with_fault("locks", 1, RUN_SMALL), 0).err,
                    "cannot be locked");
    kill(old.pid, SIGCONT);
    assert_status(shell_wait(old), 74);
    assert_int_equal(rows_of("out"), SMALL_RUN);
}

// The library locks the file as it does for h5py.
static void a_reader_neither_blocks_nor_breaks_the_run(void **) {
    run_whole("cpu");
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=3"), 0);
    hid_t file = H5Fopen("out/observables.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    assert_status(quarkiln(RUN_SMALL), 0);
    hid_t column = H5Dopen2(file, "history/plaquette", H5P_DEFAULT);
    double seen[SMALL_RUN] = {};
    assert_true(H5Dread(column, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, seen) >= 0);
    assert_true(seen[2] > 0 && seen[3] == 0);
    H5Dclose(column);
    H5Fclose(file);
    assert_same_run("out", "whole");
}

static void numerical_failures_never_enter_the_chain(void **) {
    run_whole("cpu");
    assert_status(quarkiln(RUN_SMALL " --set run.trajectories=4"), 0);
    assert_contains(assert_status(run_with_fault("nan", 1, RUN_SMALL), 1).err, "NaN");
    assert_contains(assert_status(quarkiln(RUN_SMALL " --set md.max_iterations=2"), 1).err,
                    "raise md.max_iterations");
    assert_int_equal(rows_of("out"), 4);
    assert_contains(assert_status(quarkiln(RUN_SMALL " --set measure.max_iterations=2"), 1).err,
                    "measure.max_iterations");
    assert_int_equal(checkpoint_of("out")->trajectory, 5);
    assert_status(quarkiln(RUN_SMALL), 0);
    assert_same_run("out", "whole");
}

static void a_redone_trajectory_is_on_the_record(void **) {
    write_small_run();
    assert_status(quarkiln(RUN_SMALL " --set md.spectrum_bound=1 --set run.trajectories=1"), 0);
    assert_contains(shell("cat out/events.log").out, "trajectory 1: redone with md.spectrum_bound");
    Observables *observables = observables_of("out");
    assert_true(observables_column(observables, "redos")->values[0] > 0);
    observables_free(observables);
}

static void a_stuck_run_says_so(void **) {
    write_small_run();
    assert_status(quarkiln(RUN_SMALL), 0);
    Finished finished =
        quarkiln(RUN_SMALL " --set 'md={length: 2, integrator: leapfrog, steps: 1, levels: []}' "
                           "--set run.trajectories=20 --set measure=");
    assert_contains(assert_status(finished, 0).err, "zero acceptance");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_full_disk),
        scratch_test(a_failed_write),
        scratch_test(a_failed_host_allocation),
        scratch_test(a_failed_device_allocation),
        scratch_test(a_lost_device),
        scratch_test(a_faulty_driver_stops_the_run_before_it_starts),
        scratch_test(a_read_only_folder_and_a_limit_on_file_size),
        scratch_test(a_second_process_is_refused_and_a_dead_one_does_not_block),
        scratch_test(a_run_whose_folder_is_replaced_leaves_the_new_one_alone),
        scratch_test(without_locks_the_older_run_gives_way),
        scratch_test(a_reader_neither_blocks_nor_breaks_the_run),
        scratch_test(numerical_failures_never_enter_the_chain),
        scratch_test(a_redone_trajectory_is_on_the_record),
        scratch_test(a_stuck_run_says_so),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
