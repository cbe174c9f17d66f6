// A compiled kernel, embedded by the build.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const void *words; // of 32 bits, and aligned so
    size_t bytes;
} Spirv;

typedef struct {
    const char *name;
    Spirv variants[3][2][2]; // [fp32, or the Arithmetic][with subgroups][with 64-bit atomics]
} Shader;
