// Tests on names.
#pragma once

#include <string.h>
#include <strings.h>

// What follows `prefix` in the text; nullptr if the text starts otherwise.
static inline const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : nullptr;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return after_prefix(text, prefix) != nullptr;
}

// In any letter case.
static inline bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcasecmp(text + length - tail, suffix) == 0;
}
