// A compiled kernel, embedded by the build.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint32_t *words;
    size_t bytes;
} Spirv;

typedef struct {
    const char *name;
    Spirv variants[3][2][2]; // [fp32, or the Arithmetic][with subgroups][with 64-bit atomics]
} Shader;
