#include "app/storage/atomic.h"

#include "app/storage/path.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool write_failed(const char *path, Error *error) {
    bool full = errno == ENOSPC || errno == EDQUOT;
    return error_set(error, STATUS_FAULT, "cannot write %s: %s%s", path, strerror(errno),
                     full ? " (the disk is full: free some space, then repeat the command)" : "");
}

static bool refuse_existing(const char *path, Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "%s already exists, and is left as it is", path);
}

bool write_at(int descriptor, int64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor, (const char *)bytes + done, size - done, offset + done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? count : 0;
    }
    return true;
}

bool sync_parent(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    // Some network file systems cannot sync a folder, and have no need to.
    bool synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return synced;
}

bool atomic_begin(AtomicFile *file, const char *path, Overwrite overwrite, Error *error) {
    *file = (AtomicFile){.overwrite = overwrite, .descriptor = -1};
    if (!overwrite.replace && path_exists(path))
        return refuse_existing(path, error);
    if (strlen(path) + sizeof ".2147483647.partial" > PATH_MAX) {
        errno = ENAMETOOLONG;
        return write_failed(path, error);
    }
    snprintf(file->path, PATH_MAX, "%s", path);

    // Rival writers of a new file each take the first free name; a sole writer reuses its own.
    int attempt = 0;
    do {
        snprintf(file->temporary, PATH_MAX, "%s.%d.partial", path, attempt++);
        if (overwrite.replace)
            unlink(file->temporary);
        file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file->descriptor < 0 && errno == EEXIST);
    return file->descriptor >= 0 || write_failed(path, error);
}

bool atomic_write(AtomicFile *file, int64_t offset, const void *bytes, size_t size, Error *error) {
    if (!write_at(file->descriptor, offset, bytes, size))
        return write_failed(file->path, error);
    // A hint: the disk works on this piece while the caller prepares the next.
    if (size >= 1 << 20)
        sync_file_range(file->descriptor, offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
    return true;
}

// A second name, so that the path is never without a file, where the file system has hard links.
static bool keep_previous(const AtomicFile *file) {
    const char *previous = file->overwrite.previous;
    if (!previous || !path_exists(file->path))
        return true;
    unlink(previous);
    return link(file->path, previous) == 0 || rename(file->path, previous) == 0;
}

static bool take_name(const AtomicFile *file, Error *error) {
    if (!file->overwrite.replace) {
        // Unlike rename(), link() refuses a file that has appeared in the meantime.
        if (link(file->temporary, file->path) == 0)
            return unlink(file->temporary) == 0 || write_failed(file->path, error);
        if (path_exists(file->path))
            return refuse_existing(file->path, error);
    }
    return (keep_previous(file) && rename(file->temporary, file->path) == 0) ||
           write_failed(file->path, error);
}

bool atomic_commit(AtomicFile *file, Error *error) {
    // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): a file that was begun is open
    bool written = fsync(file->descriptor) == 0 || write_failed(file->path, error);
    written &= close(file->descriptor) == 0 || write_failed(file->path, error);
    if (!written || !take_name(file, error)) {
        unlink(file->temporary);
        return false;
    }
    return sync_parent(file->path) || write_failed(file->path, error);
}

void atomic_abandon(AtomicFile *file) {
    close(file->descriptor);
    unlink(file->temporary);
}

bool atomic_save(const char *path, Overwrite overwrite, const void *bytes, size_t size,
                 Error *error) {
    AtomicFile file;
    if (!atomic_begin(&file, path, overwrite, error))
        return false;
    if (atomic_write(&file, 0, bytes, size, error))
        return atomic_commit(&file, error);
    atomic_abandon(&file);
    return false;
}
