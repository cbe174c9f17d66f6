// The bytes of observables.journal: a line that names the version, then one record a trajectory.
// A record has a checksum, so one that a kill cut short is simply the journal's end.
#pragma once

#include "app/storage/bytes.h"
#include "app/storage/observables.h"

#define JOURNAL_FIRST_LINE "quarkiln journal 1\n"

// `record` starts empty, takes any number of entries, and is then sealed.
void journal_add(Bytes *record, bool column, const char *name, Shape shape, const double *values);
void journal_seal(Bytes *record, int64_t trajectory);

// Takes in the records that continue the history, skipping those that it already has.
void journal_replay(Observables *observables, const char *records, size_t size);
