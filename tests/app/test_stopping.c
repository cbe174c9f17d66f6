// Signals, the stop file, the wall time and the Slurm script.
#include "tests/support/runs.h"

#include <signal.h>

// With one level of leapfrog, each step is one link update. The hot start has 16.
#define FOUR_UPDATES                                                                               \
    RUN_SMALL " --set 'md={length: 0.2, integrator: leapfrog, steps: 4, levels: []}' --set "       \
              "run.thermalisation=0"
constexpr int IN_THIRD_TRAJECTORY = 16 + 2 * 4 + 2;
constexpr int IN_ITS_FLOW = 16 + 3 * 4 + 1;

#define ENDLESS RUN_SMALL " --set run.trajectories=1e6 --set run.checkpoint_every="

static void stop_and_go_on(const char *fault, long moment, int64_t trajectory, bool unmeasured) {
    write_small_run();
    assert_status(quarkiln(FOUR_UPDATES " --set run.output=whole"), 0);
    assert_status(run_with_fault(fault, moment, FOUR_UPDATES " --set run.checkpoint_every="), 75);
    assert_int_equal(checkpoint_of("out")->trajectory, trajectory);
    assert_int_equal(checkpoint_of("out")->unmeasured.count > 0, unmeasured);
    assert_int_equal(rows_of("out"), trajectory);
    assert_status(quarkiln("resume out --device cpu"), 0);
    assert_same_run("out", "whole");
}

static void sigusr1_finishes_the_trajectory(void **) {
    stop_and_go_on("usr1", IN_THIRD_TRAJECTORY, 3, false);
}

static void sigterm_drops_the_trajectory(void **) {
    stop_and_go_on("term", IN_THIRD_TRAJECTORY, 2, false);
}

static void an_interrupted_measurement_is_made_up(void **) {
    stop_and_go_on("term", IN_ITS_FLOW, 3, true);
}

static void sigterm_during_start_up_leaves_nothing(void **) {
    write_small_run();
    assert_status(run_with_fault("term", 3, RUN_SMALL), 75);
    assert_false(file_exists("out"));
}

static void assert_stopped(Finished finished, const char *reason) {
    json_t *summary = parse_output(assert_status(finished, 75));
    assert_string_equal(json_string_value(json_object_get(summary, "stopped")), reason);
    int64_t trajectory = json_integer_value(json_object_get(summary, "trajectory"));
    assert_int_equal(checkpoint_of("out")->trajectory, trajectory);
    assert_int_equal(rows_of("out"), trajectory);
    json_decref(summary);
}

static void assert_as_if_unbroken(const char *device) {
    long last = (long)checkpoint_of("out")->trajectory + 1;
    assert_status(quarkiln(ENDLESS " --device %s --set run.trajectories=%ld", device, last), 0);
    assert_status(quarkiln(ENDLESS " --device %s --set run.trajectories=%ld --set run.output=whole",
                           device, last),
                  0);
    assert_same_run("out", "whole");
}

static void send_signals(const char *device, int count) {
    static const struct {
        int number;
        const char *name;
    } signals[] = {
        {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}, {SIGUSR1, "SIGUSR1"}, {SIGHUP, "SIGHUP"}};
    signal(SIGHUP, SIG_DFL); // the suite may be under nohup
    write_small_run();
    for (int i = 0; i < count; i++) {
        Process process = shell_start("exec quarkiln " ENDLESS " --json --device %s", device);
        wait_for_log(process, "plaquette 0");
        kill(process.pid, signals[i % 4].number);
        assert_stopped(shell_wait(process), signals[i % 4].name);
    }
    assert_as_if_unbroken(device);
}

static void signals_from_outside_stop_the_reference(void **) {
    send_signals("cpu", long_tests() ? 40 : 4);
}

static void signals_from_outside_stop_the_gpu(void **) {
    skip_without_gpu();
    send_signals("gpu", long_tests() ? 12 : 1);
}

static void a_stop_file_acts_once(void **) {
    write_small_run();
    Process process = shell_start("exec quarkiln " ENDLESS " --json");
    wait_for_log(process, "plaquette 0");
    write_text("out/STOP", "\n");
    assert_stopped(shell_wait(process), "stop file");
    assert_false(file_exists("out/STOP"));
    assert_as_if_unbroken("cpu");
}

static void walltime_stops_a_run_but_always_lets_it_advance(void **) {
    write_small_run();
    assert_stopped(quarkiln(ENDLESS " --json --set run.walltime=0.001"), "walltime");
    assert_int_equal(checkpoint_of("out")->trajectory, 1);
    assert_stopped(quarkiln(ENDLESS " --json --set run.walltime=0:00:01"), "walltime");
    assert_as_if_unbroken("cpu");
}

// Stand-ins for Slurm's commands note what was asked of them.
#define SLURM_JOB                                                                                  \
    "export PATH=$PWD/bin:$PATH SLURM_JOB_ID=42; exec bash " QUARKILN_SOURCE_DIR                   \
    "/runs/slurm.sh run.yaml --device cpu"

static void stand_in_for_slurm(void) {
    assert_status(shell("mkdir bin"), 0);
    write_text("bin/scontrol", "#!/bin/sh\necho \"$*\" >> asked\n");
    write_text("bin/squeue", "#!/bin/sh\ncat left\n");
    write_text("bin/srun", "#!/bin/sh\necho $$ > task\nwhile [ \"$1\" != quarkiln ]; do shift; "
                           "done\nexec \"$@\"\n");
    write_text("bin/scancel",
               "#!/bin/sh\necho \"$*\" >> asked\nkill -\"${1#--signal=}\" $(cat task)\n");
    assert_status(shell("chmod +x bin/*"), 0);
}

static void the_slurm_script_requeues_only_when_time_is_up(void **) {
    write_small_run();
    stand_in_for_slurm();
    write_text("left", "0:01\n");
    assert_status(shell(SLURM_JOB " --set run.trajectories=1e6"), 0);
    assert_string_equal(shell("cat asked; rm asked").out, "requeue 42\n");

    write_text("left", "UNLIMITED\n");
    static const int signals[] = {SIGUSR1, SIGTERM};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        Process job = shell_start(SLURM_JOB " --set run.trajectories=1e6");
        wait_for_log(job, "plaquette 0");
        kill(job.pid, signals[i]);
        assert_status(shell_wait(job), signals[i] == SIGUSR1 ? 0 : 75);
        assert_int_equal(shell("rm asked").status == 0, signals[i] == SIGUSR1);
    }
    write_text("out/STOP", "\n");
    assert_status(shell(SLURM_JOB " --set run.trajectories=1e6"), 75);
    assert_status(shell(SLURM_JOB " --set gauge.beta=6"), 2);
    assert_status(shell(SLURM_JOB), 0);
    assert_false(file_exists("asked"));
}

static void the_slurm_script_runs_one_job_of_an_array_on_several_tasks(void **) {
    write_small_run();
    stand_in_for_slurm();
    write_text("left", "UNLIMITED\n");
    Process job = shell_start(
        "export SLURM_NTASKS=2 SLURM_ARRAY_JOB_ID=42 SLURM_ARRAY_TASK_ID=5325; " SLURM_JOB
        " --set run.trajectories=1e6 --set run.output=b%%a --set gauge.beta=%%ae-3");
    wait_for_log(job, "plaquette 0");
    kill(job.pid, SIGUSR1);
    assert_status(shell_wait(job), 0);
    assert_string_equal(shell("cat asked").out, "--signal=USR1 42_5325\nrequeue 42_5325\n");
    assert_true(checkpoint_of("b5325")->file.theory.beta == 5.325);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(sigusr1_finishes_the_trajectory),
        scratch_test(sigterm_drops_the_trajectory),
        scratch_test(an_interrupted_measurement_is_made_up),
        scratch_test(sigterm_during_start_up_leaves_nothing),
        scratch_test(signals_from_outside_stop_the_reference),
        scratch_test(signals_from_outside_stop_the_gpu),
        scratch_test(a_stop_file_acts_once),
        scratch_test(walltime_stops_a_run_but_always_lets_it_advance),
        scratch_test(the_slurm_script_requeues_only_when_time_is_up),
        scratch_test(the_slurm_script_runs_one_job_of_an_array_on_several_tasks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
