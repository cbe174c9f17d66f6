#include "config/run_file.h"
#include "physics/error.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

// A checkpoint keeps its settings as YAML, so whatever loads must come back from that unchanged.
static void require_round_trip(const RunFile *file) {
    static RunFile again;
    json_t *settings = run_file_json(file);
    char *yaml = settings_yaml(settings);
    REQUIRE(
        run_file_parse("resolved", yaml, strlen(yaml), nullptr, RUN_OPTIONAL, &again, &(Error){}));
    json_t *settings_again = run_file_json(&again);
    REQUIRE(json_equal(settings, settings_again));
    REQUIRE(theory_hash(&file->theory, &file->lattice) ==
            theory_hash(&again.theory, &again.lattice));
    json_decref(settings);
    json_decref(settings_again);
    free(yaml);
}

// A first line that begins with "#" is also applied as an override.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static RunFile file;
    char *text = memcpy(allocate(size + 1, 1), data, size);
    char *override = text[0] == '#' ? strndup(text + 1, strcspn(text + 1, "\n")) : nullptr;
    Error error = {};
    if (run_file_parse("fuzz", text, size, (const char *[]){override, nullptr}, RUN_OPTIONAL, &file,
                       &error))
        require_round_trip(&file);
    else
        REQUIRE(error.status == STATUS_BAD_INPUT && error.message[0]);
    free(override);
    free(text);
    return 0;
}
