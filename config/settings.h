// The parts of a run file that concern the program and not the physics.
#pragma once

#include "physics/ranks.h"

#include <stdint.h>

constexpr int PATH_SIZE = 4096;

typedef enum { START_COLD, START_HOT, START_FILE, START_TILE } StartKind;

typedef struct {
    StartKind kind;
    char path[PATH_SIZE]; // of a file, or of a smaller field to tile
} Start;

typedef enum { SAVE_HDF5, SAVE_ILDG, SAVE_NERSC, SAVE_MILC } SaveFormat;
typedef enum { SAVE_DOUBLE, SAVE_SINGLE } SavePrecision;

typedef struct {
    bool given; // otherwise the value is 0, until a run draws one
    uint64_t value;
} Seed;

// The section `run`. Counts of trajectories begin after number `start_trajectory`.
typedef struct {
    char output[PATH_SIZE];
    int trajectories, thermalisation, retune_until;
    Seed seed;
    int stream;
    Start start;
    int start_trajectory;
    int checkpoint_every;       // trajectories; 0 goes by `checkpoint_interval`
    double checkpoint_interval; // seconds
    int save_every;             // 0 saves none
    SaveFormat save_format;
    SavePrecision save_precision;
    double walltime; // seconds; 0 is no limit
} RunSettings;

typedef struct {
    bool fp64, int64_atomics, subgroups, fma;
} DeviceMask;

// Zeroed, these are the defaults.
typedef struct {
    int64_t memory_limit, largest_allocation; // bytes
    int arithmetic;                           // auto, fp64 or double-float
    DeviceMask mask;
    bool shared_memory_sums;
    bool profile;
    Grid grid;
} DeviceSettings;
