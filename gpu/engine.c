#include "gpu/engine.h"

#include "gpu/gaussian_tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { COUNTER_BYTES = 128, SUM_BYTES = 8 * SUM_LIMBS };

_Static_assert(sizeof(SolveState) <= 4096, "the weights follow a solve's state");
_Static_assert(sizeof(Globals) + sizeof(OuterArgs) <= ARGUMENT_BYTES, "the largest arguments");
_Static_assert(REAL_FP64 == ARITHMETIC_FP64 && REAL_DOUBLE_FLOAT == ARITHMETIC_DOUBLE_FLOAT,
               "an Arithmetic picks a kernel's variant");
_Static_assert((int)MAX_POLES <= POLE_LIMIT, "a solve has room for every pole");

int64_t padded_volume(const Lattice *lattice) {
    return (lattice_volume(lattice) / 2 + BLOCK - 1) / BLOCK * 2 * BLOCK;
}

// A size that the formats divide with little left over.
int64_t slab_bytes(const Lattice *lattice) {
    int64_t bytes = 288 * padded_volume(lattice);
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

int64_t fixed_bytes(const Lattice *lattice) {
    return scratch_bytes(lattice) + (int64_t)sizeof(GaussianTables) +
           (int64_t)SUBMISSIONS * MAX_LAUNCHES * ARGUMENT_BYTES;
}

int link_bytes(int format, Precision precision) {
    int complex_bytes = precision == PRECISION_FULL ? 16 : 8;
    const int bytes[] = {[FORMAT_MATRIX] = 9 * complex_bytes,
                         [FORMAT_SU3] = 6 * complex_bytes,
                         [FORMAT_WIDE_MATRIX] = 112,
                         [FORMAT_WIDE_U3] = 80,
                         [FORMAT_PACKED_MATRIX] = 48,
                         [FORMAT_PACKED_SU3] = 32,
                         [FORMAT_PACKED_U3] = 28,
                         [FORMAT_GAUGE] = GAUGE_BYTES};
    return bytes[format];
}

int vector_bytes(Precision precision) {
    return precision == PRECISION_FULL ? 48 : 24;
}

static bool size_heap(Gpu *gpu, GpuOptions options) {
    const GpuInfo *info = &gpu->context.info;
    const Lattice *lattice = &gpu->backend.lattice;
    int64_t largest = info->largest_allocation, limit = info->memory_bytes;
    if (options.largest_allocation > 0 && options.largest_allocation < largest)
        largest = options.largest_allocation;
    if (options.memory_limit > 0 && options.memory_limit < limit)
        limit = options.memory_limit;

    int64_t direction = gpu_allocation_needed(lattice);
    if (direction > largest)
        return error_set(gpu->context.error, STATUS_BAD_INPUT,
                         "this lattice needs blocks of %" PRId64 " bytes of memory, and %s allows "
                         "%" PRId64,
                         direction, info->name, largest);
    gpu->heap = (Heap){.context = &gpu->context, .slab_bytes = slab_bytes(lattice), .limit = limit};
    while (gpu->heap.slab_bytes > largest)
        gpu->heap.slab_bytes /= 2;
    return true;
}

static void lay_out(Gpu *gpu) {
    const Lattice *lattice = &gpu->backend.lattice;
    gpu->globals = (Globals){.half_volume = (uint32_t)(lattice_volume(lattice) / 2),
                             .padded_half_volume = (uint32_t)(padded_volume(lattice) / 2),
                             .counters = gpu->scratch.address};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        gpu->globals.extent[mu] = lattice->extent[mu];
        gpu->globals.stride[mu] =
            (uint32_t)site_index(lattice, site_shift(lattice, (Site){0}, mu, 1));
    }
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
    Context *context = &gpu->context;
    if (!context_open(context, options, &gpu->backend.error) || !size_heap(gpu, options) ||
        !VK_CHECK(context, buffer_create, context, &gpu->tables, sizeof(GaussianTables),
                  ON_DEVICE) ||
        !VK_CHECK(context, buffer_create, context, &gpu->scratch,
                  scratch_bytes(&gpu->backend.lattice), ON_DEVICE) ||
        !VK_CHECK(context, buffer_create, context, &gpu->staging, STAGING_BYTES, ON_HOST) ||
        !VK_CHECK(context, buffer_create, context, &gpu->reports, MAX_BATCH * sizeof(SolveReport),
                  ON_HOST))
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
    Buffer *buffers[] = {&gpu->tables, &gpu->scratch, &gpu->staging, &gpu->reports};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        buffer_destroy(&gpu->context, buffers[i]);
    context_close(&gpu->context);
}

static int64_t direction_bytes(const Gpu *gpu, int bytes_per_link) {
    return (int64_t)2 * gpu->globals.padded_half_volume * bytes_per_link;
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
    return (int64_t)gpu->globals.padded_half_volume * vector_bytes(precision);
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

static void copy(Gpu *gpu, Address to, Address from, int64_t bytes, bool overlaps) {
    CopyArgs args = {to, from, (uint32_t)((bytes + 15) / 16)};
    launch_threads(gpu, KERNEL(copy, PRECISION_FULL), args.count, overlaps, &args, sizeof args);
}

void copy_bytes(Gpu *gpu, Address to, Address from, int64_t bytes) {
    copy(gpu, to, from, bytes, false);
}

void copy_field(Gpu *gpu, Field to, Field from, int bytes_per_link) {
    for (int mu = 0; mu < DIMENSIONS; mu++)
        copy(gpu, to.along[mu], from.along[mu], direction_bytes(gpu, bytes_per_link), mu > 0);
}

void launch_threads(Gpu *gpu, Kernel kernel, int64_t threads, bool overlaps, const void *arguments,
                    size_t bytes) {
    kernel.width = kernel.width ? kernel.width : 256;
    kernel.rows = kernel.rows ? kernel.rows : 1;
    stream_launch(&gpu->stream, &(Launch){.kernel = kernel,
                                          .groups = (threads + kernel.width - 1) / kernel.width,
                                          .overlaps = overlaps,
                                          .head = &gpu->globals,
                                          .head_bytes = sizeof gpu->globals,
                                          .body = arguments,
                                          .body_bytes = bytes});
}

void launch_sites(Gpu *gpu, Kernel kernel, const void *arguments, size_t bytes) {
    kernel.width = kernel.width ? kernel.width : kernel.single ? 4 * BLOCK : 2 * BLOCK;
    kernel.rows = kernel.rows ? kernel.rows : DIMENSIONS;
    launch_threads(gpu, kernel, (int64_t)2 * gpu->globals.padded_half_volume, false, arguments,
                   bytes);
}

const void *read_bytes(Gpu *gpu, Address from, int64_t bytes) {
    copy_bytes(gpu, gpu->staging.address, from, bytes);
    stream_finish(&gpu->stream);
    return gpu_failed(gpu) ? NULL : gpu->staging.mapped;
}

Address sums_begin(Gpu *gpu, int count) {
    copy_bytes(gpu, gpu->sums, 0, (int64_t)count * SUM_BYTES);
    return gpu->sums;
}

void sums_read(Gpu *gpu, int count, double *sums) {
    const int64_t *limbs = read_bytes(gpu, gpu->sums, (int64_t)count * SUM_BYTES);
    for (int i = 0; i < count; i++) {
        sums[i] = 0;
        for (int k = SUM_LIMBS - 1; limbs && k >= 0; k--)
            sums[i] += ldexp((double)limbs[i * SUM_LIMBS + k], SUM_TOP - 32 * k);
    }
}

double maximum_read(Gpu *gpu) {
    const double *largest = read_bytes(gpu, gpu->sums, sizeof(double));
    return largest ? *largest : 0;
}

NoiseArgs noise_arguments(Noise noise) {
    return (NoiseArgs){.key = {(uint32_t)noise.key, (uint32_t)(noise.key >> 32)},
                       .trajectory = noise.trajectory,
                       .label = (uint32_t)noise.purpose << 24 | noise.instance};
}
