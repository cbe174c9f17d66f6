// Long histories and long runs.
#include "physics/random.h"
#include "tests/support/runs.h"

// A row of the small run has some 30 numbers. The history is held once, with room to grow, and once
// more while it is published.
constexpr int BYTES_A_ROW = 1500;
constexpr int SLACK_BYTES = 8 << 20;

// Under AddressSanitizer, freed memory is held back, and the sanitizer finds the leaks instead.
static void assert_memory_within(int64_t bytes, int64_t baseline, int64_t rows) {
    if (!__has_feature(address_sanitizer))
        assert_in_range(bytes, 0, baseline + SLACK_BYTES + rows * BYTES_A_ROW);
}

// Leaves "out" with a checkpoint at trajectory `rows`, and a made-up history of the same columns.
static void make_long_history(int rows) {
    assert_status(shell("rm -rf out && quarkiln " RUN_SMALL " --set run.start_trajectory=%d "
                        "--set run.trajectories=1 --set run.thermalisation=0 --set measure.flow=",
                        rows - 1),
                  0);
    Observables *real = observables_of("out");
    assert_status(shell("rm out/observables.h5"), 0);
    Error error = {};
    ObservablesWriter *writer = observables_open("out", real->label, 0, &error);
    for (int row = 1; row <= rows; row++) {
        double noise = noise_uniform((Noise){.trajectory = row, .purpose = PURPOSE_TEST});
        for (const Series *column = observables_column(real, "seconds") + 1;
             column < real->columns + real->column_count; column++)
            observables_add_column(writer, column->name, column->values[0]);
        for (int i = 0; i < real->measurement_count; i++)
            observables_add_measurement(writer, real->measurements[i].name, (Shape){}, &noise);
        HistoryRow history = {row, noise, noise, noise, 0.01 * (noise - 0.5), true, 1};
        assert_true(observables_append(writer, &history, &error));
    }
    assert_true(observables_close(writer, &error));
    observables_free(real);
}

static void cost_is_linear_in_the_history(void **) {
    static const char *const commands[][2] = {
        {"resume, 1 trajectory", "resume out --device cpu --set run.trajectories=2"},
        {"resume, 40 trajectories", "resume out --device cpu --set run.trajectories=42"},
        {"analyze", "analyze out --thermalisation 0"},
    };
    int64_t baseline[COUNT_OF(commands)];
    write_small_run();
    for (int rows = 100; rows <= (long_tests() ? 1000000 : 10000);
         rows *= rows < 10000 ? 100 : 10) {
        make_long_history(rows);
        for (int i = 0; i < COUNT_OF(commands); i++) {
            Finished finished = assert_status(quarkiln("%s", commands[i][1]), 0);
            print_message("%7d rows: %-24s %6.2f s of CPU, %5.0f MB\n", rows, commands[i][0],
                          finished.cpu_seconds, 1e-6 * (double)finished.peak_bytes);
            if (rows == 100)
                baseline[i] = finished.peak_bytes;
            assert_memory_within(finished.peak_bytes, baseline[i], rows);
        }
        assert_int_equal(rows_of("out"), rows + 41);
    }
}

static void soak(const char *device, int few, int many) {
    int64_t host[2], on_device[2];
    write_small_run();
    for (int i = 0; i < 2; i++) {
        Finished finished =
            shell("rm -rf out; exec quarkiln run run.yaml --json --device %s "
                  "--set 'md={length: 0.1, integrator: leapfrog, steps: 1, levels: []}' "
                  "--set run.checkpoint_every=%d --set run.save_every= "
                  "--set measure.flow.every=10 --set run.trajectories=%d",
                  device, long_tests() ? 10 : 1, i ? many : few);
        json_t *summary = parse_output(assert_status(finished, 0));
        host[i] = finished.peak_bytes;
        on_device[i] = json_integer_value(json_object_get(summary, "device_bytes"));
        json_decref(summary);
        print_message("%5d trajectories: %.1f MB on the host, %.1f MB on the device\n",
                      i ? many : few, 1e-6 * (double)host[i], 1e-6 * (double)on_device[i]);
    }
    assert_int_equal(on_device[1], on_device[0]);
    assert_memory_within(host[1], host[0], many);
}

static void a_soak_of_the_reference_leaks_nothing(void **) {
    soak("cpu", 20, long_tests() ? 10000 : 100);
}

static void a_soak_of_the_gpu_leaks_nothing(void **) {
    skip_without_gpu();
    soak("gpu", 20, long_tests() ? 10000 : 120);
}

int main(void) {
    // The soaks come first: a child's peak of memory includes its parent's at the fork.
    const struct CMUnitTest tests[] = {
        scratch_test(a_soak_of_the_reference_leaks_nothing),
        scratch_test(a_soak_of_the_gpu_leaks_nothing),
        scratch_test(cost_is_linear_in_the_history),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
