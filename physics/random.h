// Counter-based random numbers: each is a function of the run's key and of what it is for, so
// there is no generator state to save, and no draw disturbs another.
#pragma once

#include <stdint.h>

typedef enum {
    PURPOSE_MOMENTA,
    PURPOSE_PSEUDOFERMION,
    PURPOSE_METROPOLIS,
    PURPOSE_HOT_START,
    PURPOSE_CONDENSATE,
    PURPOSE_WALL_SOURCE,
    PURPOSE_TUNING,
    PURPOSE_TEST,
} Purpose;

// Names one field of random numbers.
typedef struct {
    uint64_t key;
    uint32_t trajectory;
    Purpose purpose;
    uint32_t instance; // below 2^24: which pseudofermion, which noise vector
} Noise;

// Draw number `draw` (below 2^16) at the global site index `site` (below 2^48) is Philox4x32-10
// with the key {key, key >> 32} and the counter
//     {site, site >> 32 | draw << 16, trajectory, purpose << 24 | instance}.
// Its words make the integers a = w0 | w1 << 32 | 1 and b = w2 | w3 << 32, and the draw is the pair
// of unit Gaussians sqrt(-2 ln(a / 2^64)) * {cos, sin}(2 pi b / 2^64).
void noise_words(Noise noise, int64_t site, int draw, uint32_t words[4]);

// A uniform number in [0, 1), from draw 0 at site 0.
double noise_uniform(Noise noise);
