// An open Vulkan device and its buffers.
#pragma once

#include "gpu/gpu.h"

#include <vulkan/vulkan.h>

typedef struct {
    Error *error; // receives the first fault; after it the layers above stop working
    GpuInfo info;
    GpuRoute route;
    VkInstance instance;
    VkPhysicalDevice adapter;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
    double tick_seconds;  // of a timestamp; 0 if there are none
    int64_t device_bytes; // in its buffers now
} Context;

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    uint64_t address;
    void *mapped; // in host memory; otherwise nullptr
    int64_t bytes;
} Buffer;

typedef enum { ON_DEVICE, ON_HOST } Placement;

// Close it also after a failure.
bool context_open(Context *context, GpuOptions options, Error *error);
void context_close(Context *context);

static inline bool context_failed(const Context *context) {
    return context->error->status != STATUS_OK;
}

// Makes the call unless there has been a fault, and records its failure. Returns whether it worked.
#define VK_CHECK(context, function, ...)                                                           \
    (!context_failed(context) && context_check(context, function(__VA_ARGS__), #function))
bool context_check(Context *context, VkResult result, const char *call);

// Records nothing: the caller may be able to do with less memory.
VkResult buffer_create(Context *context, Buffer *buffer, int64_t bytes, Placement placement);
void buffer_destroy(Context *context, Buffer *buffer); // a zeroed one too
