// Scratch folders, and the real program run in them.
#pragma once

#include "tests/support/check.h"

#include <jansson.h>
#include <sys/types.h>

// cmocka fixtures: the test runs with a new, empty folder as its working directory.
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

[[gnu::format(printf, 2, 3)]]
void write_text(const char *path, const char *format, ...);
// The whole file and a final NUL, for free(). `size` may be nullptr.
char *read_text(const char *path, size_t *size);
bool file_exists(const char *path);

// Its texts are valid until the next process ends.
typedef struct {
    int status; // the exit status, or 128 plus the signal that killed it
    const char *out, *err;
    int64_t peak_bytes; // of resident memory
    double cpu_seconds;
} Finished;

typedef struct {
    pid_t pid;
    int out, err; // descriptors of what it has printed
} Process;

// These take a line for the shell, in which `quarkiln` is the program under test. Begin it with
// `exec` to send signals to the program itself.
[[gnu::format(printf, 1, 2)]]
Process shell_start(const char *format, ...);
Finished shell_wait(Process process);
#define shell(...) shell_wait(shell_start(__VA_ARGS__))

// Runs the program with these arguments: quarkiln("run %s --device cpu", path).
#define quarkiln(...) shell("exec quarkiln " __VA_ARGS__)

// Fails, showing what was printed, unless the status is as expected. Returns its argument.
#define assert_status(finished, expected) check_status(finished, expected, __FILE__, __LINE__)

// Standard output as one JSON document, for json_decref().
json_t *parse_output(Finished finished);

// Whether QUARKILN_LONG_TESTS=1 asks for the full counts.
bool long_tests(void);

Finished check_status(Finished finished, int expected, const char *file, int line);
