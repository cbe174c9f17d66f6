// Bounds on whole numbers.
#pragma once

static inline int smaller(int a, int b) {
    return a < b ? a : b;
}

static inline void raise_to(int *count, int least) {
    if (*count < least)
        *count = least;
}
