// The manual and the shipped run files against the table of keys.
#include "config/keys.h"
#include "tests/support/program.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define PAGE QUARKILN_SOURCE_DIR "/docs/run-file.md"
#define MARK                                                                                       \
    "<!-- The rest is generated from config/keys.c: build/tests/config_reference --write -->\n"

// The page as it should be, for free().
static char *expected_page(void) {
    char *page = read_text(PAGE, nullptr), *mark = strstr(page, MARK), *expected;
    assert_non_null(mark);
    size_t size;
    FILE *out = open_memstream(&expected, &size);
    fprintf(out, "%.*s" MARK, (int)(mark - page), page);
    keys_print_reference(out);
    fclose(out);
    free(page);
    return expected;
}

static void the_page_lists_the_keys_of_the_table(void **) {
    char *page = read_text(PAGE, nullptr), *expected = expected_page();
    if (strcmp(page, expected) != 0)
        fail_msg("docs/run-file.md is out of date: run this test with --write");
    free(page);
    free(expected);
}

static void the_example_on_the_page_loads(void **) {
    static RunFile file;
    char *page = read_text(PAGE, nullptr);
    const char *start = strstr(page, "```yaml\n") + strlen("```yaml\n");
    Error error = {};
    if (!run_file_parse(PAGE, start, strstr(start, "```") - start, nullptr, RUN_REQUIRED, &file,
                        &error))
        fail_msg("%s", error.message);
    free(page);
}

static void the_shipped_run_files_load(void **) {
    static RunFile file;
    glob_t found;
    assert_int_equal(glob(QUARKILN_SOURCE_DIR "/runs/*.yaml", 0, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Error error = {};
        if (!run_file_load(found.gl_pathv[i], nullptr, RUN_REQUIRED, &file, &error))
            fail_msg("%s", error.message);
    }
    globfree(&found);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--write") == 0) {
        char *expected = expected_page();
        write_text(PAGE, "%s", expected);
        free(expected);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_lists_the_keys_of_the_table),
        cmocka_unit_test(the_example_on_the_page_loads),
        cmocka_unit_test(the_shipped_run_files_load),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
