#include "tests/support/program.h"

#include "physics/error.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int scratch_enter(void **state) {
    const char *base = getenv("TMPDIR");
    char *folder;
    if (asprintf(&folder, "%s/quarkiln-test-XXXXXX", base ? base : "/tmp") < 0)
        return -1;
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int scratch_leave(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return -failed;
}

void write_text(const char *path, const char *format, ...) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    assert_int_equal(fclose(file), 0);
}

static char *read_and_close(int descriptor, size_t *size) {
    struct stat status;
    assert_true(descriptor >= 0);
    assert_int_equal(fstat(descriptor, &status), 0);
    char *text = allocate(status.st_size + 1, 1);
    assert_int_equal(pread(descriptor, text, status.st_size, 0), status.st_size);
    close(descriptor);
    if (size)
        *size = status.st_size;
    return text;
}

char *read_text(const char *path, size_t *size) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        fail_msg("cannot open %s", path);
    return read_and_close(descriptor, size);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

Process shell_start(const char *format, ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);

    Process process = {.out = memfd_create("out", MFD_CLOEXEC),
                       .err = memfd_create("err", MFD_CLOEXEC)};
    process.pid = fork();
    assert_true(process.pid >= 0);
    if (process.pid == 0) {
        char program[] = QUARKILN_PROGRAM;
        dup2(process.out, STDOUT_FILENO);
        dup2(process.err, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", "PATH=\"$0:$PATH\"; eval \"$1\"", dirname(program), line,
              (char *)nullptr);
        _exit(127);
    }
    free(line);
    return process;
}

Finished shell_wait(Process process) {
    static char *out, *err;
    int status;
    struct rusage usage;
    assert_int_equal(wait4(process.pid, &status, 0, &usage), process.pid);
    free(out);
    free(err);
    out = read_and_close(process.out, nullptr);
    err = read_and_close(process.err, nullptr);
    return (Finished){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out, err,
                      1024 * (int64_t)usage.ru_maxrss,
                      (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                          1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec)};
}

json_t *parse_output(Finished finished) {
    json_error_t problem;
    json_t *document = json_loads(finished.out, JSON_REJECT_DUPLICATES, &problem);
    if (!document)
        fail_msg("%s in:\n%s\n%s", problem.text, finished.out, finished.err);
    return document;
}

bool long_tests(void) {
    const char *value = getenv("QUARKILN_LONG_TESTS");
    return value && strcmp(value, "1") == 0;
}

Finished check_status(Finished finished, int expected, const char *file, int line) {
    if (finished.status != expected) {
        fprintf(stderr, "%s%s", finished.out, finished.err);
        print_error("the status is %d, not %d\n", finished.status, expected);
        _fail(file, line);
    }
    return finished;
}
