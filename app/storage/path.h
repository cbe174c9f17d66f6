// Names of files.
#pragma once

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char text[PATH_MAX];
} Path;

Path path_in(const char *folder, const char *name_format, ...)
    __attribute__((format(printf, 2, 3)));

// Whether the name is taken, even by a link that leads nowhere.
bool path_exists(const char *path);
