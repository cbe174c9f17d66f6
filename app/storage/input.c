#include "app/storage/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool input_fail(const InputFile *file, Error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(error, STATUS_BAD_INPUT, "%s: %s", file->path, cause);
}

bool input_open(InputFile *file, const char *path, Error *error) {
    snprintf(file->path, sizeof file->path, "%s", path);
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return input_fail(file, error, "this is %s, not a file",
                          S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    file->size = status.st_size;
    return true;
}

void input_close(InputFile *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

bool input_read(const InputFile *file, int64_t offset, void *bytes, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, (char *)bytes + done, size - done, offset + done);
        if (count == 0)
            return input_fail(file, error, "the file is truncated: it ends before byte %" PRId64,
                              offset + (int64_t)size);
        if (count < 0 && errno != EINTR)
            return input_fail(file, error, "cannot read it: %s", strerror(errno));
        done += count > 0 ? count : 0;
    }
    return true;
}
