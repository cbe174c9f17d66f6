// A run file as a validated description. Every failure is STATUS_BAD_INPUT, with a message that
// gives the file, the line, the key and the likely fix.
#pragma once

#include "config/settings.h"
#include "physics/measure.h"
#include "physics/plan.h"

#include <jansson.h>

// With the defaults filled in. It owns no memory, and has passed theory_check(), md_check() and
// measure_check().
typedef struct {
    Lattice lattice;
    Theory theory;
    MdSettings md;
    RunSettings run; // `output` is "" and `trajectories` 0 where they were left out
    MeasureSettings measure;
    DeviceSettings device;
} RunFile;

// Whether `run.output` and `run.trajectories` are needed.
typedef enum { RUN_OPTIONAL, RUN_REQUIRED, RUN_COMPLETE_IF_PRESENT } RunNeed;

// `overrides` are KEY.PATH=VALUE texts ended by nullptr; it may itself be nullptr.
bool run_file_load(const char *path, const char *const *overrides, RunNeed need, RunFile *file,
                   Error *error);

// The same from text, which may be YAML or JSON. `name` is for messages.
bool run_file_parse(const char *name, const char *text, size_t size, const char *const *overrides,
                    RunNeed need, RunFile *file, Error *error);

// The resolved settings under the run file's own keys, for json_decref(). What is left to the
// program is left out. As a run file, they give the same description again.
json_t *run_file_json(const RunFile *file);

// {"md": {...}} for a plan or for settings.
json_t *md_json(const MdSettings *md);

// Such a tree as YAML, for free().
char *settings_yaml(json_t *settings);
