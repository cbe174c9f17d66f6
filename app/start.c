#include "app/start.h"

#include "app/storage/gauge.h"
#include "physics/chain.h"

bool field_check(const char *path, const Lattice *lattice, bool tile, Error *error) {
    GaugeReader *reader = gauge_open(path, lattice, error);
    bool fits = reader && gauge_fits(reader, lattice, tile, error);
    gauge_close(reader);
    return fits;
}

bool start_check(const Start *start, const Lattice *lattice, Error *error) {
    Error cause = {};
    return !start->path[0] ||
           field_check(start->path, lattice, start->kind == START_TILE, &cause) ||
           error_set(error, cause.status, "run.start: %s", cause.message);
}

bool start_apply(Backend *backend, const Start *start, uint64_t key, uint64_t *checksum,
                 Error *error) {
    if (checksum)
        *checksum = 0;
    if (start->kind == START_FILE || start->kind == START_TILE)
        return gauge_load(start->path, backend, start->kind == START_TILE, checksum, error);
    if (start->kind == START_HOT)
        chain_hot_start(backend, key);
    return error_forward(error, &backend->error);
}
