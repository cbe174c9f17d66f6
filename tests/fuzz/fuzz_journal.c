#include "app/storage/journal.h"
#include "app/storage/series.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void check_rows(const Observables *observables) {
    for (int i = 0; i < observables->column_count; i++)
        REQUIRE(observables->columns[i].rows == observables->rows);
    for (int i = 0; i < observables->measurement_count; i++) {
        const Series *series = &observables->measurements[i];
        REQUIRE(series->rows > 0 && series->trajectory[series->rows - 1] <= observables->rows);
        for (int64_t row = 1; row < series->rows; row++)
            REQUIRE(series->trajectory[row - 1] < series->trajectory[row]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Observables *observables = allocate(1, sizeof *observables);
    journal_replay(observables, (const char *)data, size);
    check_rows(observables);

    // A checksum would stop nearly every input, so each half also becomes a sealed record's
    // entries.
    for (int half = 0; half < 2; half++) {
        Bytes record = {};
        journal_add(&record, true, "first", (Shape){}, &(double){1});
        bytes_add(&record, data + half * (size / 2), size / 2);
        journal_seal(&record, observables->rows + 1);
        journal_replay(observables, record.data, record.size);
        free(record.data);
        check_rows(observables);
    }
    observables_truncate(observables, 1);
    check_rows(observables);
    observables_free(observables);
    return 0;
}
