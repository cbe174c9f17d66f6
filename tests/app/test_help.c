// The manual page and the completion follow the program's own list of commands.
#include "tests/support/program.h"

static const char *completions(const char *words, int index) {
    return assert_status(shell("bash -c 'source \"$0\"; COMP_WORDS=(quarkiln %s); COMP_CWORD=%d; "
                               "_quarkiln quarkiln; echo ${COMPREPLY[*]}' '%s/app/completion.bash'",
                               words, index, QUARKILN_SOURCE_DIR),
                         0)
        .out;
}

static void bash_completes_commands_options_and_choices(void **) {
    assert_string_equal(completions("co", 1), "compare convert\n");
    assert_string_equal(completions("convert --l", 2), "--lfn --lattice\n");
    assert_string_equal(completions("run --device \"\"", 3), "auto gpu cpu\n");
    assert_string_equal(completions("run ru", 2), "\n");
}

static void the_manual_page_has_every_command(void **) {
    Finished missing =
        shell("for command in $(quarkiln --help | sed -n 's/^  \\([a-z]*\\) .*/\\1/p');"
              "do grep -Eq \"^.B[IR]? $command( |$)\" '%s/docs/quarkiln.1' || "
              "echo $command; done; test -n \"$command\"",
              QUARKILN_SOURCE_DIR);
    assert_string_equal(assert_status(missing, 0).out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bash_completes_commands_options_and_choices),
        cmocka_unit_test(the_manual_page_has_every_command),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
