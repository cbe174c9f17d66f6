#include "app/analysis/text_file.h"

#include "app/text.h"

#include <unistd.h>

static bool fail(TextFile *text, Error *error) {
    write_failed(text->file.path, error);
    atomic_abandon(&text->file);
    return false;
}

bool text_file_open(TextFile *text, const char *path, Error *error) {
    if (!atomic_begin(&text->file, path, (Overwrite){.replace = true}, error))
        return false;
    text->stream = gzdopen(dup(text->file.descriptor), has_suffix(path, ".gz") ? "w1" : "wT");
    return text->stream || fail(text, error);
}

bool text_file_close(TextFile *text, Error *error) {
    int status = Z_OK;
    gzerror(text->stream, &status);
    if (gzclose(text->stream) != Z_OK || status != Z_OK)
        return fail(text, error);
    return atomic_commit(&text->file, error);
}
