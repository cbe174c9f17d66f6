#include "gpu/vulkan/adapter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static VkResult list_extensions(VkPhysicalDevice adapter, uint32_t *count,
                                VkExtensionProperties *list) {
    return adapter ? vkEnumerateDeviceExtensionProperties(adapter, nullptr, count, list)
                   : vkEnumerateInstanceExtensionProperties(nullptr, count, list);
}

bool adapter_offers(VkPhysicalDevice adapter, const char *extension) {
    uint32_t count = 0;
    list_extensions(adapter, &count, nullptr);
    VkExtensionProperties *list = allocate(count + 1, sizeof *list);
    list_extensions(adapter, &count, list);
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= strcmp(list[i].extensionName, extension) == 0;
    free(list);
    return found;
}

VkInstance adapter_instance(void) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "quarkiln",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo create = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &application};
    // The loader hides drivers such as MoltenVK unless it is asked for them.
    const char *portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    if (adapter_offers(VK_NULL_HANDLE, portability)) {
        create.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
        create.enabledExtensionCount = 1;
        create.ppEnabledExtensionNames = &portability;
    }
    VkInstance instance;
    return vkCreateInstance(&create, nullptr, &instance) == VK_SUCCESS ? instance : VK_NULL_HANDLE;
}

int adapter_list(VkInstance instance, VkPhysicalDevice adapters[MAX_GPUS]) {
    uint32_t count = MAX_GPUS;
    return instance && vkEnumeratePhysicalDevices(instance, &count, adapters) >= 0 ? (int)count : 0;
}

static const char *kind_name(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return "discrete";
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return "integrated";
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
        return "virtual";
    default:
        return "software";
    }
}

static int64_t largest_local_heap(VkPhysicalDevice adapter) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(adapter, &memory);
    VkDeviceSize largest = 0;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        if ((memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) &&
            memory.memoryHeaps[i].size > largest)
            largest = memory.memoryHeaps[i].size;
    return (int64_t)largest;
}

static const char *missing_feature(const VkPhysicalDeviceFeatures *core,
                                   const VkPhysicalDeviceVulkan12Features *later) {
    return !core->shaderInt64            ? "shaderInt64"
           : !later->bufferDeviceAddress ? "bufferDeviceAddress"
           : !later->scalarBlockLayout   ? "scalarBlockLayout"
                                         : nullptr;
}

GpuInfo adapter_describe(VkPhysicalDevice adapter) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
    VkPhysicalDeviceVulkan12Properties properties12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Properties properties11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &properties12};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &properties11};
    vkGetPhysicalDeviceProperties(adapter, &properties.properties);

    GpuInfo info = {.kind = kind_name(properties.properties.deviceType),
                    .memory_bytes = largest_local_heap(adapter)};
    info.hardware = strcmp(info.kind, "software") != 0;
    snprintf(info.name, sizeof info.name, "%s", properties.properties.deviceName);
    if (properties.properties.apiVersion < VK_API_VERSION_1_2) {
        info.missing = "Vulkan 1.2";
        return info;
    }

    VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &features12};
    vkGetPhysicalDeviceProperties2(adapter, &properties);
    vkGetPhysicalDeviceFeatures2(adapter, &features);
    snprintf(info.driver, sizeof info.driver, "%s %s", properties12.driverName,
             properties12.driverInfo);
    memcpy(info.uuid, properties11.deviceUUID, sizeof info.uuid);
    info.missing = missing_feature(&features.features, &features12);
    // Some drivers promise more than a 32-bit offset within a buffer can reach.
    info.largest_allocation = properties11.maxMemoryAllocationSize < UINT32_MAX
                                  ? (int64_t)properties11.maxMemoryAllocationSize
                                  : UINT32_MAX;
    info.subgroup_size = (int)properties11.subgroupSize;
    info.has.fp64 = features.features.shaderFloat64;
    info.has.int64_atomics = features12.shaderBufferInt64Atomics;
    info.has.subgroups =
        (properties11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) &&
        features12.shaderSubgroupExtendedTypes && info.subgroup_size >= 4;
    return info;
}

void adapter_features(Capabilities used, VkPhysicalDeviceFeatures2 *features,
                      VkPhysicalDeviceVulkan12Features *features12) {
    *features12 = (VkPhysicalDeviceVulkan12Features){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .shaderBufferInt64Atomics = used.int64_atomics,
        .bufferDeviceAddress = VK_TRUE,
        .scalarBlockLayout = VK_TRUE,
        .shaderSubgroupExtendedTypes = used.subgroups};
    *features = (VkPhysicalDeviceFeatures2){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
        .pNext = features12,
        .features = {.shaderFloat64 = used.fp64, .shaderInt64 = VK_TRUE}};
}

int gpu_list(GpuInfo devices[MAX_GPUS]) {
    VkInstance instance = adapter_instance();
    VkPhysicalDevice adapters[MAX_GPUS];
    int count = adapter_list(instance, adapters);
    for (int i = 0; i < count; i++)
        devices[i] = adapter_describe(adapters[i]);
    if (instance)
        vkDestroyInstance(instance, nullptr);
    return count;
}

static int rank_of(const GpuInfo *info) {
    return info->hardware + !strcmp(info->kind, "discrete");
}

int gpu_best(const GpuInfo *devices, int count) {
    int best = -1;
    for (int i = 0; i < count; i++) {
        if (devices[i].missing)
            continue;
        int lead = best < 0 ? 1 : rank_of(&devices[i]) - rank_of(&devices[best]);
        if (lead > 0 || (lead == 0 && devices[i].memory_bytes > devices[best].memory_bytes))
            best = i;
    }
    return best;
}
