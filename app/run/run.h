// One invocation of a run: it starts (begin.c), then makes trajectories until it is done or must
// stop (loop.c).
#pragma once

#include "app/command.h"
#include "app/device.h"
#include "app/run/history.h"
#include "app/run/progress.h"
#include "app/run/saver.h"

typedef struct {
    const char *folder;
    double began; // by seconds_now()
    int lock;
    Checkpoint state; // its `chain` is as of the last save
    Device device;
    Backend *backend;
    Chain *chain;
    Saver *saver;
    History history;
    Progress progress;

    int64_t in_hand;     // the trajectory that the chain's notes are about
    bool unsaved;        // `state` is ahead of the last checkpoint
    double saved_at;     // by seconds_now()
    const char *stopped; // why, if it was early and on request
} Run;

// Does the whole of `run` or `resume`. With a `file`, it starts a run in `folder` or continues the
// one there under these settings; with nullptr, it continues under the stored ones and --set.
void run_execute(const char *folder, const RunFile *file, const Arguments *arguments, Error *error);

// For a chain of this file, without the key or a receiver of notes.
ChainSettings run_chain_settings(const RunFile *file);

// Of its trajectories and its measurements. `chain` is a saved state, or nullptr.
Workload run_workload(const RunFile *file, const Results *chain);

// --- Between the two halves. ---

// Leaves the links on the device, the folder locked, and a checkpoint of `state` in it.
bool run_begin(Run *run, const RunFile *file, const Arguments *arguments, Error *error);

// Starts to write a checkpoint, after the rows up to it. `keep` is as for saver_start().
bool run_save(Run *run, bool keep, Error *error);
