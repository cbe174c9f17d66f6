// Files that appear whole or not at all, and stay so through a crash or a power cut.
//
// The content goes to a temporary file beside the target, whose name ends in ".partial". Failures
// are STATUS_FAULT, and leave whatever was at the target's path.
#pragma once

#include "physics/error.h"

#include <limits.h>
#include <stdint.h>

typedef struct {
    // Without this, an existing target is refused with STATUS_BAD_INPUT. With it, the caller must
    // be the only writer, and what a killed one left behind is cleared away.
    bool replace;
    const char *previous; // optional: the path at which the replaced file is kept
} Overwrite;

typedef struct {
    char path[PATH_MAX], temporary[PATH_MAX];
    Overwrite overwrite;
    int descriptor; // of the temporary file
} AtomicFile;

// After success, exactly one of atomic_commit() and atomic_abandon() must follow.
bool atomic_begin(AtomicFile *file, const char *path, Overwrite overwrite, Error *error);
bool atomic_write(AtomicFile *file, int64_t offset, const void *bytes, size_t size, Error *error);
bool atomic_commit(AtomicFile *file, Error *error);
void atomic_abandon(AtomicFile *file);

// All of that, for content that is in memory.
bool atomic_save(const char *path, Overwrite overwrite, const void *bytes, size_t size,
                 Error *error);

// Writes all the bytes at `offset`, or returns false with errno set.
bool write_at(int descriptor, int64_t offset, const void *bytes, size_t size);

// Makes the names in the folder that holds `path` durable, or returns false with errno set.
bool sync_parent(const char *path);

// Reports errno as a failure to write `path`. Returns false.
bool write_failed(const char *path, Error *error);
