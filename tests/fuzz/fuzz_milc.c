#include "app/storage/gauge_format.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_gauge_file(milc_recognise, data, size);
    return 0;
}
