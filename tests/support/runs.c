#include "tests/support/runs.h"

#include "app/run/folder.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void write_small_run(void) {
    write_text("run.yaml",
               "lattice: [4, 4, 4, 4]\n"
               "gauge: {action: wilson, beta: 5.3}\n"
               "quarks: {action: staggered, flavours: [{name: q, count: 2, mass: 1.5}]}\n"
               "md: {length: 0.25}\n"
               "run: {output: out, trajectories: %d, thermalisation: 4, seed: 7, start: hot,\n"
               "      checkpoint_every: 2, save_every: 3}\n"
               "measure:\n"
               "  condensate: {vectors: 2}\n"
               "  flow: {every: 3, step: 0.05, until: 0.05}\n",
               SMALL_RUN);
}

void run_whole(const char *device) {
    write_small_run();
    assert_status(quarkiln("run run.yaml --device %s --set run.output=whole", device), 0);
}

static void require(bool succeeded, const Error *error) {
    if (!succeeded)
        fail_msg("%s", error->message);
}

const Checkpoint *checkpoint_of(const char *folder) {
    static Checkpoint checkpoint;
    checkpoint_free(&checkpoint);
    Error error = {};
    require(checkpoint_read(path_in(folder, CHECKPOINT_NAME).text, true, &checkpoint, &error),
            &error);
    return &checkpoint;
}

Observables *observables_of(const char *folder) {
    Error error = {};
    Observables *observables = observables_read(folder, &error);
    require(observables, &error);
    return observables;
}

int64_t rows_of(const char *folder) {
    Observables *observables = observables_of(folder);
    int64_t rows = observables->rows;
    observables_free(observables);
    return rows;
}

uint64_t links_checksum(const char *path) {
    Error error = {};
    uint64_t checksum = 0;
    GaugeReader *reader = gauge_open(path, nullptr, &error);
    require(reader && gauge_read(reader, nullptr, nullptr, &checksum, &error), &error);
    gauge_close(reader);
    return checksum;
}

static void assert_same_series(const Series *series, const Series *other) {
    if (strcmp(series->name, "seconds") == 0 || strncmp(series->name, "time/", 5) == 0)
        return;
    if (!other || series->rows != other->rows || series->width != other->width ||
        memcmp(series->values, other->values, series->rows * series->width * sizeof(double)) != 0 ||
        (series->trajectory &&
         memcmp(series->trajectory, other->trajectory, series->rows * sizeof(int64_t)) != 0))
        fail_msg("%s differs", series->name);
}

static void assert_same_observables(const char *folder, const char *other) {
    Observables *ours = observables_of(folder), *theirs = observables_of(other);
    assert_int_equal(ours->start, theirs->start);
    assert_int_equal(ours->rows, theirs->rows);
    assert_int_equal(ours->measurement_count, theirs->measurement_count);
    for (const Series *s = theirs->columns; s < theirs->columns + theirs->column_count; s++)
        assert_same_series(s, observables_column(ours, s->name));
    for (int i = 0; i < theirs->measurement_count; i++)
        assert_same_series(&theirs->measurements[i],
                           observables_measurement(ours, theirs->measurements[i].name));
    observables_free(ours);
    observables_free(theirs);
}

// The last note is the state; the others may hold paths and times.
static char *state_note(const char *folder) {
    GaugeNote notes[CHECKPOINT_NOTES];
    checkpoint_notes(checkpoint_of(folder), notes);
    for (int i = 0; i < CHECKPOINT_NOTES - 1; i++)
        free((char *)notes[i].text);
    return (char *)notes[CHECKPOINT_NOTES - 1].text;
}

void assert_same_run(const char *folder, const char *other) {
    assert_int_equal(links_checksum(path_in(folder, CHECKPOINT_NAME).text),
                     links_checksum(path_in(other, CHECKPOINT_NAME).text));
    char *ours = state_note(folder), *theirs = state_note(other);
    assert_string_equal(ours, theirs);
    free(ours);
    free(theirs);
    assert_same_observables(folder, other);

    glob_t kept, expected, partial;
    glob(path_in(folder, "configs/*").text, 0, nullptr, &kept);
    glob(path_in(other, "configs/*").text, 0, nullptr, &expected);
    assert_int_equal(kept.gl_pathc, expected.gl_pathc);
    for (size_t i = 0; i < kept.gl_pathc; i++)
        assert_int_equal(links_checksum(kept.gl_pathv[i]), links_checksum(expected.gl_pathv[i]));
    assert_int_equal(glob(path_in(folder, "*.partial").text, 0, nullptr, &partial), GLOB_NOMATCH);
    assert_false(file_exists(path_in(folder, "observables.journal").text));
    globfree(&kept);
    globfree(&expected);
    globfree(&partial);
}

void wait_for_log(Process process, const char *text) {
    constexpr int CAPACITY = 1 << 20;
    char *log = allocate(CAPACITY + 1, 1);
    for (;; usleep(5000)) {
        siginfo_t ended = {};
        waitid(P_PID, process.pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (pread(process.err, log, CAPACITY, 0) > 0 && strstr(log, text))
            break;
        if (ended.si_pid)
            fail_msg("the program ended without printing '%s':\n%s", text, log);
    }
    free(log);
}

Finished run_with_fault(const char *kind, long moment, const char *arguments) {
    return shell("export FAULT=%s:%ld; exec faulty_quarkiln %s", kind, moment, arguments);
}

long count_chances(const char *kind, const char *arguments) {
    Finished finished = assert_status(run_with_fault(kind, 0, arguments), 0);
    const char *count = strstr(finished.err, "chances: ");
    long chances = count ? strtol(count + strlen("chances: "), nullptr, 10) : 0;
    assert_true(chances > 0);
    assert_status(shell("rm -r out"), 0);
    return chances;
}
