#include "app/storage/series.h"

#include "app/storage/bytes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t shape_width(Shape shape) {
    int64_t width = 1;
    for (int i = 0; i < shape.rank; i++)
        width *= shape.extent[i];
    return width;
}

static bool same_shape(Shape a, Shape b) {
    return a.rank == b.rank && memcmp(a.extent, b.extent, a.rank * sizeof *a.extent) == 0;
}

Series *series_for(Observables *observables, bool column, const char *name, Shape shape) {
    Series **list = column ? &observables->columns : &observables->measurements;
    int *count = column ? &observables->column_count : &observables->measurement_count;
    for (int i = 0; i < *count; i++)
        if (strcmp((*list)[i].name, name) == 0 && (column || same_shape((*list)[i].shape, shape)))
            return &(*list)[i];

    *list = enlarge(*list, *count * sizeof(Series), (*count + 1) * sizeof(Series));
    Series *series = &(*list)[(*count)++];
    *series = (Series){.shape = shape, .width = shape_width(shape)};
    snprintf(series->name, sizeof series->name, "%s", name);
    return series;
}

void series_reserve(Series *series, bool column, int64_t rows) {
    if (series->values && rows <= series->capacity)
        return;
    series->capacity = rows + rows / 2;
    size_t row_size = series->width * sizeof(double);
    series->values = enlarge(series->values, series->rows * row_size, series->capacity * row_size);
    if (!column)
        series->trajectory = enlarge(series->trajectory, series->rows * sizeof(int64_t),
                                     series->capacity * sizeof(int64_t));
}

void series_pad(Series *column, int64_t rows) {
    series_reserve(column, true, rows);
    for (; column->rows < rows; column->rows++)
        for (int64_t i = 0; i < column->width; i++)
            column->values[column->rows * column->width + i] = NAN;
}

static void series_release(Series *series) {
    free(series->trajectory);
    free(series->values);
}

void observables_truncate(Observables *observables, int64_t trajectory) {
    if (trajectory < observables->start)
        observables->start = trajectory;
    observables->rows = trajectory - observables->start;
    for (int i = 0; i < observables->column_count; i++)
        observables->columns[i].rows = observables->rows;

    int kept = 0;
    for (int i = 0; i < observables->measurement_count; i++) {
        Series *series = &observables->measurements[i];
        while (series->rows > 0 && series->trajectory[series->rows - 1] > trajectory)
            series->rows--;
        if (series->rows > 0)
            observables->measurements[kept++] = *series;
        else
            series_release(series);
    }
    observables->measurement_count = kept;
}

void observables_set_label(Observables *observables, RunLabel label) {
    Bytes settings = {};
    bytes_print(&settings, "%s", label.settings ? label.settings : "");
    free((char *)observables->label.settings);
    observables->label = label;
    observables->label.settings = settings.data;
}

void observables_free(Observables *observables) {
    if (!observables)
        return;
    for (int i = 0; i < observables->column_count; i++)
        series_release(&observables->columns[i]);
    for (int i = 0; i < observables->measurement_count; i++)
        series_release(&observables->measurements[i]);
    free(observables->columns);
    free(observables->measurements);
    free((char *)observables->label.settings);
    free(observables);
}

const Series *observables_column(const Observables *observables, const char *name) {
    for (int i = 0; i < observables->column_count; i++)
        if (strcmp(observables->columns[i].name, name) == 0)
            return &observables->columns[i];
    return nullptr;
}

const Series *observables_measurement(const Observables *observables, const char *name) {
    const Series *latest = nullptr;
    for (int i = 0; i < observables->measurement_count; i++) {
        const Series *series = &observables->measurements[i];
        if (strcmp(series->name, name) == 0 &&
            (!latest ||
             series->trajectory[series->rows - 1] > latest->trajectory[latest->rows - 1]))
            latest = series;
    }
    return latest;
}
