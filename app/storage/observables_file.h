// observables.h5 itself, read and replaced whole. docs/files.md describes its layout.
#pragma once

#include "app/storage/observables.h"

// Fills `observables`, which starts zeroed and must be freed also after a failure.
bool observables_file_read(const char *path, Observables *observables, Error *error);
bool observables_file_write(const char *path, const Observables *observables, Error *error);
