// A text file that is written piece by piece, and replaces any earlier one only once it is whole.
#pragma once

#include "app/storage/atomic.h"

#include <zlib.h>

typedef struct {
    AtomicFile file;
    gzFile stream; // for gzprintf() and gzputs(); it compresses if the name ends in ".gz"
} TextFile;

bool text_file_open(TextFile *text, const char *path, Error *error);
// Reports any write that failed since.
bool text_file_close(TextFile *text, Error *error);
