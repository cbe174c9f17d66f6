// How failures travel: a function that can fail returns false or nullptr and fills in an Error.
#pragma once

#include <stddef.h>

// The program's exit statuses.
typedef enum {
    STATUS_OK = 0,
    STATUS_NUMERICS = 1,  // a comparison or the numerics failed
    STATUS_BAD_INPUT = 2, // a damaged input file and a lattice too large for memory included
    STATUS_FAULT = 74,    // of the output or the device
    STATUS_STOPPED = 75,  // early, on request, and resumable
} Status;

// Starts zeroed.
typedef struct {
    Status status;
    char message[1024]; // for the user: names the cause; no program name, no final newline
} Error;

// Records a failure unless `error` already holds one, since the first is the cause. Returns false.
[[gnu::format(printf, 3, 4)]]
bool error_set(Error *error, Status status, const char *format, ...);

// Records what `cause` holds in the same way. Returns true if that is no failure.
bool error_forward(Error *error, const Error *cause);

// Zeroed host memory, for free(). Ends the program with a message if there is none, so use it only
// where the size is modest and does not come from an unchecked file.
[[gnu::malloc, gnu::returns_nonnull]]
void *allocate(size_t count, size_t size);

// Moves the first `used` bytes of `memory`, which may be nullptr, to a new block from allocate().
void *enlarge(void *memory, size_t used, size_t size);

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
