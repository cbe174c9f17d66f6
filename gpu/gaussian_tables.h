// The texture behind gpu/shaders/box_muller.h.
#pragma once

#include "gpu/shaders/interface.h"

typedef struct {
    uint64_t entries[TABLE_ROWS][TABLE_LENGTH][2]; // [row][index][column]
} GaussianTables;

// Every entry is correctly rounded, and so the same on every host.
void gaussian_tables_build(GaussianTables *tables);
