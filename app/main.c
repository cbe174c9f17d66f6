#include "app/command.h"
#include "app/ranks/team.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Command *const commands[] = {
    &run_command,     &resume_command,  &check_command, &compare_command, &measure_command,
    &analyze_command, &convert_command, &bench_command, &devices_command, nullptr,
};

static void print_help(FILE *out) {
    fputs("Usage: quarkiln COMMAND [OPTION...] [ARGUMENT...]\n"
          "Generates and measures lattice-QCD ensembles with staggered quarks.\n\nCommands:\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`quarkiln COMMAND --help` lists a command's arguments and options;\n"
          "`quarkiln --version` prints the version.\n\n"
          "Exit status: 0 done; 1 a comparison or the numerics failed; 2 bad input;\n"
          "74 a fault of the output or the device; 75 stopped early on request, and resumable.\n",
          out);
}

static void dispatch(int argc, char **argv, Error *error) {
    const Command *const *command = commands;
    while (*command && strcmp((*command)->name, argv[0]) != 0)
        command++;
    if (!*command) {
        error_set(error, STATUS_BAD_INPUT, "unknown command '%s'; `quarkiln --help` lists them",
                  argv[0]);
        return;
    }
    Arguments arguments;
    bool help = false;
    if (arguments_parse(*command, argc, argv, &arguments, &help, error)) {
        if (help)
            command_print_help(*command);
        else
            (*command)->execute(&arguments, error);
    }
    free(arguments.overrides);
}

static void follow(int argc, char **argv, Error *error) {
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_help(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        puts("quarkiln " QUARKILN_VERSION);
    else
        dispatch(argc - 1, argv + 1, error);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); // a file-size limit then fails the write, which is reported
    Error error = {};
    if (team_gather(&error))
        follow(argc, argv, &error);

    if (fflush(stdout) != 0 || ferror(stdout))
        error_set(&error, STATUS_FAULT, "cannot write to standard output: %s", strerror(errno));
    if (error.status != STATUS_OK)
        fprintf(stderr, "quarkiln: %s\n", error.message);
    team_dismiss(error.status);
    return (int)error.status;
}
