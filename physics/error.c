#include "physics/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool error_set(Error *error, Status status, const char *format, ...) {
    if (error->status != STATUS_OK)
        return false;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_forward(Error *error, const Error *cause) {
    return cause->status == STATUS_OK || error_set(error, cause->status, "%s", cause->message);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        fprintf(stderr, "quarkiln: out of host memory for %zu items of %zu bytes\n", count, size);
        exit(STATUS_FAULT);
    }
    return memory;
}

void *enlarge(void *memory, size_t used, size_t size) {
    void *larger = allocate(size, 1);
    if (memory)
        memcpy(larger, memory, used);
    free(memory);
    return larger;
}
