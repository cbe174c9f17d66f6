#version 460
// Brings every running pole's solution and direction up to date from the ring of Krylov vectors.
#define ARGS UpdateArgs
#include "kernel.glsl"

#include "state.glsl"

// The weights are real, so a thread can take any 16 bytes.
#if FULL
#define Chunk Complex
#define StoredChunk Stored
const Chunk NOTHING = COMPLEX_ZERO;
real part(Chunk chunk, int k) {
    return k == 0 ? chunk.x : chunk.y;
}
#else
#define Chunk vec4
#define StoredChunk vec4
const Chunk NOTHING = vec4(0);
real part(Chunk chunk, int k) {
    return chunk[k];
}
Chunk add(Chunk a, Chunk b) {
    precise Chunk sum = a + b;
    return sum;
}
Chunk mul_add(real factor, Chunk a, Chunk b) {
    precise Chunk sum = fma(Chunk(factor), a, b);
    return sum;
}
#endif
ARRAY(Chunks, StoredChunk, 16);
CONSTANT_ARRAY(Weights, StoredChunk, 16);
const int CHUNK_REALS = 4 - 2 * FULL;

#define CHUNK(vector) Chunks(vector + uint64_t(thread_index()) * 16).at[0]
#define LOAD(vector) from_stored(CHUNK(vector))

Chunk combination(Weights weights, Chunk ring[RING], Chunk direction) {
    Chunk sum = mul_add(from_stored(weights.at[RING / CHUNK_REALS]).x, direction, NOTHING);
    EACH_OF(n, RING / CHUNK_REALS) {
        Chunk w = from_stored(weights.at[n]);
        EACH_OF(k, CHUNK_REALS) sum = mul_add(part(w, k), ring[n * CHUNK_REALS + k], sum);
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
    EACH_OF(k, RING) ring[k] = k < used ? LOAD(args.ring[k]) : NOTHING;

    ROLLED for (uint pole = 0; pole < args.pole_count; pole++) {
        if (state.of.updates[pole] == 0)
            continue;
        Chunk p = first ? NOTHING : LOAD(args.directions[pole]);
        Chunk x = first && (args.summed == 0 || pole == 0) ? NOTHING : LOAD(args.solutions[pole]);
        x = add(combination(Weights(weights_address(args.weights, pole, 0)), ring, p), x);
        p = combination(Weights(weights_address(args.weights, pole, 1)), ring, p);
        CHUNK(args.solutions[pole]) = to_stored(x);
        CHUNK(args.directions[pole]) = to_stored(p);
    }
}
