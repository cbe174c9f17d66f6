// The program on several ranks: the same bits as on one, and the same care when it must stop.
#include "tests/support/launcher.h"
#include "tests/support/runs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN "run run.yaml --device gpu"
#define ENDLESS RUN " --json --set run.trajectories=1e6"

// Tuning takes the first two of every three trajectories.
static void write_run(const char *lattice, const char *actions, int trajectories) {
    write_text("run.yaml",
               "lattice: [%s]\n%s"
               "md: {length: 0.1}\n"
               "run: {output: out, trajectories: %d, thermalisation: %d, seed: 7, save_every: 1,\n"
               "      start: rough/checkpoint.h5}\n"
               "measure:\n"
               "  condensate: {vectors: 1}\n"
               "  number_density: {vectors: 1}\n"
               "  mesons: {source: [3, 3, 3, 3], axes: both}\n"
               "  flow: {action: zeuthen, step: 0.05, until: 0.05}\n"
               "  wilson_loops: {every: 1}\n",
               lattice, actions, trajectories, (2 * trajectories + 2) / 3);
}

// Pure gauge theory, which is quick.
static void write_quenched_run(void) {
    write_text("run.yaml", "lattice: [4, 4, 4, 8]\n"
                           "gauge: {action: wilson, beta: 5.7}\n"
                           "md: {length: 0.1, steps: 2}\n"
                           "run: {output: out, trajectories: 2, thermalisation: 0, seed: 7}\n");
}

static json_int_t recorded_ranks(const char *folder) {
    json_t *environment = json_object_get(checkpoint_of(folder)->provenance, "environment");
    return json_integer_value(json_object_get(environment, "ranks"));
}

// --- The same bits. ---

// The chain begins on 4 ranks, and moves to 2 in the middle of tuning.
static void assert_independent_of_ranks(const char *lattice, const char *actions) {
    skip_without_ranks();
    write_quenched_run();
    assert_status(
        quarkiln(
            "run run.yaml --device cpu --set 'lattice=[%s]' --set run.output=rough "
            "--set 'md={length: 1, steps: 10}' --set run.trajectories=1 --set run.thermalisation=1",
            lattice),
        0);
    write_run(lattice, actions, long_tests() ? 12 : 2);
    assert_status(quarkiln(RUN " --set run.output=whole"), 0);
    assert_int_not_equal(links_checksum("whole/checkpoint.h5"),
                         links_checksum("rough/checkpoint.h5"));
    assert_status(shell(MPIRUN " 4 quarkiln " RUN " --set run.trajectories=1"), 0);
    assert_int_equal(recorded_ranks("out"), 4);
    assert_contains(assert_status(shell(MPIRUN " 2 quarkiln " RUN), 0).err,
                    "ranks changed from 4 to 2");
    assert_same_run("out", "whole");
    for (int ranks = 2; ranks <= 4 && long_tests(); ranks += 2) {
        assert_status(shell("rm -r out; " MPIRUN " %d quarkiln " RUN, ranks), 0);
        assert_same_run("out", "whole");
    }
}

// The sanitizers treble the time, and HISQ shows them all that the ranks do.
static void skip_if_sanitized(void) {
#ifdef __SANITIZE_ADDRESS__
    if (!long_tests())
        skip();
#endif
}

static void one_link_quarks_give_the_same_bits(void **) {
    skip_if_sanitized();
    assert_independent_of_ranks(
        "4, 4, 4, 16", "gauge: {action: wilson, beta: 5.3}\n"
                       "quarks: {action: staggered, flavours: [{name: q, count: 2, mass: 1.5}]}\n");
}

static void stout_quarks_give_the_same_bits(void **) {
    skip_if_sanitized();
    assert_independent_of_ranks("8, 8, 4, 4",
                                "gauge: {action: iwasaki, beta: 2.3}\n"
                                "quarks: {action: stout, stout: {steps: 2, rho: 0.1},\n"
                                "         flavours: [{name: q, count: 2, mass: 1.5}]}\n");
}

static void hisq_quarks_give_the_same_bits(void **) {
    assert_independent_of_ranks(
        "4, 4, 8, 8",
        "gauge: {action: one_loop, beta: 6, u0: 0.85}\n"
        "quarks: {action: hisq, flavours: [{name: q, count: 2, mass: 1.5,\n"
        "                                   naik_epsilon: -0.1, imaginary_mu: 0.1}]}\n");
}

static void files_are_tiled_kept_and_measured_alike(void **) {
    skip_without_ranks();
    write_quenched_run();
    assert_status(quarkiln(RUN " --set 'lattice=[4, 4, 4, 4]' --set run.output=small"), 0);
    const char *tiled = RUN " --set 'lattice=[8, 4, 4, 8]' --set run.start.tile=small/checkpoint.h5"
                            " --set run.save_every=1 --set run.save_format=ildg";
    assert_status(quarkiln("%s --set run.output=whole", tiled), 0);
    assert_contains(assert_status(shell(MPIRUN " 2 quarkiln %s --set 'device.grid=[2, 1, 1, 1]' "
                                               "--set run.trajectories=1",
                                        tiled),
                                  0)
                        .err,
                    "2x1x1x1 boxes of 4x4x4x8");
    // The stored grid gives way, and a kept field that is there already is recognised.
    assert_status(shell("cp whole/configs/000002.ildg out/configs && " MPIRUN
                        " 4 quarkiln resume out --set run.trajectories=2"),
                  0);
    assert_same_run("out", "whole");

    const char *measure = "quarkiln measure run.yaml out/configs/*.ildg --device gpu --json "
                          "--set 'lattice=[8, 4, 4, 8]' --set measure.flow.until=0.02";
    assert_status(shell("%s > one && " MPIRUN " 4 %s > four && cmp one four", measure, measure), 0);
}

// --- Refusals. ---

static void what_cannot_be_split_is_refused_once(void **) {
    static const struct {
        int ranks;
        const char *options, *message;
    } cases[] = {
        {3, "", "These numbers of ranks work: 1, 2\n"},
        {2, "--device cpu", "the CPU reference cannot be split over 2 ranks"},
        {2, "--set device.memory_limit=1kB", "for each rank"},
    };
    skip_without_ranks();
    write_quenched_run();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Finished finished =
            shell(MPIRUN " %d quarkiln " RUN " %s", cases[i].ranks, cases[i].options);
        assert_contains(assert_status(finished, 2).err, cases[i].message);
        assert_null(strstr(strstr(finished.err, cases[i].message) + 1, cases[i].message));
        assert_false(file_exists("out"));
    }
}

// As under the launcher of another MPI, or in a build without any.
static void ranks_that_cannot_find_each_other_write_nothing(void **) {
    if (QUARKILN_HAS_MPI)
        skip_without_ranks();
    write_quenched_run();
    Finished finished = shell("OMPI_MCA_ess_singleton_isolated=1 PMI_SIZE=2 quarkiln " RUN);
    assert_contains(assert_status(finished, 2).err, "2 ranks, but");
    assert_false(file_exists("out"));
}

// --- Signals and faults. ---

// Rank N writes its process number into the file "rankN", and rank 1 has this fault.
static Process start_two_ranks(const char *fault, const char *arguments) {
    return shell_start("exec " MPIRUN " 2 sh -c 'echo $$ > rank$OMPI_COMM_WORLD_RANK; "
                       "FAULT=none:1; [ $OMPI_COMM_WORLD_RANK = 0 ] || FAULT=%s; export FAULT; "
                       "exec faulty_quarkiln %s'",
                       fault, arguments);
}

static Finished signal_a_rank(const char *file, int number, const char *arguments) {
    Process process = start_two_ranks("none:1", arguments);
    wait_for_log(process, "trajectory 3/");
    char *text = read_text(file, nullptr);
    static int calls;
    usleep(++calls * 17000 % 100000); // each time at another point of a trajectory
    assert_int_equal(kill((pid_t)strtol(text, nullptr, 10), number), 0);
    free(text);
    return shell_wait(process);
}

// No rank is left, and one process goes on from the checkpoint as if nothing had happened.
static void assert_ended_cleanly(void) {
    assert_status(
        shell("for rank in $(cat rank0 rank1); do timeout 20 sh -c \"while grep -qs "
              "'State:.[^Z]' /proc/$rank/task/*/status; do sleep 0.1; done\" || exit 1; done"),
        0);
    long last = (long)checkpoint_of("out")->trajectory + 1;
    assert_status(quarkiln(RUN " --set run.trajectories=%ld", last), 0);
    assert_status(quarkiln(RUN " --set run.trajectories=%ld --set run.output=whole", last), 0);
    assert_same_run("out", "whole");
    assert_status(shell("rm -r out whole"), 0);
}

static void a_signal_to_any_rank_stops_all_with_a_checkpoint(void **) {
    static const struct {
        const char *rank;
        int number;
        const char *name;
    } cases[] = {{"rank0", SIGTERM, "SIGTERM"},
                 {"rank1", SIGTERM, "SIGTERM"},
                 {"rank1", SIGUSR1, "SIGUSR1"}};
    skip_without_ranks();
    for (int i = 0; i < COUNT_OF(cases) * (long_tests() ? 10 : 1); i++) {
        int n = i % COUNT_OF(cases);
        write_quenched_run();
        if (n == 0) // most of whose time goes to solves, which the ranks must leave together
            assert_status(shell("echo 'quarks: {action: staggered, flavours: [{name: q, count: 2, "
                                "mass: 0.5}]}' >> run.yaml"),
                          0);
        json_t *summary =
            parse_output(assert_status(signal_a_rank(cases[n].rank, cases[n].number, ENDLESS), 75));
        assert_string_equal(json_string_value(json_object_get(summary, "stopped")), cases[n].name);
        assert_int_equal(json_integer_value(json_object_get(summary, "ranks")), 2);
        json_decref(summary);
        assert_true(checkpoint_of("out")->trajectory >= 3);
        assert_ended_cleanly();
    }
}

static void a_killed_rank_ends_all(void **) {
    skip_without_ranks();
    write_quenched_run();
    for (int i = 0; i < (long_tests() ? 20 : 2); i++) {
        assert_status(signal_a_rank(i % 2 ? "rank0" : "rank1", SIGKILL,
                                    ENDLESS " --set run.checkpoint_every=1"),
                      128 + SIGKILL);
        assert_true(checkpoint_of("out")->trajectory >= 2);
        assert_ended_cleanly();
    }
}

static void a_fault_of_one_rank_ends_all(void **) {
    static const char *const cases[][2] = {{"lost:1000", "rank 1 on "}, {"astray:1", "disagree"}};
    skip_without_ranks();
    write_quenched_run();
    Finished finished = assert_status(shell_wait(start_two_ranks("driver:1", ENDLESS)), 74);
    assert_contains(finished.err, "rank 1 on ");
    assert_contains(finished.err, "failed its self-test");
    assert_false(file_exists("out"));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        finished = shell_wait(start_two_ranks(cases[i][0], ENDLESS));
        assert_contains(assert_status(finished, 74).err, cases[i][1]);
        assert_ended_cleanly();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(one_link_quarks_give_the_same_bits),
        scratch_test(stout_quarks_give_the_same_bits),
        scratch_test(hisq_quarks_give_the_same_bits),
        scratch_test(files_are_tiled_kept_and_measured_alike),
        scratch_test(what_cannot_be_split_is_refused_once),
        scratch_test(ranks_that_cannot_find_each_other_write_nothing),
        scratch_test(a_signal_to_any_rank_stops_all_with_a_checkpoint),
        scratch_test(a_killed_rank_ends_all),
        scratch_test(a_fault_of_one_rank_ends_all),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
