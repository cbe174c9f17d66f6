// Our two kinds of HDF5 file. The library's own parser is not ours to fuzz, so the input must keep
// the superblock version that we write, whose structures have checksums.
#include "app/storage/gauge_format.h"
#include "app/storage/observables_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < SIGNATURE_SIZE || !gauge_hdf5_recognise((const char *)data) || data[8] != 2)
        return 0;
    fuzz_gauge_file(gauge_hdf5_recognise, data, size);

    Error error = {};
    Observables *observables = allocate(1, sizeof *observables);
    bool valid = observables_file_read(fuzz_file(data, size), observables, &error);
    REQUIRE(error.status == (valid ? STATUS_OK : STATUS_BAD_INPUT));
    for (int i = 0; valid && i < observables->column_count; i++)
        REQUIRE(observables->columns[i].rows == observables->rows);
    observables_free(observables);
    return 0;
}
