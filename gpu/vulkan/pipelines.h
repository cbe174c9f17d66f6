// Kernels as the driver runs them, compiled on first use. All share one descriptor set: their
// arguments, at a dynamic offset, and one texture.
#pragma once

#include "gpu/vulkan/context.h"
#include "gpu/vulkan/shader.h"

constexpr int KERNEL_OPTIONS = 2;
constexpr int MAX_PIPELINES = 256;
constexpr int ARGUMENT_BYTES = 2048;

typedef struct {
    const Shader *shader;
    bool single;          // in fp32, not in the route's arithmetic
    uint32_t width, rows; // of a workgroup
    uint32_t options[KERNEL_OPTIONS];
} Kernel;

typedef struct {
    Kernel kernel;
    VkPipeline handle;
    int64_t launches; // those that were timed
    double seconds;
} Pipeline;

typedef struct {
    Context *context;
    bool split;     // whether kernels allow for halos
    bool fused_fma; // may be set until a double-float kernel is compiled
    VkBufferView texture;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    Pipeline compiled[MAX_PIPELINES];
    int count;
} Pipelines;

// Fill in the first two members beforehand. A texel is four 32-bit words.
void pipelines_create(Pipelines *pipelines, const Buffer *arguments, const Buffer *texels);
void pipelines_destroy(Pipelines *pipelines);

// nullptr after a fault.
Pipeline *pipelines_get(Pipelines *pipelines, const Kernel *kernel);
