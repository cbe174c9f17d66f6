#include "gpu/vulkan/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

constexpr int ALIGNMENT = 128;

static uint64_t slab_take(Slab *slab, int64_t bytes) {
    uint64_t start = slab->buffer.address;
    int gap = 0;
    for (; gap < slab->taken_count && slab->taken[gap].address - start < (uint64_t)bytes; gap++)
        start = slab->taken[gap].address + slab->taken[gap].bytes;
    if (start + bytes > slab->buffer.address + slab->buffer.bytes)
        return 0;

    if (slab->taken_count == slab->capacity) {
        slab->capacity = 2 * slab->capacity + 32;
        slab->taken = enlarge(slab->taken, slab->taken_count * sizeof(Extent),
                              slab->capacity * sizeof(Extent));
    }
    memmove(&slab->taken[gap + 1], &slab->taken[gap], (slab->taken_count++ - gap) * sizeof(Extent));
    slab->taken[gap] = (Extent){start, bytes};
    return start;
}

uint64_t heap_try_take(Heap *heap, int64_t bytes) {
    if (context_failed(heap->context) || bytes > heap->slab_bytes)
        return 0;
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    for (int i = 0; i < heap->slab_count; i++) {
        uint64_t address = slab_take(&heap->slabs[i], bytes);
        if (address)
            return address;
    }
    Buffer buffer;
    if (heap->context->device_bytes + heap->slab_bytes > heap->limit ||
        buffer_create(heap->context, &buffer, heap->slab_bytes, ON_DEVICE) != VK_SUCCESS)
        return 0;
    heap->slabs = enlarge(heap->slabs, heap->slab_count * sizeof(Slab),
                          (heap->slab_count + 1) * sizeof(Slab));
    heap->slabs[heap->slab_count] = (Slab){.buffer = buffer};
    return slab_take(&heap->slabs[heap->slab_count++], bytes);
}

uint64_t heap_take(Heap *heap, int64_t bytes) {
    uint64_t address = heap_try_take(heap, bytes);
    if (!address)
        error_set(heap->context->error, STATUS_FAULT,
                  "%s is out of memory: it refused %" PRId64 " bytes with %" PRId64 " of %" PRId64
                  " in use; another program may be using it",
                  heap->context->info.name, bytes, heap->context->device_bytes, heap->limit);
    return address;
}

void heap_give_back(Heap *heap, uint64_t address) {
    for (int i = 0; i < heap->slab_count; i++) {
        Slab *slab = &heap->slabs[i];
        if (address - slab->buffer.address >= (uint64_t)slab->buffer.bytes)
            continue;
        for (int k = 0; k < slab->taken_count; k++)
            if (slab->taken[k].address == address)
                memmove(&slab->taken[k], &slab->taken[k + 1],
                        (--slab->taken_count - k) * sizeof(Extent));
    }
}

void heap_destroy(Heap *heap) {
    for (int i = 0; i < heap->slab_count; i++) {
        buffer_destroy(heap->context, &heap->slabs[i].buffer);
        free(heap->slabs[i].taken);
    }
    free(heap->slabs);
}
