// Tests on names.
#pragma once

#include <stdbool.h>
#include <string.h>

// What follows `prefix` in the text; NULL if the text starts otherwise.
static inline const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return after_prefix(text, prefix) != NULL;
}
