// Where a run came from, and what has changed on the way. A JSON object:
//
//   started      when, and from which field
//   environment  the release, the device, its driver and arithmetic, and the number of ranks, now
//   invocation   the latest one's time and host
//   changes      [{trajectory, time, key, from, to}]: the trajectories after that one have `to`
#pragma once

#include "app/device.h"
#include "config/run_file.h"

json_t *provenance_new(const Device *device, uint64_t start_checksum);

// Takes the settings of a resumed run, in `wanted`, and fills in what only the stored ones know.
// Refuses, as bad input, another lattice, action, seed, stream or numbering.
bool settings_reconcile(const RunFile *stored, RunFile *wanted, const char *folder, Error *error);

// Records and logs how this invocation differs from the last. Returns the number of changes.
int provenance_update(json_t *provenance, const RunFile *stored, const RunFile *wanted,
                      const Device *device, const char *folder, int64_t trajectory);
