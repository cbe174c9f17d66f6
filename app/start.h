// Puts a run's first gauge field on a back end.
#pragma once

#include "config/settings.h"
#include "physics/backend.h"

// Whether a gauge file opens and has extents that fit; its links are not read yet.
bool field_check(const char *path, const Lattice *lattice, bool tile, Error *error);

// The same for a start's file, if it has one.
bool start_check(const Start *start, const Lattice *lattice, Error *error);

// The back end must still have its unit links. `key` decides a hot start. `checksum`, if not
// nullptr, receives one of the links that a file supplied, or else 0.
bool start_apply(Backend *backend, const Start *start, uint64_t key, uint64_t *checksum,
                 Error *error);
