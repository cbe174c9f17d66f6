#include "gpu/sums.h"

#include <math.h>
#include <string.h>

const Ranks *sound_ranks(Gpu *gpu) {
    if (gpu_failed(gpu))
        gpu->ranks->abort(gpu->ranks, &gpu->backend.error);
    return gpu->ranks;
}

static void add_over_ranks(Gpu *gpu, int64_t *values, int count) {
    if (gpu->ranks)
        sound_ranks(gpu)->add(gpu->ranks, values, count);
}

static void raise_over_ranks(Gpu *gpu, int64_t *values, int count) {
    if (gpu->ranks)
        sound_ranks(gpu)->raise(gpu->ranks, values, count);
}

bool on_any_rank(Gpu *gpu, bool fact) {
    int64_t value = fact;
    raise_over_ranks(gpu, &value, 1);
    return value;
}

void *read_bytes(Gpu *gpu, Address from, int64_t bytes) {
    copy_bytes(gpu, gpu->staging.address, from, bytes);
    stream_finish(&gpu->stream);
    return gpu_failed(gpu) ? nullptr : gpu->staging.mapped;
}

Address sums_begin(Gpu *gpu, int count) {
    copy_bytes(gpu, gpu->sums, 0, (int64_t)count * SUM_BYTES);
    return gpu->sums;
}

// Leaves every limb but the first from 0 to 2^32: one form for each value, with room to add ranks.
static void carry(int64_t limbs[SUM_LIMBS]) {
    for (int k = SUM_LIMBS - 1; k > 0; k--) {
        int64_t low = (uint32_t)limbs[k];
        limbs[k - 1] += (limbs[k] - low) / ((int64_t)1 << 32);
        limbs[k] = low;
    }
}

static double value_of(int64_t limbs[SUM_LIMBS]) {
    carry(limbs);
    int sign = limbs[0] < 0 ? -1 : 1; // so that the limbs do not cancel
    for (int k = 0; k < SUM_LIMBS; k++)
        limbs[k] *= sign;
    carry(limbs);
    double value = 0;
    for (int k = SUM_LIMBS - 1; k >= 0; k--)
        value += ldexp((double)limbs[k], SUM_TOP - 32 * k);
    return sign * value;
}

void sums_read(Gpu *gpu, int count, double *sums) {
    int64_t (*limbs)[SUM_LIMBS] = read_bytes(gpu, gpu->sums, (int64_t)count * SUM_BYTES);
    for (int i = 0; limbs && i < count; i++)
        carry(limbs[i]);
    add_over_ranks(gpu, (int64_t *)limbs, count * SUM_LIMBS);
    for (int i = 0; i < count; i++)
        sums[i] = limbs ? value_of(limbs[i]) : 0;
}

double maximum_read(Gpu *gpu) {
    double largest = 0;
    int64_t *bits = read_bytes(gpu, gpu->sums, sizeof largest);
    raise_over_ranks(gpu, bits, 1);
    if (bits)
        memcpy(&largest, bits, sizeof largest);
    return largest;
}

Counters counters_take(Gpu *gpu) {
    const int64_t bytes = COUNTER_COUNT * sizeof(int64_t);
    int64_t *counts = read_bytes(gpu, gpu->globals.counters, bytes);
    add_over_ranks(gpu, counts, COUNTER_COUNT);
    if (!counts)
        return (Counters){};
    copy_bytes(gpu, gpu->globals.counters, 0, bytes);
    return (Counters){.clamped_kicks = counts[COUNTER_CLAMPED],
                      .filtered_links = counts[COUNTER_FILTERED],
                      .invalid_values = counts[COUNTER_INVALID]};
}

int64_t share_sums_begin(Gpu *gpu, SharedSums sums) {
    if (!gpu->ranks || sums.count == 0)
        return 0;
    int64_t bytes = sums.words * (int64_t)sizeof(int64_t);
    for (int i = 0; i < sums.count; i++)
        copy_overlapping(gpu, gpu->staging.address + i * bytes, sums.places[i], bytes, i > 0);
    return stream_flush(&gpu->stream);
}

void share_sums_end(Gpu *gpu, SharedSums sums, int64_t ticket) {
    if (!gpu->ranks || sums.count == 0)
        return;
    stream_flush(&gpu->stream);
    stream_wait(&gpu->stream, ticket);
    add_over_ranks(gpu, gpu->staging.mapped, sums.count * sums.words);
    int64_t bytes = sums.words * (int64_t)sizeof(int64_t);
    for (int i = 0; i < sums.count; i++)
        copy_overlapping(gpu, sums.places[i], gpu->staging.address + i * bytes, bytes, true);
}

void share_maxima(Gpu *gpu, Address maxima, int count) {
    if (!gpu->ranks)
        return;
    int64_t bytes = count * (int64_t)sizeof(double);
    raise_over_ranks(gpu, read_bytes(gpu, maxima, bytes), count);
    copy_bytes(gpu, maxima, gpu->staging.address, bytes);
}
