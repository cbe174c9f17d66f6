// A run's output folder: its names, its lock and its log of events.
#pragma once

#include "app/storage/path.h"
#include "physics/error.h"

#include <stdint.h>

#define CHECKPOINT_NAME "checkpoint.h5"
#define PREVIOUS_CHECKPOINT_NAME "checkpoint.previous.h5"

// Of either generation, damaged or not.
bool folder_has_checkpoint(const char *folder);

// Refuses, as bad input, a folder with results that a new run would overwrite or mix with its own.
bool folder_check_unused(const char *folder, Error *error);

// Makes it with its parents, if need be.
bool folder_create(const char *folder, Error *error);

// Returns a descriptor that keeps other processes out until it is closed or this one dies, or -1.
int folder_lock(const char *folder, Error *error);

// Whether the folder at that path is still the one that was locked. It is not if someone has
// removed or moved it, and then another run may be there: write nothing more.
bool folder_is_held(const char *folder, int lock, Error *error);

// Renames a file to PATH.SUFFIX-N with the first free N, and returns that in `kept`.
bool set_aside(const char *path, const char *suffix, Path *kept, Error *error);

// Logs a line, and appends it with the time to events.log. Any thread may call it.
[[gnu::format(printf, 3, 4)]]
void folder_event(const char *folder, int64_t trajectory, const char *format, ...);
