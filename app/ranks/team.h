// The ranks of one launch as a team. Rank 0 runs the program; the others do as it orders, each on a
// GPU of its own, and pass on the signals that they get. Without a launcher there is no team.
#pragma once

#include "gpu/gpu.h"
#include "physics/theory.h"

// The first thing that a process does. On the other ranks it returns only if it fails: they serve
// until they are dismissed, and then exit.
bool team_gather(Error *error);

// The last thing: all ranks exit with this status.
void team_dismiss(Status status);

// 1 without a team.
int team_size(void);

// Gives each rank a GPU with the name and driver of `model`: that `number` on its host, or with -1
// the next in turn. `memory_bytes` receives the least that any rank has to itself. Needs a team.
bool team_take_gpus(const GpuInfo *model, int number, int64_t *memory_bytes, Error *error);

// Runs the self-test on every rank's GPU; without a team, on that of `options`.
bool team_self_test(GpuOptions options, const Theory *theory, Error *error);

// A back end whose operations all ranks make together, on the GPUs that they have taken. A fault
// of any of them, also in here, ends all with a message. Needs a team.
Backend *team_backend_create(const Lattice *lattice, Grid grid, GpuOptions options);

// Rank 0's own part of such a back end; any other back end itself.
const Backend *team_own_part(const Backend *backend);
