// The parts of a run file that concern the program and not the physics.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PATH_SIZE = 4096 };

typedef enum { START_COLD, START_HOT, START_FILE, START_TILE } StartKind;

typedef struct {
    StartKind kind;
    char path[PATH_SIZE]; // of a file, or of a smaller field to tile
} Start;

// Zeroed, these are the defaults. None of them changes a result's bits.
typedef struct {
    int64_t memory_limit, largest_allocation; // bytes
    bool shared_memory_sums;
    bool profile;
} DeviceSettings;
