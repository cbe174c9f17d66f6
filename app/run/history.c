#include "app/run/history.h"

#include <stdlib.h>

// Those that HistoryRow holds come first, in this order.
enum { PLAQUETTE, RECTANGLE, POLYAKOV_RE, POLYAKOV_IM, DELTA_H, ACCEPTED, SECONDS, BASIC_COLUMNS };

static void add(Results *columns, const char *group, const char *name, double value) {
    *results_add(columns, 0, 0, "%s%s", group, name) = value;
}

void columns_of_step(Results *columns, const StepRecord *step, bool tuning, double seconds) {
    const Loops *loops = &step->loops;
    add(columns, "", "plaquette", mean_plaquette(*loops));
    add(columns, "", "rectangle", loops->rectangle);
    add(columns, "", "polyakov_re", creal(loops->polyakov));
    add(columns, "", "polyakov_im", cimag(loops->polyakov));
    add(columns, "", "delta_h", step->delta_h);
    add(columns, "", "accepted", step->accepted);
    add(columns, "", "seconds", seconds);

    add(columns, "", "plaquette_spatial", loops->plaquette_spatial);
    add(columns, "", "plaquette_temporal", loops->plaquette_temporal);
    add(columns, "", "tuning", tuning);
    add(columns, "", "forced", step->forced);
    add(columns, "", "steps", step->steps);
    add(columns, "", "redos", step->redos);
    add(columns, "", "clamped_kicks", (double)step->counters.clamped_kicks);
    add(columns, "", "filtered_links", (double)step->counters.filtered_links);
    for (int t = 0; t < step->term_count; t++) {
        const TermRecord *term = &step->terms[t];
        add(columns, "time/", term->name, term->work.seconds);
        add(columns, "force/", term->name, term->force);
        if (t > 0)
            add(columns, "iterations/", term->name,
                (double)(term->work.force_iterations + term->work.action_iterations));
    }
}

Row *history_add(History *history, int64_t trajectory, const Results *columns) {
    Row *row = allocate(1, sizeof *row);
    row->trajectory = trajectory;
    for (int i = 0; i < columns->count; i++)
        add(&row->columns, "", columns->items[i].name, columns->items[i].values[0]);
    *(history->first ? &history->last->next : &history->first) = row;
    return history->last = row;
}

void row_set_measurements(Row *row, Results *measurements, const MeasureSettings *due,
                          double seconds) {
    row->measurements = *measurements;
    *measurements = (Results){};
    row->columns.items[SECONDS].values[0] += seconds;
    add(&row->columns, "time/", "measure", seconds);
    // So that an analysis never averages across a change of these on a resume.
    if (due->flow.every)
        add(&row->columns, "setup/", "flow", due->flow.action);
    if (due->mesons.every)
        add(&row->columns, "setup/", "mesons", due->mesons.kind);
}

static bool write_row(ObservablesWriter *writer, const Row *row, Error *error) {
    double basic[BASIC_COLUMNS] = {};
    for (int i = 0; i < row->columns.count; i++) {
        const Result *column = &row->columns.items[i];
        if (i < BASIC_COLUMNS)
            basic[i] = column->values[0];
        else
            observables_add_column(writer, column->name, column->values[0]);
    }
    for (int i = 0; i < row->measurements.count; i++) {
        const Result *array = &row->measurements.items[i];
        observables_add_measurement(writer, array->name,
                                    (Shape){array->rank, {array->shape[0], array->shape[1]}},
                                    array->values);
    }
    HistoryRow record = {.trajectory = row->trajectory,
                         .plaquette = basic[PLAQUETTE],
                         .rectangle = basic[RECTANGLE],
                         .polyakov = basic[POLYAKOV_RE] + I * basic[POLYAKOV_IM],
                         .delta_h = basic[DELTA_H],
                         .accepted = basic[ACCEPTED] != 0,
                         .seconds = basic[SECONDS]};
    return observables_append(writer, &record, error);
}

static void drop_first_row(History *history) {
    Row *row = history->first;
    history->first = row->next;
    results_free(&row->columns);
    results_free(&row->measurements);
    free(row);
}

bool history_flush(History *history, Error *error) {
    bool written = true;
    for (; history->first; drop_first_row(history))
        written = written && write_row(history->writer, history->first, error);
    return written;
}

bool history_close(History *history, Error *error) {
    bool flushed = history_flush(history, error);
    bool closed = observables_close(history->writer, error);
    history->writer = nullptr;
    return flushed && closed;
}

void history_abandon(History *history) {
    while (history->first)
        drop_first_row(history);
    observables_abandon(history->writer);
    history->writer = nullptr;
}
