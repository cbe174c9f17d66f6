#include "app/run/folder.h"

#include "app/output.h"
#include "app/storage/atomic.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME ".lock"

bool folder_has_checkpoint(const char *folder) {
    return path_exists(path_in(folder, CHECKPOINT_NAME).text) ||
           path_exists(path_in(folder, PREVIOUS_CHECKPOINT_NAME).text);
}

static bool has_files(const char *path) {
    DIR *listing = opendir(path);
    bool found = false;
    for (struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = entry->d_name[0] != '.';
    if (listing)
        closedir(listing);
    return found;
}

bool folder_check_unused(const char *folder, Error *error) {
    struct stat status;
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "run.output: %s is a file; name a folder",
                         folder);
    if (folder_has_checkpoint(folder))
        return error_set(error, STATUS_FAULT, "%s is in use by another run, which has just started",
                         folder);
    const char *found = path_exists(path_in(folder, "observables.h5").text) ? "observables.h5"
                        : has_files(path_in(folder, "configs").text)        ? "files in configs/"
                                                                            : nullptr;
    return !found || error_set(error, STATUS_BAD_INPUT,
                               "%s has %s but no " CHECKPOINT_NAME ", and is left as it is; "
                               "restore the checkpoint, or choose another run.output",
                               folder, found);
}

bool folder_create(const char *folder, Error *error) {
    Path path = path_in(folder, ".");
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (!path_exists(path.text) &&
            (mkdir(path.text, 0777) == 0 ? !sync_parent(path.text) : errno != EEXIST))
            return write_failed(folder, error);
        *slash = '/';
    }
    return true;
}

static int open_lock_file(const char *folder, Error *error) {
    int descriptor = open(path_in(folder, LOCK_NAME).text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        write_failed(folder, error);
    return descriptor;
}

int folder_lock(const char *folder, Error *error) {
    int descriptor = open_lock_file(folder, error);
    // Of the kinds of lock, this one also reaches other hosts through NFS, Lustre and GPFS.
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (descriptor < 0 || fcntl(descriptor, F_SETLK, &lock) == 0)
        return descriptor;
    if (errno == EACCES || errno == EAGAIN) {
        fcntl(descriptor, F_GETLK, &lock);
        close(descriptor);
        error_set(error, STATUS_FAULT,
                  "%s is locked: it is in use by another run (process %d); stop that one, or "
                  "choose another run.output",
                  folder, (int)lock.l_pid);
        return -1;
    }
    // Without locks the dead cannot be told from the living. A new file makes the latter give way.
    log_line("warning: %s cannot be locked (%s); if a run is still going there, it will stop",
             folder, strerror(errno));
    unlink(path_in(folder, LOCK_NAME).text);
    int replacement = open_lock_file(folder, error);
    close(descriptor);
    return replacement;
}

bool folder_is_held(const char *folder, int lock, Error *error) {
    struct stat ours, there;
    return (fstat(lock, &ours) == 0 && stat(path_in(folder, LOCK_NAME).text, &there) == 0 &&
            ours.st_ino == there.st_ino && ours.st_dev == there.st_dev) ||
           error_set(error, STATUS_FAULT,
                     "%s was removed, moved or taken by another run, so this one has stopped "
                     "without writing to it",
                     folder);
}

bool set_aside(const char *path, const char *suffix, Path *kept, Error *error) {
    int number = 1;
    do
        snprintf(kept->text, sizeof kept->text, "%.*s.%.20s-%d", PATH_MAX - 40, path, suffix,
                 number++);
    while (path_exists(kept->text));
    return rename(path, kept->text) == 0 || write_failed(kept->text, error);
}

void folder_event(const char *folder, int64_t trajectory, const char *format, ...) {
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line("At trajectory %" PRId64 ": %s", trajectory, message);

    // A folder that takes no line will not take the next checkpoint either, which is reported.
    FILE *log = fopen(path_in(folder, "events.log").text, "ae");
    if (!log)
        return;
    fprintf(log, "%s trajectory %" PRId64 ": %s\n", date_phrase().text, trajectory, message);
    fclose(log);
}
