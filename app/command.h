// What a command of the program is. Each lives in app/commands/NAME.c, which defines
// `const Command NAME_command`; declare it below and list it in app/main.c.
#pragma once

#include "physics/error.h"

constexpr int MAX_OPTIONS = 12;

typedef struct {
    const char *name;     // without the dashes
    const char *argument; // its name in the help, such as "FILE"; nullptr for a flag
    const char *help;
} Option;

typedef struct Command Command;

typedef struct {
    const Command *command;
    char **operands;
    int operand_count;
    const char *device;     // of --device; "auto" if it was left out
    const char **overrides; // the KEY.PATH=VALUE of each --set, ended by nullptr
    bool json;
    const char *values[MAX_OPTIONS]; // of the command's own options: see option_value()
} Arguments;

struct Command {
    const char *name;
    const char *operands; // as the help shows them
    const char *summary;
    int min_operands, max_operands; // a maximum of -1 is no limit
    Option options[MAX_OPTIONS];    // besides --device, --set, --json and --help
    // The program prints the message of `error`, if it is set, and exits with its status.
    void (*execute)(const Arguments *arguments, Error *error);
};

// Reads argv[1...], which follow the command's name. Free `overrides` afterwards, also on failure.
// Sets `help` and checks nothing more if that was asked for.
bool arguments_parse(const Command *command, int argc, char **argv, Arguments *arguments,
                     bool *help, Error *error);

// The argument of one of the command's own options: "" for a flag, nullptr if it was not given.
const char *option_value(const Arguments *arguments, const char *name);

void command_print_help(const Command *command);

extern const Command run_command;
extern const Command resume_command;
extern const Command check_command;
extern const Command compare_command;
extern const Command measure_command;
extern const Command analyze_command;
extern const Command convert_command;
extern const Command bench_command;
extern const Command devices_command;
