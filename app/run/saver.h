// Writes checkpoints and kept fields in the background, from a copy of the links in host memory, so
// that the device waits only for that copy. A streaming saver, for a lattice that no one host
// should hold, takes them from the back end a time slice at a time instead, and is done when it
// returns.
//
// HDF5 may not be thread-safe: while the saver is busy, nothing else may use app/storage.
#pragma once

#include "app/run/checkpoint.h"

typedef struct Saver Saver;

// Takes the host memory now, so that a run cannot find out too late. nullptr on failure.
Saver *saver_create(const char *folder, const Lattice *lattice, bool streaming, Error *error);
void saver_free(Saver *saver); // nullptr is allowed; waits

// The saver must be idle. With `keep`, the field goes to configs/ first, so that a checkpoint is
// never ahead of those files.
bool saver_start(Saver *saver, Backend *backend, const Checkpoint *checkpoint, bool keep,
                 Error *error);

bool saver_busy(const Saver *saver);

// Waits until it is idle, and gives the outcome of its work. After a failure it stays failed.
bool saver_wait(Saver *saver, Error *error);

// How long the slowest save took; before the first, a guess.
double saver_seconds(const Saver *saver);
