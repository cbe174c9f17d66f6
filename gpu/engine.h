// What the parts of the GPU back end share: its state, its memory and its ways to launch kernels.
#pragma once

#include "gpu/gpu.h"
#include "gpu/layout.h"
#include "gpu/routes.h"
#include "gpu/vulkan/heap.h"
#include "gpu/vulkan/stream.h"
#include "physics/clock.h"
#include "shaders.h"

struct SavedLinks {
    Field field;
};

struct Momenta {
    Field field;
};

struct QuarkField {
    Address address; // in full precision
    Parity parity;
};

// The links of a Dirac operator as the hopping kernel reads them, without phases.
typedef struct {
    Dirac dirac; // whose imaginary_mu does not matter
    Precision precision;
    Route route;
    Field one_hop, three_hop;
    bool built;
} QuarkLinks;

constexpr int STAGING_BYTES = 16 << 20;
constexpr int GAUGE_BYTES = 96;
constexpr int MOMENTUM_BYTES = 64;
constexpr int SUM_BYTES = 8 * SUM_LIMBS;

typedef struct {
    Backend backend; // first, so that a Backend * is a Gpu *
    Context context;
    Heap heap;
    Stream stream;
    const Ranks *ranks; // nullptr for a whole lattice
    Globals globals;
    int64_t stored_sites;      // in whole blocks
    Buffer tables;             // of the Gaussians
    Buffer scratch;            // see the addresses below
    Buffer staging;            // in host memory, for transfers
    Buffer reports;            // in host memory: a SolveReport for each place in a batch
    Buffer outgoing, incoming; // in host memory, for halos
    Address sums;              // room for 16 sums a slice of the longest extent
    Address states;            // SOLVE_STATE_BYTES for each place in a batch
    double created;            // in seconds
    Field links;
    int gauge_halo;                              // the depth to which theirs is filled
    QuarkLinks quark_links;                      // the last ones used, until the links change
    Kernel hop_kernels[FORMAT_COUNT][MAX_BATCH]; // by one-hop links and batch; zeroed until used
} Gpu;

// A SolveState, and then its weights.
constexpr int SOLVE_STATE_BYTES = 4096 + 2 * POLE_LIMIT * WEIGHT_ROW_BYTES;

static inline Gpu *gpu_of(Backend *backend) {
    return (Gpu *)backend;
}
static inline bool gpu_failed(const Gpu *gpu) {
    return context_failed(&gpu->context);
}

// Opens the device and sets up everything above but the links. Close it also after a failure.
bool engine_open(Gpu *gpu, GpuOptions options);
void engine_close(Gpu *gpu);

#define NO_FIELD ((Field){})

// --- Sizes ---

int64_t padded_volume(const Lattice *stored);
int64_t slab_bytes(const Lattice *stored);
int64_t fixed_bytes(const Lattice *whole); // of device memory outside the slabs
int link_bytes(int format, Precision precision);
int vector_bytes(Precision precision);

// --- Memory, uninitialised. Giving back zeroes the handle, and a zeroed one may be given back. ---

Address take_direction(Gpu *gpu, int bytes_per_link);
Field take_field(Gpu *gpu, int bytes_per_link);
Field take_zeroed_field(Gpu *gpu, int bytes_per_link);
int64_t quark_bytes(const Gpu *gpu, Precision precision);
// The part of a quark field that has sites of the box: what linear algebra needs to visit.
int64_t used_quark_bytes(const Gpu *gpu, Precision precision);
Address take_quark(Gpu *gpu, Precision precision);
void give_back(Gpu *gpu, Address *address);
void give_back_field(Gpu *gpu, Field *field);

// Zeroes if `from` is 0. The size is rounded up to 16 bytes.
void copy_bytes(Gpu *gpu, Address to, Address from, int64_t bytes);
// With `overlaps` as for a Launch.
void copy_overlapping(Gpu *gpu, Address to, Address from, int64_t bytes, bool overlaps);
void copy_field(Gpu *gpu, Field to, Field from, int bytes_per_link);

// --- Launches. A kernel's width and rows may be left out: the default is a thread a link. ---

// `threads` counts along the width, which is 256 by default here.
void launch_threads(Gpu *gpu, Kernel kernel, int64_t threads, bool overlaps, const void *arguments,
                    size_t bytes);
// Over the box and `margin` layers of its halos.
void launch_sites(Gpu *gpu, Kernel kernel, int margin, const void *arguments, size_t bytes);
// Over the sites of one parity in a region, which may be empty.
void launch_region(Gpu *gpu, Kernel kernel, Region region, bool overlaps, const void *arguments,
                   size_t bytes);

#define LAUNCH(gpu, kernel, threads, arguments)                                                    \
    launch_threads(gpu, kernel, threads, false, &(arguments), sizeof(arguments))
#define LAUNCH_SITES(gpu, kernel, arguments) LAUNCH_WITH_MARGIN(gpu, kernel, 0, arguments)
#define LAUNCH_WITH_MARGIN(gpu, kernel, margin, arguments)                                         \
    launch_sites(gpu, kernel, margin, &(arguments), sizeof(arguments))
// KERNEL(name, precision, .member = value, ...)
#define KERNEL(name, precision, ...)                                                               \
    ((Kernel){.shader = &shader_##name, .single = (precision) == PRECISION_FORCE, __VA_ARGS__})

NoiseArgs noise_arguments(Noise noise);
