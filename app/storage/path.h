// Names of files.
#pragma once

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} Path;

[[gnu::format(printf, 2, 3)]]
Path path_in(const char *folder, const char *name_format, ...);

// Whether the name is taken, even by a link that leads nowhere.
bool path_exists(const char *path);
