#include "gpu/vulkan/pipelines.h"

#include <string.h>

static const VkDescriptorType ARGUMENTS = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
static const VkDescriptorType TEXTURE = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;

static bool create_layouts(Pipelines *pipelines) {
    Context *context = pipelines->context;
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, ARGUMENTS, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr},
        {1, TEXTURE, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr}};
    VkDescriptorSetLayoutCreateInfo set = {.sType =
                                               VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = COUNT_OF(bindings),
                                           .pBindings = bindings};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &pipelines->set_layout};
    return VK_CHECK(context, vkCreateDescriptorSetLayout, context->device, &set, nullptr,
                    &pipelines->set_layout) &&
           VK_CHECK(context, vkCreatePipelineLayout, context->device, &layout, nullptr,
                    &pipelines->layout);
}

static bool create_set(Pipelines *pipelines) {
    Context *context = pipelines->context;
    VkDescriptorPoolSize sizes[] = {{ARGUMENTS, 1}, {TEXTURE, 1}};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = COUNT_OF(sizes),
                                       .pPoolSizes = sizes};
    if (!VK_CHECK(context, vkCreateDescriptorPool, context->device, &pool, nullptr,
                  &pipelines->pool))
        return false;
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = pipelines->pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &pipelines->set_layout};
    return VK_CHECK(context, vkAllocateDescriptorSets, context->device, &set, &pipelines->set);
}

void pipelines_create(Pipelines *pipelines, const Buffer *arguments, const Buffer *texels) {
    Context *context = pipelines->context;
    VkBufferViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                   .buffer = texels->handle,
                                   .format = VK_FORMAT_R32G32B32A32_UINT,
                                   .range = VK_WHOLE_SIZE};
    if (!create_layouts(pipelines) || !create_set(pipelines) ||
        !VK_CHECK(context, vkCreateBufferView, context->device, &view, nullptr,
                  &pipelines->texture))
        return;
    VkWriteDescriptorSet writes[] = {
        {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
         .dstSet = pipelines->set,
         .descriptorCount = 1,
         .descriptorType = ARGUMENTS,
         .pBufferInfo = &(VkDescriptorBufferInfo){arguments->handle, 0, ARGUMENT_BYTES}},
        {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
         .dstSet = pipelines->set,
         .dstBinding = 1,
         .descriptorCount = 1,
         .descriptorType = TEXTURE,
         .pTexelBufferView = &pipelines->texture}};
    vkUpdateDescriptorSets(context->device, COUNT_OF(writes), writes, 0, nullptr);
}

void pipelines_destroy(Pipelines *pipelines) {
    VkDevice device = pipelines->context->device;
    for (int i = 0; i < pipelines->count; i++)
        vkDestroyPipeline(device, pipelines->compiled[i].handle, nullptr);
    vkDestroyPipelineLayout(device, pipelines->layout, nullptr);
    vkDestroyDescriptorPool(device, pipelines->pool, nullptr);
    vkDestroyDescriptorSetLayout(device, pipelines->set_layout, nullptr);
    vkDestroyBufferView(device, pipelines->texture, nullptr);
}

static bool compile(Pipelines *pipelines, const Kernel *kernel, VkPipeline *handle) {
    Context *context = pipelines->context;
    const GpuRoute *route = &context->route;
    Spirv code = kernel->shader->variants[kernel->single ? 0 : route->arithmetic]
                                         [route->uses.subgroups][route->uses.int64_atomics];
    VkShaderModuleCreateInfo source = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = code.bytes,
                                       .pCode = code.words};
    VkShaderModule module;
    if (!VK_CHECK(context, vkCreateShaderModule, context->device, &source, nullptr, &module))
        return false;

    // In the order of kernel.glsl, which has the shape twice: as constants and as the local size.
    uint32_t constants[6 + KERNEL_OPTIONS] = {kernel->width,        kernel->rows,
                                              kernel->width,        kernel->rows,
                                              pipelines->fused_fma, pipelines->split};
    memcpy(&constants[6], kernel->options, sizeof kernel->options);
    VkSpecializationMapEntry entries[COUNT_OF(constants)];
    for (uint32_t i = 0; i < COUNT_OF(constants); i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    VkSpecializationInfo specialisation = {COUNT_OF(entries), entries, sizeof constants, constants};
    VkComputePipelineCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main",
                  .pSpecializationInfo = &specialisation},
        .layout = pipelines->layout};
    bool compiled = VK_CHECK(context, vkCreateComputePipelines, context->device, VK_NULL_HANDLE, 1,
                             &create, nullptr, handle);
    vkDestroyShaderModule(context->device, module, nullptr);
    return compiled;
}

static bool same_kernel(const Kernel *a, const Kernel *b) {
    return a->shader == b->shader && a->single == b->single && a->width == b->width &&
           a->rows == b->rows && memcmp(a->options, b->options, sizeof a->options) == 0;
}

Pipeline *pipelines_get(Pipelines *pipelines, const Kernel *kernel) {
    if (context_failed(pipelines->context))
        return nullptr;
    for (int i = 0; i < pipelines->count; i++)
        if (same_kernel(&pipelines->compiled[i].kernel, kernel))
            return &pipelines->compiled[i];
    if (pipelines->count == MAX_PIPELINES) {
        error_set(pipelines->context->error, STATUS_FAULT, "too many kinds of GPU kernel");
        return nullptr;
    }
    Pipeline *pipeline = &pipelines->compiled[pipelines->count];
    if (!compile(pipelines, kernel, &pipeline->handle))
        return nullptr;
    pipeline->kernel = *kernel;
    pipelines->count++;
    return pipeline;
}
