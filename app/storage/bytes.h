// A growing string of bytes.
#pragma once

#include <stddef.h>

// Starts zeroed; free `data` afterwards.
typedef struct {
    char *data;
    size_t size, capacity;
} Bytes;

void bytes_add(Bytes *bytes, const void *data, size_t size);

// Adds the text without its final NUL, which follows it all the same.
[[gnu::format(printf, 2, 3)]]
void bytes_print(Bytes *bytes, const char *format, ...);
