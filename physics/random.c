#include "physics/random.h"

#include <string.h>

#include <Random123/philox.h>

void noise_words(Noise noise, int64_t site, int draw, uint32_t words[4]) {
    philox4x32_key_t key = {{(uint32_t)noise.key, (uint32_t)(noise.key >> 32)}};
    philox4x32_ctr_t counter = {{(uint32_t)site, (uint32_t)(site >> 32) | (uint32_t)draw << 16,
                                 noise.trajectory, (uint32_t)noise.purpose << 24 | noise.instance}};
    philox4x32_ctr_t result = philox4x32(counter, key);
    memcpy(words, result.v, sizeof result.v);
}

double noise_uniform(Noise noise) {
    uint32_t words[4];
    noise_words(noise, 0, 0, words);
    return (double)((words[0] | (uint64_t)words[1] << 32) >> 11) * 0x1p-53;
}
