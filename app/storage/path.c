#include "app/storage/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

Path path_in(const char *folder, const char *name_format, ...) {
    Path path;
    int used = snprintf(path.text, sizeof path.text, "%.*s/", PATH_MAX - 2, folder);
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(path.text + used, sizeof path.text - used, name_format, arguments);
    va_end(arguments);
    return path;
}

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}
