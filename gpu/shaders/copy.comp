#version 460
// Copies or zeroes memory.
#define ARGS CopyArgs
#include "kernel.glsl"

void main() {
    uint64_t at = uint64_t(thread_index()) * 16;
    if (thread_index() < args.count)
        Quads(args.to + at).at[0] = args.from == 0 ? uvec4(0) : Quads(args.from + at).at[0];
}
