// Gauge files that other programs wrote: `files` in answers.yaml.
#include "app/storage/gauge.h"
#include "config/document.h"
#include "tests/support/backends.h"

#include <stdio.h>
#include <stdlib.h>

static void check_file(const char *folder, const Node *file) {
    Lattice lattice = {};
    int *extent = lattice.extent;
    for (const Node *item = node_child(file, "dims")->first; item; item = item->next)
        *extent++ = (int)strtol(item->text, nullptr, 10);
    Backend *backend = open_backend(ON_REFERENCE, lattice);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gauge/%s", folder, file->key);
    Error error = {};
    gauge_load(path, backend, false, nullptr, &error);
    assert_string_equal(error.message, "");

    const Node *answers = node_child(file, "reunitarised");
    Loops loops = backend->loops(backend, false);
    assert_near(mean_plaquette(loops), strtod(node_child(answers, "plaquette")->text, nullptr),
                1e-12);
    assert_near(loops.link_trace, strtod(node_child(answers, "link_trace")->text, nullptr), 1e-12);
}

static void each_loads_to_its_recorded_means(void **state) {
    const char *folder = getenv("QUARKILN_REFERENCE_DIR");
    if (!folder || !*folder) {
        print_message("QUARKILN_REFERENCE_DIR does not name a folder with answers.yaml.\n");
        skip();
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/answers.yaml", folder);
    Error error = {};
    Document *answers = document_read(path, &error);
    assert_string_equal(error.message, "");
    const Node *files = node_child(document_root(answers), "files");
    assert_true(node_count(files) >= 14);
    for (const Node *file = files->first; file; file = file->next) {
        check_file(folder, file);
        assert_int_equal(close_backends(state), 0);
    }
    document_free(answers);
}

int main(void) {
    const struct CMUnitTest tests[] = {on_reference(each_loads_to_its_recorded_means)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
