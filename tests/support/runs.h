// Small runs of the real program, and what they leave in their folders.
#pragma once

#include "app/run/checkpoint.h"
#include "app/storage/observables.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"

// Writes run.yaml: SMALL_RUN trajectories of two heavy flavours on 4^4 into "out", the first 4 of
// them tuning, with measurements, a checkpoint after every second and a kept field after every
// third.
void write_small_run(void);
constexpr int SMALL_RUN = 8;

// The arguments for that run on the reference.
#define RUN_SMALL "run run.yaml --device cpu"

// Writes it, and runs it unbroken into "whole".
void run_whole(const char *device);

// The folder's newest checkpoint, which must be good. Valid until the next call.
const Checkpoint *checkpoint_of(const char *folder);

// For observables_free().
Observables *observables_of(const char *folder);
int64_t rows_of(const char *folder);

uint64_t links_checksum(const char *path);

// Fails unless the links, the chain's state, the kept fields and all observables but the times
// agree bit for bit, and the first folder holds nothing half-written.
void assert_same_run(const char *folder, const char *other);

// Waits until the process has printed the text on standard error.
void wait_for_log(Process process, const char *text);

// Runs `faulty_quarkiln` (tests/faulty/faults.c) with that fault.
Finished run_with_fault(const char *kind, long moment, const char *arguments);

// How many chances that fault has in a whole run into "out", which is removed afterwards.
long count_chances(const char *kind, const char *arguments);
