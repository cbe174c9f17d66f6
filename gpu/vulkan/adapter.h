// Finding Vulkan devices and telling what they can do.
#pragma once

#include "gpu/gpu.h"

#include <vulkan/vulkan.h>

// VK_NULL_HANDLE without a driver.
VkInstance adapter_instance(void);

// In the order of gpu_list().
int adapter_list(VkInstance instance, VkPhysicalDevice adapters[MAX_GPUS]);

// Whether it has that extension; for VK_NULL_HANDLE, whether the loader has.
bool adapter_offers(VkPhysicalDevice adapter, const char *extension);

GpuInfo adapter_describe(VkPhysicalDevice adapter);

// The features to enable on a usable device. `features` points to `features12`.
void adapter_features(Capabilities used, VkPhysicalDeviceFeatures2 *features,
                      VkPhysicalDeviceVulkan12Features *features12);
