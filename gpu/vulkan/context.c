#include "gpu/vulkan/context.h"

#include "gpu/vulkan/adapter.h"

bool context_check(Context *context, VkResult result, const char *call) {
    const char *name = context->info.name;
    switch (result) {
    case VK_SUCCESS:
        return true;
    case VK_ERROR_DEVICE_LOST:
        return error_set(context->error, STATUS_FAULT,
                         "the device %s was lost, by a reset or a fault of the driver (in %s)",
                         name, call);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        return error_set(context->error, STATUS_FAULT,
                         "%s is out of memory; another program may be using it (in %s)", name,
                         call);
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return error_set(context->error, STATUS_FAULT, "the host is out of memory (in %s)", call);
    default:
        return error_set(context->error, STATUS_FAULT, "%s failed on %s with Vulkan error %d", call,
                         name, result);
    }
}

static void choose_queue_family(Context *context) {
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families), family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(context->adapter, &count, families);
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        family++;
    context->queue_family = family;

    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(context->adapter, &properties);
    context->tick_seconds =
        families[family].timestampValidBits ? 1e-9 * properties.limits.timestampPeriod : 0;
}

bool context_open(Context *context, GpuOptions options, Error *error) {
    int index = options.device;
    *context = (Context){.error = error, .instance = adapter_instance()};
    VkPhysicalDevice adapters[MAX_GPUS];
    if (index < 0 || index >= adapter_list(context->instance, adapters))
        return error_set(error, STATUS_FAULT, "there is no Vulkan device %d", index);
    context->adapter = adapters[index];
    context->info = adapter_describe(context->adapter);
    if (context->info.missing)
        return error_set(error, STATUS_FAULT, "%s lacks %s", context->info.name,
                         context->info.missing);
    if (!gpu_route(&context->info, options, &context->route, error))
        return false;

    choose_queue_family(context);
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan12Features features12;
    adapter_features(context->route.uses, &features, &features12);
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = context->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    const char *subset = "VK_KHR_portability_subset"; // must be enabled where it is offered
    VkDeviceCreateInfo create = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &features,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = adapter_offers(context->adapter, subset),
                                 .ppEnabledExtensionNames = &subset};
    if (!VK_CHECK(context, vkCreateDevice, context->adapter, &create, nullptr, &context->device))
        return false;
    vkGetDeviceQueue(context->device, context->queue_family, 0, &context->queue);
    return true;
}

void context_close(Context *context) {
    if (context->device)
        vkDestroyDevice(context->device, nullptr);
    if (context->instance)
        vkDestroyInstance(context->instance, nullptr);
}

// The first allowed type with the flags needed, and those preferred too if there is one.
static uint32_t memory_type(const Context *context, uint32_t allowed, Placement placement) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(context->adapter, &memory);
    VkMemoryPropertyFlags needed =
        placement == ON_DEVICE
            ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
            : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryPropertyFlags preferred = placement == ON_HOST ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0;
    uint32_t found = UINT32_MAX;
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
        VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
        if (!(allowed >> type & 1) || (flags & needed) != needed)
            continue;
        if ((flags & preferred) == preferred)
            return type;
        found = found < type ? found : type;
    }
    return found;
}

static VkResult bind_memory(Context *context, Buffer *buffer, Placement placement) {
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(context->device, buffer->handle, &requirements);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = &flags,
        .allocationSize = requirements.size,
        .memoryTypeIndex = memory_type(context, requirements.memoryTypeBits, placement)};
    VkResult result = vkAllocateMemory(context->device, &allocation, nullptr, &buffer->memory);
    if (result != VK_SUCCESS) {
        buffer->memory = VK_NULL_HANDLE;
        return result;
    }
    result = vkBindBufferMemory(context->device, buffer->handle, buffer->memory, 0);
    if (result == VK_SUCCESS && placement == ON_HOST)
        result = vkMapMemory(context->device, buffer->memory, 0, VK_WHOLE_SIZE, 0, &buffer->mapped);
    return result;
}

VkResult buffer_create(Context *context, Buffer *buffer, int64_t bytes, Placement placement) {
    *buffer = (Buffer){};
    VkBufferCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = bytes,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkResult result = vkCreateBuffer(context->device, &create, nullptr, &buffer->handle);
    if (result == VK_SUCCESS)
        result = bind_memory(context, buffer, placement);
    if (result != VK_SUCCESS) {
        buffer_destroy(context, buffer);
        return result;
    }
    VkBufferDeviceAddressInfo address = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer->handle};
    buffer->address = vkGetBufferDeviceAddress(context->device, &address);
    buffer->bytes = bytes;
    context->device_bytes += placement == ON_DEVICE ? bytes : 0;
    return VK_SUCCESS;
}

void buffer_destroy(Context *context, Buffer *buffer) {
    if (!buffer->handle)
        return;
    vkDestroyBuffer(context->device, buffer->handle, nullptr);
    vkFreeMemory(context->device, buffer->memory, nullptr);
    context->device_bytes -= buffer->mapped ? 0 : buffer->bytes;
    *buffer = (Buffer){};
}
