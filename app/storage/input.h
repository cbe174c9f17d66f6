// A file that is read at 64-bit offsets. Failures are STATUS_BAD_INPUT, and name the file.
#pragma once

#include "physics/error.h"

#include <limits.h>
#include <stdint.h>

typedef struct {
    char path[PATH_MAX];
    int descriptor; // -1 if it is not open
    int64_t size;
} InputFile;

// Only a regular file will do. input_close() may follow a failure too.
bool input_open(InputFile *file, const char *path, Error *error);
void input_close(InputFile *file);

// Exactly `size` bytes. Threads may share the file.
bool input_read(const InputFile *file, int64_t offset, void *bytes, size_t size, Error *error);

// Reports "PATH: ...". Returns false.
[[gnu::format(printf, 3, 4)]]
bool input_fail(const InputFile *file, Error *error, const char *format, ...);
