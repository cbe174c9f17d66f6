// Device memory for fields, carved from equal slabs that stay within the device's limit on one
// allocation. Commands run in order, so memory may be given back while they still use it.
#pragma once

#include "gpu/vulkan/context.h"

typedef struct {
    uint64_t address;
    int64_t bytes;
} Extent;

typedef struct {
    Buffer buffer;
    Extent *taken; // by rising address
    int taken_count, capacity;
} Slab;

// Fill in the first three members.
typedef struct {
    Context *context;
    int64_t slab_bytes;
    int64_t limit; // on all of the context's device memory
    Slab *slabs;
    int slab_count;
} Heap;

// Uninitialised memory, or 0 if there is no room, which is no fault.
uint64_t heap_try_take(Heap *heap, int64_t bytes);
// The same, but a lack of room is a fault.
uint64_t heap_take(Heap *heap, int64_t bytes);
void heap_give_back(Heap *heap, uint64_t address); // 0 too
void heap_destroy(Heap *heap);
