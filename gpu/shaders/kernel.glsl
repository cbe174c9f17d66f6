// What every kernel starts with. It defines ARGS, its struct from interface.h, before this file.
// The build defines FULL (whether `real` is fp64) and SUBGROUPS (whether sums may use them).
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#if SUBGROUPS
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

#include "interface.h"

// A workgroup is WIDTH sites by ROWS jobs on each, usually the four directions.
layout(constant_id = 0) const uint WIDTH = 64;
layout(constant_id = 1) const uint ROWS = 1;
layout(local_size_x_id = 2, local_size_y_id = 3) in;
#define ROW int(gl_LocalInvocationID.y)
#define OPTION(n) layout(constant_id = 4 + n) const uint

layout(binding = 0, scalar) uniform Arguments {
    Globals globals;
    ARGS args;
};

#define UNROLLED [[unroll]]
#define ROLLED [[dont_unroll]]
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
ARRAY(Quads, uvec4, 16);

// Large dispatches continue along y, so the last groups may lie beyond the work.
uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}
uint thread_index() {
    return group_index() * WIDTH + gl_LocalInvocationID.x;
}

void count_event(int counter) {
    atomicAdd(Integers(globals.counters).at[counter], 1l);
}

#include "arithmetic.glsl"
#include "geometry.glsl"
#include "storage.glsl"

// Cuts a contribution to an accumulator's range. The same force is cut the same way on the way
// back, so this costs acceptance at worst.
real clamp_counted(real value, real limit) {
    if (is_within(value, limit))
        return value;
    bool finite = is_within(value, 1e38);
    count_event(finite ? COUNTER_CLAMPED : COUNTER_INVALID);
    return finite ? sign(value) * limit : 0;
}
