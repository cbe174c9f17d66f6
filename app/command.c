#include "app/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum { DEVICE, SET, JSON, HELP, SHARED_OPTIONS };

static const Option shared_options[SHARED_OPTIONS] = {
    [DEVICE] = {"device", "auto|gpu|cpu|N", "where to compute; N is a number from `devices`"},
    [SET] = {"set", "KEY.PATH=VALUE", "override a key of the run file; may be repeated"},
    [JSON] = {"json", nullptr, "print one JSON document on standard output"},
    [HELP] = {"help", nullptr, "print this help"},
};

// Numbers the shared options, then the command's own. nullptr past the last.
static const Option *option_at(const Command *command, int index) {
    if (index < SHARED_OPTIONS)
        return &shared_options[index];
    index -= SHARED_OPTIONS;
    return index < MAX_OPTIONS && command->options[index].name ? &command->options[index] : nullptr;
}

static bool usage_error(const Command *command, const char *problem, const char *word,
                        Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "%s%s\nusage: quarkiln %s %s (--help says more)",
                     problem, word, command->name, command->operands);
}

bool arguments_parse(const Command *command, int argc, char **argv, Arguments *arguments,
                     bool *help, Error *error) {
    constexpr int FIRST_CODE = 256;
    struct option table[SHARED_OPTIONS + MAX_OPTIONS + 1] = {};
    for (int i = 0; option_at(command, i); i++) {
        const Option *option = option_at(command, i);
        table[i] = (struct option){option->name, option->argument ? required_argument : no_argument,
                                   nullptr, FIRST_CODE + i};
    }

    *arguments = (Arguments){
        .command = command, .device = "auto", .overrides = allocate(argc, sizeof(char *))};
    int override_count = 0;
    for (int code; (code = getopt_long(argc, argv, ":h", table, nullptr)) != -1;) {
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE)
            return usage_error(command, "unknown option -", (char[]){(char)optopt, 0}, error);
        if (code == '?')
            return usage_error(command, "unknown option ", argv[optind - 1], error);
        if (code == ':')
            return usage_error(command, "a value must follow ", argv[optind - 1], error);
        int index = code == 'h' ? HELP : code - FIRST_CODE;
        if (index == HELP)
            return *help = true;
        if (index == DEVICE)
            arguments->device = optarg;
        else if (index == SET)
            arguments->overrides[override_count++] = optarg;
        else if (index == JSON)
            arguments->json = true;
        else
            arguments->values[index - SHARED_OPTIONS] = optarg ? optarg : "";
    }

    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
    if (arguments->operand_count < command->min_operands)
        return usage_error(command, "an argument is missing", "", error);
    if (command->max_operands >= 0 && arguments->operand_count > command->max_operands)
        return usage_error(command, "unexpected argument ",
                           arguments->operands[command->max_operands], error);
    return true;
}

const char *option_value(const Arguments *arguments, const char *name) {
    for (int i = 0; i < MAX_OPTIONS && arguments->command->options[i].name; i++)
        if (strcmp(arguments->command->options[i].name, name) == 0)
            return arguments->values[i];
    return nullptr;
}

void command_print_help(const Command *command) {
    printf("Usage: quarkiln %s [OPTION...] %s\n%s.\n\nOptions:\n", command->name, command->operands,
           command->summary);
    for (int i = 0; option_at(command, i); i++) {
        const Option *option = option_at(command, i);
        char spelling[64];
        snprintf(spelling, sizeof spelling, "--%s %s", option->name,
                 option->argument ? option->argument : "");
        printf("  %-26s %s\n", spelling, option->help);
    }
}
