// What every kernel starts with. It defines ARGS, its struct from interface.h, before this file.
// The build defines REAL, and whether the kernel may use SUBGROUPS and INT64_ATOMICS.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#if INT64_ATOMICS
#extension GL_EXT_shader_atomic_int64 : require
#endif
#if SUBGROUPS
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

#include "interface.h"

#if REAL == REAL_FP32
#define FULL 0
#else
#define FULL 1
#endif

// A workgroup is WIDTH sites by ROWS jobs on each, usually the four directions.
layout(constant_id = 0) const uint WIDTH = 64;
layout(constant_id = 1) const uint ROWS = 1;
layout(local_size_x_id = 2, local_size_y_id = 3) in;
#define ROW int(gl_LocalInvocationID.y)
layout(constant_id = 4) const bool FUSED_FMA = false;
layout(constant_id = 5) const bool SPLIT = false; // whether the lattice is split over ranks
#define OPTION(n) layout(constant_id = 6 + n) const uint

layout(binding = 0, scalar) uniform Arguments {
    Globals globals;
    ARGS args;
};

#define UNROLLED [[unroll]]
#define ROLLED [[dont_unroll]]
#define EACH_OF(k, count) UNROLLED for (int k = 0; k < (count); k++)
#define EACH(i) EACH_OF(i, 3)
// For a long body, which in double-float is too long to repeat.
#if REAL == REAL_DOUBLE_FLOAT
#define UNROLLED_IF_NATIVE ROLLED
#else
#define UNROLLED_IF_NATIVE UNROLLED
#endif
#define ARRAY(name, type, bytes)                                                                   \
    layout(buffer_reference, scalar, buffer_reference_align = bytes) buffer name {                 \
        type at[];                                                                                 \
    }
// For memory that no thread of this dispatch writes.
#define CONSTANT_ARRAY(name, type, bytes)                                                          \
    layout(buffer_reference, scalar,                                                               \
           buffer_reference_align = bytes) restrict readonly buffer name {                         \
        type at[];                                                                                 \
    }

ARRAY(Integers, int64_t, 8);
ARRAY(Words, uint, 4);
ARRAY(Quads, uvec4, 16);

// Large dispatches continue along y, so the last groups may lie beyond the work.
uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}
uint thread_index() {
    return group_index() * WIDTH + gl_LocalInvocationID.x;
}

// These two leave the right sum once every thread has added its term.
void add_by_words(Address total, int64_t term) {
    uint low = uint(term), before = atomicAdd(Words(total).at[0], low);
    atomicAdd(Words(total).at[1], uint(term >> 32) + uint(before + low < before));
}

void add_atomically(Address total, int64_t term) {
#if INT64_ATOMICS
    atomicAdd(Integers(total).at[0], term);
#else
    add_by_words(total, term);
#endif
}

void count_event(int counter) {
    add_by_words(globals.counters + 8 * counter, 1l);
}

#include "arithmetic.glsl"
#include "geometry.glsl"
#include "storage.glsl"

// Cuts a contribution to an accumulator's range. The same force is cut the same way on the way
// back, so this costs acceptance at worst.
real clamp_counted(real value, float limit) {
    if (is_within(value, limit))
        return value;
    bool finite = is_within(value, 1e38);
    count_event(finite ? COUNTER_CLAMPED : COUNTER_INVALID);
    return as_real(finite ? sign(rough(value)) * limit : 0);
}
