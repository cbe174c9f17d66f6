#version 460
// Brings every running pole's solution and direction up to date from the ring of Krylov vectors.
#define ARGS UpdateArgs
#include "kernel.glsl"

#include "state.glsl"

// The weights are real, so a thread can take any 16 bytes.
#if FULL
#define Chunk dvec2
#else
#define Chunk vec4
#endif
ARRAY(Chunks, Chunk, 16);
CONSTANT_ARRAY(Weights, Chunk, 16);
const int CHUNK_REALS = 4 - 2 * FULL;

#define CHUNK(vector) Chunks(vector + uint64_t(thread_index()) * 16).at[0]

Chunk combination(Weights weights, Chunk ring[RING], Chunk direction) {
    Chunk sum = weights.at[RING / CHUNK_REALS].x * direction;
    EACH_OF(n, RING / CHUNK_REALS) {
        Chunk w = weights.at[n];
        EACH_OF(k, CHUNK_REALS) sum = fma(Chunk(w[k]), ring[n * CHUNK_REALS + k], sum);
    }
    return sum;
}

void main() {
    State state = State(args.state);
    uint used = state.of.used_ring;
    bool first = args.first_round != 0;
    if (thread_index() >= args.count || (used == 0 && !first))
        return;
    Chunk ring[RING];
    EACH_OF(k, RING) ring[k] = k < used ? CHUNK(args.ring[k]) : Chunk(0);

    ROLLED for (uint pole = 0; pole < args.pole_count; pole++) {
        if (state.of.updates[pole] == 0)
            continue;
        Chunk p = first ? Chunk(0) : CHUNK(args.directions[pole]);
        Chunk x = first && (args.summed == 0 || pole == 0) ? Chunk(0) : CHUNK(args.solutions[pole]);
        x += combination(Weights(weights_address(args.weights, pole, 0)), ring, p);
        p = combination(Weights(weights_address(args.weights, pole, 1)), ring, p);
        CHUNK(args.solutions[pole]) = x;
        CHUNK(args.directions[pole]) = p;
    }
}
