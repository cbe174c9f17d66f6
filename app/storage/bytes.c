#include "app/storage/bytes.h"

#include "physics/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Returns the place of `size` more bytes, with room for a NUL after them.
static char *extend(Bytes *bytes, size_t size) {
    if (bytes->size + size >= bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size) + 1;
        bytes->data = enlarge(bytes->data, bytes->size, bytes->capacity);
    }
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

void bytes_add(Bytes *bytes, const void *data, size_t size) {
    memcpy(extend(bytes, size), data, size);
}

void bytes_print(Bytes *bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(extend(bytes, size), size + 1, format, arguments);
    va_end(arguments);
}
