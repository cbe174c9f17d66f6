#include "app/storage/atomic.h"
#include "tests/support/program.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void assert_text(const char *path, const char *expected) {
    char *text = read_text(path, nullptr);
    assert_string_equal(text, expected);
    free(text);
}

static void keeps_the_previous_generation(void **) {
    Error error = {};
    Overwrite overwrite = {.replace = true, .previous = "old"};
    assert_true(atomic_save("file", overwrite, "one", 3, &error));
    assert_false(file_exists("old"));
    assert_true(atomic_save("file", overwrite, "two", 3, &error));
    assert_true(atomic_save("file", overwrite, "three", 5, &error));
    assert_text("file", "three");
    assert_text("old", "two");
    assert_string_equal(shell("ls").out, "file\nold\n");
}

static void the_first_of_two_writers_to_finish_wins(void **) {
    Error error = {};
    AtomicFile slow;
    assert_true(atomic_begin(&slow, "file", (Overwrite){}, &error));
    assert_true(atomic_write(&slow, 0, "slow", 4, &error));
    assert_true(atomic_save("file", (Overwrite){}, "quick", 5, &error));
    assert_false(atomic_commit(&slow, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_text("file", "quick");
    assert_string_equal(shell("ls").out, "file\n");
}

static void clears_what_a_killed_writer_left(void **) {
    write_text("file.0.partial", "a long remnant");
    assert_true(atomic_save("file", (Overwrite){.replace = true}, "new", 3, &(Error){}));
    assert_text("file", "new");
    assert_string_equal(shell("ls").out, "file\n");
}

static void a_failed_write_leaves_the_old_file(void **) {
    write_text("file", "old");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    Error error = {};
    bool saved = atomic_save("file", (Overwrite){.replace = true}, "too long", 8, &error);
    setrlimit(RLIMIT_FSIZE, &limit);

    assert_false(saved);
    assert_int_equal(error.status, STATUS_FAULT);
    assert_string_equal(error.message, "cannot write file: File too large");
    assert_text("file", "old");
    assert_string_equal(shell("ls").out, "file\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(keeps_the_previous_generation),
        scratch_test(the_first_of_two_writers_to_finish_wins),
        scratch_test(clears_what_a_killed_writer_left),
        scratch_test(a_failed_write_leaves_the_old_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
