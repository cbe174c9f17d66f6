#include "app/start.h"

#include "app/device.h"
#include "app/storage/gauge.h"
#include "physics/chain.h"

bool start_apply(Backend *backend, const Start *start, uint64_t key, uint64_t *checksum,
                 Error *error) {
    if (checksum)
        *checksum = 0;
    if (start->kind == START_FILE || start->kind == START_TILE)
        return gauge_load(start->path, backend, start->kind == START_TILE, checksum, error);
    if (start->kind == START_HOT)
        chain_hot_start(backend, key);
    return device_sound(backend, error);
}
