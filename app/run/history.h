// The rows that a run records, held back while the saver has the storage layer.
#pragma once

#include "app/storage/observables.h"
#include "physics/chain.h"
#include "physics/measure.h"

typedef struct Row Row;
struct Row {
    int64_t trajectory;
    Results columns, measurements;
    Row *next;
};

// Starts zeroed, but for the writer.
typedef struct {
    ObservablesWriter *writer;
    Row *first, *last; // waiting
} History;

// Appends the columns for one Markov step.
void columns_of_step(Results *columns, const StepRecord *step, bool tuning, double seconds);

// Adds a row, with a copy of `columns`, to those that wait.
Row *history_add(History *history, int64_t trajectory, const Results *columns);

// Gives a row the measurements that were `due`, which it takes over.
void row_set_measurements(Row *row, Results *measurements, const MeasureSettings *due,
                          double seconds);

// Hands the waiting rows to the writer. They are gone afterwards, also on failure.
bool history_flush(History *history, Error *error);

// Flushes, and closes the writer.
bool history_close(History *history, Error *error);

// Frees whatever is left, and writes nothing.
void history_abandon(History *history);
