#include "app/storage/journal.h"

#include "app/storage/series.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
    uint64_t checksum; // of the rest of the record
    uint64_t size;     // of the whole record
    int64_t trajectory;
} RecordHead;

// The name and the values follow it.
typedef struct {
    int32_t column, name_length;
    Shape shape;
} EntryHead;

typedef struct {
    EntryHead head;
    char name[SERIES_NAME_SIZE];
    const char *values;
    size_t values_size;
} Entry;

void journal_add(Bytes *record, bool column, const char *name, Shape shape, const double *values) {
    if (record->size == 0)
        bytes_add(record, &(RecordHead){}, sizeof(RecordHead));
    EntryHead head = {column, (int32_t)strnlen(name, SERIES_NAME_SIZE - 1), shape};
    bytes_add(record, &head, sizeof head);
    bytes_add(record, name, head.name_length);
    bytes_add(record, values, shape_width(shape) * sizeof(double));
}

static uint64_t record_checksum(const char *record, size_t size) {
    return XXH3_64bits(record + sizeof(uint64_t), size - sizeof(uint64_t));
}

void journal_seal(Bytes *record, int64_t trajectory) {
    RecordHead head = {.size = record->size, .trajectory = trajectory};
    memcpy(record->data, &head, sizeof head);
    head.checksum = record_checksum(record->data, record->size);
    memcpy(record->data, &head, sizeof head);
}

// Moves `at` past one entry, or returns false if there is no well-formed one before `end`.
static bool next_entry(const char **at, const char *end, Entry *entry) {
    EntryHead *head = &entry->head;
    size_t left = end - *at;
    if (left < sizeof *head)
        return false;
    memcpy(head, *at, sizeof *head);
    left -= sizeof *head;
    if (head->name_length < 1 || head->name_length >= SERIES_NAME_SIZE ||
        (size_t)head->name_length > left || head->shape.rank < 0 ||
        head->shape.rank > SERIES_MAX_RANK)
        return false;
    left -= head->name_length;

    entry->values_size = sizeof(double);
    for (int i = 0; i < head->shape.rank; i++) {
        int extent = head->shape.extent[i];
        if (extent < 0 || (extent > 0 && entry->values_size > left / extent))
            return false;
        entry->values_size *= extent;
    }
    if (entry->values_size > left)
        return false;
    memcpy(entry->name, *at + sizeof *head, head->name_length);
    entry->name[head->name_length] = '\0';
    entry->values = *at + sizeof *head + head->name_length;
    *at = entry->values + entry->values_size;
    return true;
}

static void take_entry(Observables *observables, const Entry *entry, int64_t trajectory) {
    bool column = entry->head.column;
    Series *series = series_for(observables, column, entry->name, entry->head.shape);
    if (series->width * sizeof(double) != entry->values_size)
        return;
    if (column) {
        series_pad(series, observables->rows);
    } else if (series->rows == 0 || series->trajectory[series->rows - 1] < trajectory) {
        series_reserve(series, false, series->rows + 1);
        series->trajectory[series->rows++] = trajectory;
    }
    memcpy(series->values + (series->rows - 1) * series->width, entry->values, entry->values_size);
}

void journal_replay(Observables *observables, const char *records, size_t size) {
    for (RecordHead head; size >= sizeof head; records += head.size, size -= head.size) {
        memcpy(&head, records, sizeof head);
        int64_t next = observables->start + observables->rows + 1;
        if (head.size < sizeof head || head.size > size || head.trajectory > next ||
            head.checksum != record_checksum(records, head.size))
            return;
        if (head.trajectory < next)
            continue;

        observables->rows++;
        Entry entry;
        for (const char *at = records + sizeof head; next_entry(&at, records + head.size, &entry);)
            take_entry(observables, &entry, next);
        for (int i = 0; i < observables->column_count; i++)
            series_pad(&observables->columns[i], observables->rows);
    }
}
