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
    Spirv variants[2][2]; // [in fp64][with subgroup operations]
} Shader;
