#include "app/storage/atomic.h"
#include "app/storage/observables.h"
#include "tests/support/program.h"

#include <fcntl.h>
#include <hdf5.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const RunLabel LABEL = {0xfedcba9876543210, 2, "{\"name\": \"β\"}"};

static double plaquette_of(int64_t trajectory) {
    return 0.5 + 1.0 / (double)(trajectory + 2);
}

// A column from trajectory 3 on, and a measurement on even ones that gets longer after 4.
static bool append(ObservablesWriter *writer, int64_t n, Error *error) {
    if (n >= 3)
        observables_add_column(writer, "time/solver", (double)n);
    if (n % 2 == 0)
        observables_add_measurement(writer, "pion/light", (Shape){2, {2, n > 4 ? 3 : 2}},
                                    (double[]){(double)n, 1, 2, 3, 4, 5});
    HistoryRow row = {n, plaquette_of(n), 0.25, 0.125 - (double)n * I, -0.5, n % 3 != 0, 7};
    return observables_append(writer, &row, error);
}

static ObservablesWriter *continue_to(int64_t from, int64_t to) {
    Error error = {};
    ObservablesWriter *writer = observables_open(".", LABEL, from, &error);
    for (int64_t n = from + 1; writer && n <= to; n++)
        append(writer, n, &error);
    assert_string_equal(error.message, "");
    return writer;
}

static void record(int64_t from, int64_t to) {
    assert_true(observables_close(continue_to(from, to), &(Error){}));
}

// The folder must hold just what append() gives from trajectory 1 on. Returns the rows.
static int64_t checked_rows(const char *folder) {
    Error error = {};
    Observables *read = observables_read(folder, &error);
    assert_string_equal(error.message, "");
    assert_true(read->label.key == LABEL.key && read->label.thermalisation == 2 && !read->start);
    assert_string_equal(read->label.settings, LABEL.settings);

    const Series *solver = observables_column(read, "time/solver");
    for (int64_t n = 1; n <= read->rows; n++) {
        assert_true(observables_column(read, "plaquette")->values[n - 1] == plaquette_of(n));
        assert_true(observables_column(read, "polyakov")->values[2 * n - 1] == -(double)n);
        assert_true(observables_column(read, "accepted")->values[n - 1] == (n % 3 != 0));
        assert_true(n >= 3 ? solver && solver->values[n - 1] == (double)n
                           : !solver || isnan(solver->values[n - 1]));
    }
    int64_t next = 2;
    for (int i = 0; i < read->measurement_count; i++) {
        const Series *series = &read->measurements[i];
        for (int64_t row = 0; row < series->rows; row++, next += 2) {
            assert_int_equal(series->trajectory[row], next);
            assert_int_equal(series->width, next > 4 ? 6 : 4);
            assert_true(series->values[row * series->width] == (double)next);
        }
    }
    int64_t rows = read->rows;
    assert_int_equal(next / 2 - 1, rows / 2);
    if (rows >= 6)
        assert_int_equal(observables_measurement(read, "pion/light")->shape.extent[1], 3);
    observables_free(read);
    return rows;
}

static void assert_refused(RunLabel label, int64_t trajectory, const char *cause) {
    Error error = {};
    assert_null(observables_open(".", label, trajectory, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_contains(error.message, cause);
}

static void rows_are_readable_during_and_after_a_run(void **) {
    ObservablesWriter *writer = continue_to(0, 0);
    for (int n = 1; n <= 9; n++) {
        assert_int_equal(checked_rows("."), n - 1);
        assert_true(append(writer, n, &(Error){}));
    }
    assert_true(observables_close(writer, &(Error){}));
    assert_int_equal(checked_rows("."), 9);
    assert_string_equal(shell("ls").out, "observables.h5\n");
}

static void resuming_drops_the_rows_after_the_checkpoint(void **) {
    record(0, 9);
    record(5, 5);
    assert_int_equal(checked_rows("."), 5);
    record(1, 12);
    assert_int_equal(checked_rows("."), 12);
}

static void an_imported_ensemble_keeps_its_numbering(void **) {
    record(500, 500);
    record(500, 503);
    Observables *read = observables_read(".", &(Error){});
    assert_true(read->start == 500 && read->rows == 3);
    observables_free(read);
}

static void refuses_a_history_that_is_not_the_checkpoints(void **) {
    record(0, 4);
    assert_refused(LABEL, 5, "ends at trajectory 4");
    assert_refused((RunLabel){.key = 1}, 2, "another run");
    assert_int_equal(checked_rows("."), 4);
}

static void h5py_reads_the_documented_layout(void **) {
    if (shell("/usr/bin/python3 -c 'import h5py'").status != 0)
        skip();
    record(0, 7);
    Finished python = shell(
        "/usr/bin/python3 -c \"import h5py, json; f = h5py.File('observables.h5');"
        "h = f['history']; m = f['measurements/pion/light'];"
        "print(h['trajectory'][:], h['accepted'].dtype, h['polyakov'][1], m['values'].shape,"
        " m['trajectory_2'][:], m['values_2'].shape, list(json.loads(f.attrs['settings'])))\"");
    assert_string_equal(assert_status(python, 0).out,
                        "[1 2 3 4 5 6 7] bool (0.125-2j) (2, 2, 2) [6] (1, 2, 3) ['name']\n");
}

static void a_readers_lock_does_not_matter(void **) {
    record(0, 3);
    int held = open("observables.h5", O_RDONLY);
    assert_int_equal(flock(held, LOCK_EX), 0);
    record(3, 6);
    assert_int_equal(checked_rows("."), 6);
    close(held);
}

// Like a run: it reports each trajectory that a checkpoint could hold.
static void write_until_killed(int64_t from, int report) {
    Error error = {};
    ObservablesWriter *writer = observables_open(".", LABEL, from, &error);
    for (int64_t n = from + 1; writer && append(writer, n, &error); n++) {
        if (!observables_sync(writer, &error) || !write_at(report, 0, &n, sizeof n))
            break;
        if (n % 7 == 0 && observables_close(writer, &error))
            writer = observables_open(".", LABEL, n, &error);
    }
    _exit(1);
}

static void no_kill_loses_or_repeats_a_row(void **) {
    record(0, 0);
    int report = open("checkpoint", O_RDWR | O_CREAT, 0600);
    int64_t checkpoint = 0;
    unsigned seed = 1;
    for (int kills = 0; kills < (long_tests() ? 500 : 25) || checkpoint < 20; kills++) {
        pid_t child = fork();
        if (child == 0)
            write_until_killed(checkpoint, report);
        usleep(rand_r(&seed) % 40000);
        assert_true(checked_rows(".") >= checkpoint);
        kill(child, SIGKILL);
        int status;
        waitpid(child, &status, 0);
        assert_true(WIFSIGNALED(status));
        assert_true(pread(report, &checkpoint, sizeof checkpoint, 0) >= 0);
        assert_true(checked_rows(".") >= checkpoint);
    }
    close(report);
}

static void a_full_disk_loses_no_row(void **) {
    ObservablesWriter *writer = continue_to(0, 5);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, limit.rlim_max});
    Error error = {};
    int64_t last = 5;
    while (append(writer, last + 1, &error))
        last++;
    bool closed = observables_close(writer, &error);
    setrlimit(RLIMIT_FSIZE, &limit);

    assert_false(closed);
    assert_int_equal(error.status, STATUS_FAULT);
    assert_contains(error.message, "cannot write ./observables.");
    assert_true(checked_rows(".") >= last);
    record(last, 40);
    assert_int_equal(checked_rows("."), 40);
}

#define VERSION_1 QUARKILN_SOURCE_DIR "/tests/app/fixtures/observables_v1"

// Its HDF5 file has six rows, and its journal three more.
static void reads_version_1_and_any_part_of_its_journal(void **) {
    assert_int_equal(checked_rows(VERSION_1), 9);
    assert_status(shell("cp '%s'/* . && chmod u+w *", VERSION_1), 0);
    size_t size;
    free(read_text("observables.journal", &size));
    int64_t rows = 8;
    for (off_t cut = (off_t)size - 1; cut >= 0; cut -= 13) {
        assert_int_equal(truncate("observables.journal", cut), 0);
        int64_t left = checked_rows(".");
        assert_in_range(left, 6, rows);
        rows = left;
    }
    assert_int_equal(rows, 6);
}

static void damage_is_refused_or_harmless(void **) {
    record(0, 9);
    size_t size;
    char *bytes = read_text("observables.h5", &size);
    int file = open("observables.h5", O_WRONLY), refused = 0;
    for (size_t at = 0; at < size; at += long_tests() ? 1 : 37) {
        assert_true(write_at(file, (int64_t)at, &(char){(char)(bytes[at] ^ 4)}, 1));
        Observables *read = observables_read(".", &(Error){});
        if (read)
            assert_int_equal(checked_rows("."), 9);
        refused += !read;
        observables_free(read);
        assert_true(write_at(file, (int64_t)at, bytes + at, 1));
    }
    assert_true(refused > 50);
    assert_int_equal(ftruncate(file, (off_t)size / 2), 0);
    assert_refused(LABEL, 9, "damaged");
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL & ~H5F_OBJ_DATATYPE), 0);
    close(file);
    free(bytes);
}

static void holds_a_long_history(void **) {
    int64_t rows = long_tests() ? 1000000 : 5000;
    record(0, rows);
    record(rows - 10, rows + 1);
    assert_int_equal(checked_rows("."), rows + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(rows_are_readable_during_and_after_a_run),
        scratch_test(resuming_drops_the_rows_after_the_checkpoint),
        scratch_test(an_imported_ensemble_keeps_its_numbering),
        scratch_test(refuses_a_history_that_is_not_the_checkpoints),
        scratch_test(h5py_reads_the_documented_layout),
        scratch_test(a_readers_lock_does_not_matter),
        scratch_test(no_kill_loses_or_repeats_a_row),
        scratch_test(a_full_disk_loses_no_row),
        scratch_test(reads_version_1_and_any_part_of_its_journal),
        scratch_test(damage_is_refused_or_harmless),
        scratch_test(holds_a_long_history),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
