// kill -9, after which the same command must continue the same chain.
#include "app/output.h"
#include "physics/random.h"
#include "tests/support/runs.h"

#include <signal.h>
#include <unistd.h>

static double seeded_fraction(int number) {
    return noise_uniform((Noise){.key = 2027, .trajectory = number, .purpose = PURPOSE_TEST});
}

static void finish_and_compare(const char *device) {
    assert_status(quarkiln("run run.yaml --device %s", device), 0);
    assert_same_run("out", "whole");
    assert_status(shell("rm -r out"), 0);
}

static void kills_at_changes_to_files(void **) {
    run_whole("cpu");
    long chances = count_chances("kill", RUN_SMALL), kills = long_tests() ? chances : 8;
    for (long i = 0; i < kills; i++) {
        long moment =
            1 + (long)(((double)i + seeded_fraction((int)i)) * (double)chances / (double)kills);
        // How often the history is published depends on the clock, so the last chances may not
        // come.
        int status = run_with_fault("kill", moment, RUN_SMALL).status;
        assert_true(status == 128 + SIGKILL || (status == 0 && moment > chances / 2));
        // And again, early in the recovery.
        status = run_with_fault("kill", 1 + i % 12, RUN_SMALL).status;
        assert_true(status == 128 + SIGKILL || status == 0);
        finish_and_compare("cpu");
    }
    print_message("killed at %ld of %ld changes to files\n", kills, chances);
}

// Each run is killed up to twice, at any part of the time that a whole one takes.
static void kill_by_the_clock(const char *device, int wanted) {
    double began = seconds_now();
    run_whole(device);
    double seconds = seconds_now() - began;
    for (int kills = 0, attempt = 0; kills < wanted; attempt++) {
        Process process = shell_start("exec quarkiln run run.yaml --device %s", device);
        usleep((useconds_t)(1e6 * seconds * seeded_fraction(attempt)));
        kill(process.pid, SIGKILL);
        Finished finished = shell_wait(process);
        if (finished.status != 0) {
            assert_status(finished, 128 + SIGKILL);
            kills++;
        } else {
            seconds *= 0.98;
        }
        if (attempt % 2 || kills == wanted)
            finish_and_compare(device);
    }
}

static void kills_at_any_time_on_the_reference(void **) {
    kill_by_the_clock("cpu", long_tests() ? 200 : 4);
}

static void kills_at_any_time_on_the_gpu(void **) {
    skip_without_gpu();
    kill_by_the_clock("gpu", long_tests() ? 20 : 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(kills_at_changes_to_files),
        scratch_test(kills_at_any_time_on_the_reference),
        scratch_test(kills_at_any_time_on_the_gpu),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
