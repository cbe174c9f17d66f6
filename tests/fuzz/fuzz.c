#include "tests/fuzz/fuzz.h"

#include "app/storage/gauge_format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fuzz_require(bool holds, const char *condition) {
    if (holds)
        return;
    fprintf(stderr, "broken contract: %s\n", condition);
    abort();
}

static char temporary_path[] = "/tmp/quarkiln-fuzz-XXXXXX";

static void remove_file(void) {
    unlink(temporary_path);
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static int descriptor = -1;
    if (descriptor < 0) {
        descriptor = mkstemp(temporary_path);
        REQUIRE(descriptor >= 0 && atexit(remove_file) == 0);
    }
    REQUIRE(write_at(descriptor, 0, data, size) && ftruncate(descriptor, (off_t)size) == 0);
    return temporary_path;
}

static bool count_sites(void *context, int64_t first, int64_t count, const Matrix *links, Error *) {
    int64_t *sites = context;
    REQUIRE(first == *sites);
    *sites += count;
    for (int64_t i = 0; i < DIMENSIONS * count; i++)
        REQUIRE(cabs(links[i].e[2][2]) < 1.001);
    return true;
}

void fuzz_gauge_file(bool (*recognise)(const char *start), const uint8_t *data, size_t size) {
    if (size < SIGNATURE_SIZE || !recognise((const char *)data))
        return;
    const char *path = fuzz_file(data, size);
    Error error = {};
    int64_t sites = 0;
    GaugeReader *reader = gauge_open(path, &(Lattice){{1, 1, 1, 2}}, &error);
    if (reader && gauge_read(reader, count_sites, &sites, &(uint64_t){}, &error))
        REQUIRE(error.status == STATUS_OK && sites == lattice_volume(&reader->header.lattice));
    else
        REQUIRE(error.status == STATUS_BAD_INPUT && strstr(error.message, path));
    gauge_close(reader);
}
