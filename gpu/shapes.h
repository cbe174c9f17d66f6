// Workgroup shapes, chosen by timing them on the device. They never change a result's bits.
#pragma once

#include "gpu/engine.h"

typedef struct {
    uint32_t width, rows;
} Shape;

// Launches the kernel once, without any lasting effect.
typedef void ShapeTrial(Gpu *gpu, Kernel kernel, void *context);

// The kernel with the faster of two shapes. The choice is remembered for this device, driver and
// lattice in $XDG_CACHE_HOME/quarkiln, if that can be written.
Kernel fastest_shape(Gpu *gpu, Kernel kernel, const Shape shapes[2], ShapeTrial *trial,
                     void *context);
