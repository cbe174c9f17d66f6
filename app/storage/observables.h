// What a run has measured: observables.h5 in its output folder.
//
// Each trajectory is appended to observables.journal. The HDF5 file is only ever replaced whole,
// as often as costs a small share of the run's time and when the writer closes, which removes the
// journal. So a reader never blocks a writer, and a kill at any moment leaves both readable.
#pragma once

#include "physics/error.h"

#include <complex.h>
#include <stdint.h>

constexpr int SERIES_NAME_SIZE = 192;
constexpr int SERIES_MAX_RANK = 3;

// Of one trajectory's array, which is in C order. Rank 0 is a single number.
typedef struct {
    int rank;
    int extent[SERIES_MAX_RANK];
} Shape;

typedef struct {
    char name[SERIES_NAME_SIZE];
    Shape shape;
    int64_t width; // numbers in a row: the product of the extents
    int64_t rows;
    int64_t *trajectory; // of each row, rising; nullptr in a column of the history
    double *values;      // rows * width
    int64_t capacity;
} Series;

typedef struct {
    uint64_t key;           // of the random numbers; 0 if the file does not say
    int64_t thermalisation; // the last trajectory that belongs to it
    const char *settings;   // resolved, as JSON; "" if the file does not say
} RunLabel;

typedef struct {
    RunLabel label;
    int64_t start, rows; // row i of the history is trajectory start + 1 + i

    // The history, each column with `rows` rows: "plaquette", "rectangle", "polyakov" (width 2: re,
    // im), "delta_h", "accepted", "seconds" and any others, NaN where a trajectory gave no value.
    Series *columns;
    int column_count;

    // In order of first appearance. A name has one series for each shape in which it was recorded.
    Series *measurements;
    int measurement_count;
} Observables;

// --- Reading. ---

// All that the folder's run has recorded so far. nullptr on failure, which is STATUS_BAD_INPUT.
Observables *observables_read(const char *folder, Error *error);
void observables_free(Observables *observables); // nullptr is allowed

// nullptr if there is none. Of a measurement's shapes, this gives the one that was recorded last.
const Series *observables_column(const Observables *observables, const char *name);
const Series *observables_measurement(const Observables *observables, const char *name);

// --- Writing, by the one process that holds the folder. ---

typedef struct ObservablesWriter ObservablesWriter;

typedef struct {
    int64_t trajectory; // one more than the last
    double plaquette, rectangle;
    double complex polyakov;
    double delta_h;
    bool accepted;
    double seconds;
} HistoryRow;

// Continues after `trajectory`, the checkpoint's, and drops any later rows; without a file, starts
// a history there. Refuses (STATUS_BAD_INPUT) a file that is damaged, ends before `trajectory`, or
// holds rows of another key. nullptr on failure.
ObservablesWriter *observables_open(const char *folder, RunLabel label, int64_t trajectory,
                                    Error *error);

// These add to the coming row, each name at most once. A "/" in a name makes a group in the file.
void observables_add_column(ObservablesWriter *writer, const char *name, double value);
void observables_add_measurement(ObservablesWriter *writer, const char *name, Shape shape,
                                 const double *values);

// Records the row with what was added to it, all or nothing.
bool observables_append(ObservablesWriter *writer, const HistoryRow *row, Error *error);

// Makes the rows so far outlast a power cut. It must precede each checkpoint.
bool observables_sync(ObservablesWriter *writer, Error *error);

// Brings the HDF5 file up to date, without what was added since the last row, and frees the writer
// (nullptr is allowed). A failure loses nothing: the journal stays.
bool observables_close(ObservablesWriter *writer, Error *error);

// Frees the writer (nullptr is allowed) and touches no file.
void observables_abandon(ObservablesWriter *writer);
