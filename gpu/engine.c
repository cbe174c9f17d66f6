#include "gpu/engine.h"

#include "gpu/gaussian_tables.h"
#include "gpu/halo.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

constexpr int COUNTER_BYTES = 128;

// A solve adds up to 2^32 for each site of one parity to a 64-bit limb.
static const int64_t MOST_SITES = (int64_t)3 << 30;

static_assert(sizeof(SolveState) <= 4096, "the weights follow a solve's state");
static_assert(sizeof(Globals) + sizeof(OuterArgs) <= ARGUMENT_BYTES, "the largest arguments");
static_assert(REAL_FP64 == ARITHMETIC_FP64 && REAL_DOUBLE_FLOAT == ARITHMETIC_DOUBLE_FLOAT,
              "an Arithmetic picks a kernel's variant");
static_assert(MAX_POLES <= POLE_LIMIT, "a solve has room for every pole");

static int64_t in_blocks(int64_t sites) {
    return (sites + BLOCK - 1) / BLOCK * BLOCK;
}

int64_t padded_volume(const Lattice *stored) {
    return 2 * in_blocks(lattice_volume(stored) / 2);
}

// A size that the formats divide with little left over.
int64_t slab_bytes(const Lattice *stored) {
    int64_t bytes = 288 * padded_volume(stored);
    while (bytes < 2 << 20)
        bytes *= 2;
    return bytes;
}

static int64_t scratch_bytes(const Lattice *lattice) {
    int longest = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        longest = lattice->extent[mu] > longest ? lattice->extent[mu] : longest;
    return COUNTER_BYTES + MAX_BATCH * SOLVE_STATE_BYTES + (int64_t)16 * longest * SUM_BYTES;
}

int64_t fixed_bytes(const Lattice *whole) {
    return scratch_bytes(whole) + (int64_t)sizeof(GaussianTables) +
           (int64_t)SUBMISSIONS * MAX_LAUNCHES * ARGUMENT_BYTES;
}

int link_bytes(int format, Precision precision) {
    int complex_bytes = precision == PRECISION_FULL ? 16 : 8;
    const int bytes[] = {[FORMAT_MATRIX] = 9 * complex_bytes,
                         [FORMAT_SU3] = 6 * complex_bytes,
                         [FORMAT_WIDE_MATRIX] = 112,
                         [FORMAT_WIDE_U3] = 64,
                         [FORMAT_PACKED_MATRIX] = 48,
                         [FORMAT_PACKED_SU3] = 28,
                         [FORMAT_PACKED_U3] = 24,
                         [FORMAT_COARSE_MATRIX] = 32,
                         [FORMAT_COARSE_SU3] = 24,
                         [FORMAT_COARSE_U3] = 16,
                         [FORMAT_GAUGE] = GAUGE_BYTES};
    return bytes[format];
}

int vector_bytes(Precision precision) {
    return precision == PRECISION_FULL ? 48 : 24;
}

static bool size_heap(Gpu *gpu, const Lattice *stored, GpuOptions options) {
    const GpuInfo *info = &gpu->context.info;
    int64_t largest = info->largest_allocation, limit = info->memory_bytes;
    if (options.largest_allocation > 0 && options.largest_allocation < largest)
        largest = options.largest_allocation;
    if (options.memory_limit > 0 && options.memory_limit < limit)
        limit = options.memory_limit;

    int64_t direction = gpu_allocation_needed(stored);
    if (direction > largest)
        return error_set(gpu->context.error, STATUS_BAD_INPUT,
                         "this lattice needs blocks of %" PRId64 " bytes of memory, and %s allows "
                         "%" PRId64,
                         direction, info->name, largest);
    gpu->heap = (Heap){.context = &gpu->context, .slab_bytes = slab_bytes(stored), .limit = limit};
    while (gpu->heap.slab_bytes > largest)
        gpu->heap.slab_bytes /= 2;
    return true;
}

static void lay_out(Gpu *gpu) {
    gpu->globals.counters = gpu->scratch.address;
    gpu->states = gpu->globals.counters + COUNTER_BYTES;
    gpu->sums = gpu->states + (Address)MAX_BATCH * SOLVE_STATE_BYTES;
}

static bool fma_is_fused(Gpu *gpu) {
    ProbeArgs args = {gpu->staging.address, 1 + 0x1p-20F};
    LAUNCH(gpu, KERNEL(probe_fma, PRECISION_FORCE, .width = 1), 1, args);
    stream_finish(&gpu->stream);
    return !gpu_failed(gpu) && *(const float *)gpu->staging.mapped == 0x1p-40F;
}

bool engine_open(Gpu *gpu, GpuOptions options) {
    const Lattice *whole = &gpu->backend.lattice;
    gpu->ranks = options.ranks && options.ranks->count > 1 ? options.ranks : nullptr;
    Grid grid = gpu->ranks ? gpu->ranks->grid : (Grid){};
    Lattice stored = stored_lattice(whole, grid);
    gpu->stored_sites = padded_volume(&stored);
    gpu->globals = layout_of(whole, grid, gpu->ranks ? gpu->ranks->rank : 0);
    gpu->stream.pipelines.split = gpu->ranks;
    if (lattice_volume(whole) > MOST_SITES)
        return error_set(&gpu->backend.error, STATUS_BAD_INPUT,
                         "the lattice has more than the %" PRId64 " sites that a sum has room for",
                         MOST_SITES);

    Context *context = &gpu->context;
    if (!context_open(context, options, &gpu->backend.error) || !size_heap(gpu, &stored, options) ||
        !VK_CHECK(context, buffer_create, context, &gpu->tables, sizeof(GaussianTables),
                  ON_DEVICE) ||
        !VK_CHECK(context, buffer_create, context, &gpu->scratch, scratch_bytes(whole),
                  ON_DEVICE) ||
        !VK_CHECK(context, buffer_create, context, &gpu->staging, STAGING_BYTES, ON_HOST) ||
        !VK_CHECK(context, buffer_create, context, &gpu->reports, MAX_BATCH * sizeof(SolveReport),
                  ON_HOST))
        return false;
    int64_t halos = halo_bytes(&gpu->globals);
    if (gpu->ranks && (!VK_CHECK(context, buffer_create, context, &gpu->outgoing, halos, ON_HOST) ||
                       !VK_CHECK(context, buffer_create, context, &gpu->incoming, halos, ON_HOST)))
        return false;
    snprintf(gpu->backend.name, sizeof gpu->backend.name, "%s", context->info.name);
    lay_out(gpu);
    stream_create(&gpu->stream, context, &gpu->tables, options.profile);
    gpu->stream.pipelines.fused_fma = context->route.uses.fma && fma_is_fused(gpu);

    gaussian_tables_build(gpu->staging.mapped);
    copy_bytes(gpu, gpu->tables.address, gpu->staging.address, gpu->tables.bytes);
    copy_bytes(gpu, gpu->globals.counters, 0, COUNTER_BYTES);
    stream_finish(&gpu->stream);
    return !gpu_failed(gpu);
}

void engine_close(Gpu *gpu) {
    stream_destroy(&gpu->stream);
    heap_destroy(&gpu->heap);
    Buffer *buffers[] = {&gpu->tables,  &gpu->scratch,  &gpu->staging,
                         &gpu->reports, &gpu->outgoing, &gpu->incoming};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        buffer_destroy(&gpu->context, buffers[i]);
    context_close(&gpu->context);
}

static int64_t direction_bytes(const Gpu *gpu, int bytes_per_link) {
    return gpu->stored_sites * bytes_per_link;
}

Address take_direction(Gpu *gpu, int bytes_per_link) {
    return heap_take(&gpu->heap, direction_bytes(gpu, bytes_per_link));
}

Field take_field(Gpu *gpu, int bytes_per_link) {
    Field field;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        field.along[mu] = take_direction(gpu, bytes_per_link);
    return field;
}

Field take_zeroed_field(Gpu *gpu, int bytes_per_link) {
    Field field = take_field(gpu, bytes_per_link);
    copy_field(gpu, field, NO_FIELD, bytes_per_link);
    return field;
}

int64_t quark_bytes(const Gpu *gpu, Precision precision) {
    return gpu->stored_sites / 2 * vector_bytes(precision);
}

int64_t used_quark_bytes(const Gpu *gpu, Precision precision) {
    int64_t sites = (int64_t)gpu->globals.stride[TIME] * gpu->globals.box[TIME];
    return in_blocks(sites / 2) * vector_bytes(precision);
}

Address take_quark(Gpu *gpu, Precision precision) {
    return heap_take(&gpu->heap, quark_bytes(gpu, precision));
}

void give_back(Gpu *gpu, Address *address) {
    heap_give_back(&gpu->heap, *address);
    *address = 0;
}

void give_back_field(Gpu *gpu, Field *field) {
    for (int mu = 0; mu < DIMENSIONS; mu++)
        give_back(gpu, &field->along[mu]);
}

void copy_overlapping(Gpu *gpu, Address to, Address from, int64_t bytes, bool overlaps) {
    CopyArgs args = {to, from, (uint32_t)((bytes + 15) / 16)};
    launch_threads(gpu, KERNEL(copy, PRECISION_FULL), args.count, overlaps, &args, sizeof args);
}

void copy_bytes(Gpu *gpu, Address to, Address from, int64_t bytes) {
    copy_overlapping(gpu, to, from, bytes, false);
}

void copy_field(Gpu *gpu, Field to, Field from, int bytes_per_link) {
    for (int mu = 0; mu < DIMENSIONS; mu++)
        copy_overlapping(gpu, to.along[mu], from.along[mu], direction_bytes(gpu, bytes_per_link),
                         mu > 0);
}

static void launch(Gpu *gpu, Kernel kernel, Region region, int64_t threads, bool overlaps,
                   const void *arguments, size_t bytes) {
    Globals globals = gpu->globals;
    globals.region = region;
    kernel.width = kernel.width ? kernel.width : 256;
    kernel.rows = kernel.rows ? kernel.rows : 1;
    stream_launch(&gpu->stream, &(Launch){.kernel = kernel,
                                          .groups = (threads + kernel.width - 1) / kernel.width,
                                          .overlaps = overlaps,
                                          .head = &globals,
                                          .head_bytes = sizeof globals,
                                          .body = arguments,
                                          .body_bytes = bytes});
}

void launch_threads(Gpu *gpu, Kernel kernel, int64_t threads, bool overlaps, const void *arguments,
                    size_t bytes) {
    launch(gpu, kernel, gpu->globals.region, threads, overlaps, arguments, bytes);
}

void launch_sites(Gpu *gpu, Kernel kernel, int margin, const void *arguments, size_t bytes) {
    Region region = region_with_margin(&gpu->globals, margin);
    kernel.width = kernel.width ? kernel.width : kernel.single ? 4 * BLOCK : 2 * BLOCK;
    kernel.rows = kernel.rows ? kernel.rows : DIMENSIONS;
    launch(gpu, kernel, region, 2 * in_blocks(region.half_volume), false, arguments, bytes);
}

void launch_region(Gpu *gpu, Kernel kernel, Region region, bool overlaps, const void *arguments,
                   size_t bytes) {
    if (region.half_volume > 0)
        launch(gpu, kernel, region, region.half_volume, overlaps, arguments, bytes);
}

NoiseArgs noise_arguments(Noise noise) {
    return (NoiseArgs){.key = {(uint32_t)noise.key, (uint32_t)(noise.key >> 32)},
                       .trajectory = noise.trajectory,
                       .label = (uint32_t)noise.purpose << 24 | noise.instance};
}
