// What `bench` times: single operations of a back end, and the multi-shift solve by which codes are
// compared, (shift_i - D^2) x_i = b with shift_i = 1e-4 + 2.5e-5 3^i for twelve i and a Gaussian b.
#pragma once

#include "config/run_file.h"

constexpr int BENCH_SOURCES = 4;
constexpr int BENCH_SHIFTS = 12;

typedef struct {
    Backend *backend;
    const RunFile *file;
    Error *error;
    SavedLinks *start;
    Momenta *momenta;
    QuarkField *sources[BENCH_SOURCES], *hopped;
    QuarkField *solutions[BENCH_SOURCES][BENCH_SHIFTS]; // made when first needed
    int iterations;                                     // of the last solve
} Bench;

typedef struct {
    const char *name;
    const char *description;
    void (*run)(Bench *, Precision, int count);
    Precision precision;
    int count;   // of sources, steps or vectors in one run; the time reported is for one
    bool quarks; // whether it needs them
    // Optional: how accurate the run just made was.
    const char *accuracy_name;
    double (*accuracy)(Bench *);
} Benchmark;

extern const Benchmark BENCHMARKS[];
extern const int BENCHMARK_COUNT;

Workload bench_workload(const RunFile *file);

// The back end already holds the field to work on.
Bench bench_open(Backend *backend, const RunFile *file, Error *error);
void bench_close(Bench *bench);
