#include "app/run/run.h"

static void execute(const Arguments *arguments, Error *error) {
    run_execute(arguments->operands[0], nullptr, arguments, error);
}

const Command resume_command = {
    .name = "resume",
    .operands = "DIR",
    .summary = "Continue a run from its output folder alone",
    .min_operands = 1,
    .max_operands = 1,
    .execute = execute,
};
