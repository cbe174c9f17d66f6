#include "app/run/run.h"

static void execute(const Arguments *arguments, Error *error) {
    RunFile file;
    if (run_file_load(arguments->operands[0], arguments->overrides, RUN_REQUIRED, &file, error))
        run_execute(file.run.output, &file, arguments, error);
}

const Command run_command = {
    .name = "run",
    .operands = "RUN.yaml",
    .summary = "Start a run, or continue it if its output folder has a checkpoint",
    .min_operands = 1,
    .max_operands = 1,
    .execute = execute,
};
