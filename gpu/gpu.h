// The back-end interface on Vulkan.
#pragma once

#include "physics/backend.h"

#include <stdio.h>

constexpr int MAX_GPUS = 32;

// What the kernels use if it is there, and can do without.
typedef struct {
    bool fp64;
    bool int64_atomics;
    bool subgroups; // their arithmetic on 64-bit integers
    bool fma;       // that rounds once; a device is probed for it, so no GpuInfo has it
} Capabilities;

// The arithmetic of PRECISION_FULL.
typedef enum { ARITHMETIC_AUTO, ARITHMETIC_FP64, ARITHMETIC_DOUBLE_FLOAT } Arithmetic;

extern const char *const ARITHMETIC_NAMES[3];

typedef struct {
    char name[256];
    char driver[512];
    uint8_t uuid[16];    // the same in every process of a host
    const char *kind;    // "discrete", "integrated", "virtual" or "software"
    const char *missing; // a capability that it lacks and the kernels need; nullptr if it is usable
    int64_t memory_bytes;
    int64_t largest_allocation;
    int subgroup_size;
    Capabilities has;
    bool hardware; // not a software rasteriser
} GpuInfo;

// Lists the Vulkan devices and returns their number, which is 0 without a driver.
int gpu_list(GpuInfo devices[MAX_GPUS]);

// The index of the best usable device of that list, or -1.
int gpu_best(const GpuInfo *devices, int count);

// Zeroed, these are the defaults. Only those that change the arithmetic change a result's bits.
typedef struct {
    int device;                 // index into gpu_list()
    int64_t memory_limit;       // bytes; below the device's own, solves are batched less
    int64_t largest_allocation; // bytes; below the device's own, memory is split further
    Arithmetic arithmetic;
    Capabilities masked; // the device is opened as if it lacked these
    bool profile;        // time every kernel
    const Ranks *ranks;  // of a split lattice, for as long as the back end lives; or nullptr
} GpuOptions;

typedef struct {
    Arithmetic arithmetic; // never ARITHMETIC_AUTO
    const char *reason;    // for it
    Capabilities uses;
} GpuRoute;

// How a device is used: a function of its identity and the options, never of a stopwatch. Fails if
// the options ask for what is not there.
bool gpu_route(const GpuInfo *info, GpuOptions options, GpuRoute *route, Error *error);

typedef struct {
    double sin, log, exp; // the largest absolute errors
} FunctionErrors;

typedef struct {
    double fp32_flops, fp64_flops, double_float_flops; // 0 for what it lacks
    double bytes_per_second;                           // read and written by a copy
    bool fused_fma;
    FunctionErrors built_in, own; // the kernels' own: tables for sin and log, a series for exp
    // Seconds a link: to draw a momentum, and to add a matrix to a derivative.
    double table_gaussians, built_in_gaussians, atomic_adds, plain_adds;
} GpuSurvey;

// Measures the device that `options` names and `info` describes, in a second or so.
bool gpu_survey(const GpuInfo *info, GpuOptions options, GpuSurvey *survey, Error *error);

// A card lowers its clock when it is idle for a second or two, as while kernels compile. Timings
// hold again after this many seconds of work.
double gpu_seconds_to_wake(double idle_seconds);

// nullptr on failure.
Backend *gpu_backend_create(const Lattice *lattice, GpuOptions options, Error *error);

// The device memory in which that work runs. More is used, if it is free, to batch solves.
int64_t gpu_bytes_needed(const Workload *workload);

// The largest single piece of that memory, for a lattice on one device.
int64_t gpu_allocation_needed(const Lattice *lattice);

// The arithmetic and the formats that the work would use, and why, as indented lines of text.
void gpu_describe_routes(const Workload *workload, const GpuRoute *route, FILE *out);

// The device memory that a back end from gpu_backend_create() has taken so far.
int64_t gpu_bytes_used(const Backend *backend);
