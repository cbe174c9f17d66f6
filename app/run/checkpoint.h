// All that a run needs to go on, besides its links, and how that is kept in a gauge file's notes:
// `settings` (YAML), `provenance` and `state` (JSON).
#pragma once

#include "app/storage/gauge.h"
#include "config/run_file.h"
#include "physics/results.h"

// Starts zeroed.
typedef struct {
    RunFile file;       // with its seed
    int64_t trajectory; // the last finished one
    uint64_t key;       // of the random numbers
    Results chain;      // from chain_save()
    // The history's row for `trajectory` if its measurements were cut short; otherwise empty.
    Results unmeasured;
    json_t *provenance;
} Checkpoint;

void checkpoint_free(Checkpoint *checkpoint);

constexpr int CHECKPOINT_NOTES = 3;

// The texts are for free().
void checkpoint_notes(const Checkpoint *checkpoint, GaugeNote notes[CHECKPOINT_NOTES]);

// Reads the notes, and with `verify` also checks the links. Failures are STATUS_BAD_INPUT.
bool checkpoint_read(const char *path, bool verify, Checkpoint *checkpoint, Error *error);
