#include "app/storage/observables.h"

#include "app/output.h"
#include "app/storage/atomic.h"
#include "app/storage/input.h"
#include "app/storage/journal.h"
#include "app/storage/observables_file.h"
#include "app/storage/path.h"
#include "app/storage/series.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The HDF5 file is replaced once this many times the cost of doing so has passed.
static const double PUBLISHING_PAUSE = 50;

typedef struct {
    Path file, journal;
} Paths;

struct ObservablesWriter {
    Paths paths;
    Observables *observables;
    Bytes record;         // of the coming row
    int journal;          // -1 while the HDF5 file has every row
    int64_t journal_size; // up to the end of its last whole record
    bool journal_is_new;  // its name is not durable yet
    double next_publication;
};

static Paths paths_in(const char *folder) {
    return (Paths){path_in(folder, "observables.h5"), path_in(folder, "observables.journal")};
}

static bool replay_file(Observables *observables, const InputFile *journal, Error *error) {
    size_t size = journal->size, skip = strlen(JOURNAL_FIRST_LINE);
    char *bytes = allocate(size, 1);
    bool read = input_read(journal, 0, bytes, size, error);
    if (read && size >= skip && memcmp(bytes, JOURNAL_FIRST_LINE, skip) == 0)
        journal_replay(observables, bytes + skip, size - skip);
    free(bytes);
    return read;
}

Observables *observables_read(const char *folder, Error *error) {
    Paths paths = paths_in(folder);
    // The journal comes first: a writer removes it only once a newer HDF5 file has its rows.
    InputFile journal;
    bool journalled = input_open(&journal, paths.journal.text, &(Error){});
    Observables *observables = allocate(1, sizeof *observables);
    if (!observables_file_read(paths.file.text, observables, error) ||
        (journalled && !replay_file(observables, &journal, error))) {
        observables_free(observables);
        observables = nullptr;
    }
    input_close(&journal);
    return observables;
}

// Replaces the HDF5 file, which makes the journal needless.
static bool publish(ObservablesWriter *writer, Error *error) {
    double began = seconds_now();
    if (!observables_file_write(writer->paths.file.text, writer->observables, error))
        return false;
    if (unlink(writer->paths.journal.text) != 0 && errno != ENOENT)
        return write_failed(writer->paths.journal.text, error);
    if (writer->journal >= 0)
        close(writer->journal);
    writer->journal = -1;
    double ended = seconds_now();
    writer->next_publication = ended + PUBLISHING_PAUSE * (ended - began);
    return true;
}

// Gives every entry of the row to the journal's record.
static void add_history(Bytes *record, const HistoryRow *row) {
    Shape number = {}, pair = {1, {2}};
    journal_add(record, true, "plaquette", number, &row->plaquette);
    journal_add(record, true, "rectangle", number, &row->rectangle);
    journal_add(record, true, "polyakov", pair,
                (double[]){creal(row->polyakov), cimag(row->polyakov)});
    journal_add(record, true, "delta_h", number, &row->delta_h);
    journal_add(record, true, "accepted", number, &(double){row->accepted});
    journal_add(record, true, "seconds", number, &row->seconds);
    journal_seal(record, row->trajectory);
}

// No rows, but the columns that every history has: those of a row that is dropped again.
static Observables *new_history(int64_t trajectory) {
    Observables *observables = allocate(1, sizeof *observables);
    observables->start = trajectory;
    Bytes record = {};
    add_history(&record, &(HistoryRow){.trajectory = trajectory + 1});
    journal_replay(observables, record.data, record.size);
    free(record.data);
    return observables;
}

static Observables *history_to_continue(const char *folder, const char *path, uint64_t key,
                                        int64_t trajectory, Error *error) {
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return new_history(trajectory);

    Error cause = {};
    Observables *observables = observables_read(folder, &cause);
    if (observables) {
        int64_t last = observables->start + observables->rows;
        if (observables->rows > 0 && observables->label.key != 0 && observables->label.key != key)
            error_set(&cause, STATUS_BAD_INPUT, "%s belongs to another run", path);
        else if (last < trajectory)
            error_set(&cause, STATUS_BAD_INPUT,
                      "%s ends at trajectory %" PRId64 ", but the checkpoint is at %" PRId64, path,
                      last, trajectory);
        else
            return observables;
    }
    error_set(error, STATUS_BAD_INPUT,
              "%s\nRestore it from a copy, or move it away to start a new history after "
              "trajectory %" PRId64,
              cause.message, trajectory);
    observables_free(observables);
    return nullptr;
}

void observables_abandon(ObservablesWriter *writer) {
    if (!writer)
        return;
    if (writer->journal >= 0)
        close(writer->journal);
    observables_free(writer->observables);
    free(writer->record.data);
    free(writer);
}

ObservablesWriter *observables_open(const char *folder, RunLabel label, int64_t trajectory,
                                    Error *error) {
    ObservablesWriter *writer = allocate(1, sizeof *writer);
    writer->journal = -1;
    writer->paths = paths_in(folder);
    writer->observables =
        history_to_continue(folder, writer->paths.file.text, label.key, trajectory, error);
    if (writer->observables) {
        observables_truncate(writer->observables, trajectory);
        observables_set_label(writer->observables, label);
        if (publish(writer, error))
            return writer;
    }
    observables_abandon(writer);
    return nullptr;
}

void observables_add_column(ObservablesWriter *writer, const char *name, double value) {
    journal_add(&writer->record, true, name, (Shape){}, &value);
}

void observables_add_measurement(ObservablesWriter *writer, const char *name, Shape shape,
                                 const double *values) {
    journal_add(&writer->record, false, name, shape, values);
}

// Returns false with errno set. The next record then goes over whatever part was written.
static bool write_record(ObservablesWriter *writer) {
    if (writer->journal < 0) {
        writer->journal =
            open(writer->paths.journal.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        writer->journal_size = 0;
        writer->journal_is_new = true;
        if (writer->journal < 0)
            return false;
    }
    if (writer->journal_size == 0) {
        if (!write_at(writer->journal, 0, JOURNAL_FIRST_LINE, strlen(JOURNAL_FIRST_LINE)))
            return false;
        writer->journal_size = strlen(JOURNAL_FIRST_LINE);
    }
    if (!write_at(writer->journal, writer->journal_size, writer->record.data, writer->record.size))
        return false;
    writer->journal_size += (int64_t)writer->record.size;
    return true;
}

bool observables_append(ObservablesWriter *writer, const HistoryRow *row, Error *error) {
    Observables *observables = writer->observables;
    int64_t last = observables->start + observables->rows;
    add_history(&writer->record, row);
    bool recorded = false;
    if (row->trajectory != last + 1)
        error_set(error, STATUS_FAULT, "%s: trajectory %" PRId64 " cannot follow %" PRId64,
                  writer->paths.file.text, row->trajectory, last);
    else
        recorded = write_record(writer) || write_failed(writer->paths.journal.text, error);
    if (recorded)
        journal_replay(observables, writer->record.data, writer->record.size);
    writer->record.size = 0;
    return recorded && (seconds_now() < writer->next_publication || publish(writer, error));
}

bool observables_sync(ObservablesWriter *writer, Error *error) {
    if (writer->journal < 0)
        return true;
    if (fdatasync(writer->journal) != 0 ||
        (writer->journal_is_new && !sync_parent(writer->paths.journal.text)))
        return write_failed(writer->paths.journal.text, error);
    writer->journal_is_new = false;
    return true;
}

bool observables_close(ObservablesWriter *writer, Error *error) {
    if (!writer)
        return true;
    bool published = writer->journal < 0 || publish(writer, error);
    observables_abandon(writer);
    return published;
}
