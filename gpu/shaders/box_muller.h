// Box-Muller in 64-bit fixed point, in the common subset of C and GLSL: every device gives the same
// bits. Tables supply the leading eight bits of each function and short series do the rest. "Qn"
// is a multiple of 2^-n.
//
// The including file defines table_entry() on the tables that interface.h describes.
#ifndef QUARKILN_BOX_MULLER
#define QUARKILN_BOX_MULLER

#include "interface.h"

#define GAUSSIAN_BITS 59

#define Q64_RECIPROCAL(n) (0xffffffffffffffffUL / (n))
#define Q58_LN2 0x02c5c85fdf473de7UL
#define Q64_ANGLE_STEP 0x01921fb54442d184UL // pi / 512

FUNCTION uint64_t table_entry(int row, uint64_t index, int column);

// Two unit Gaussians as Q59, in two's complement.
STRUCT(GaussianPair) {
    uint64_t cosine, sine;
};

// a b / 2^64
FUNCTION uint64_t high_product(uint64_t a, uint64_t b) {
    uint64_t a0 = a & 0xffffffffUL, a1 = a >> 32, b0 = b & 0xffffffffUL, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & 0xffffffffUL)) >> 32);
}

FUNCTION int leading_zeros(uint64_t a) {
    int zeros = 0;
    for (int width = 32; width > 0; width /= 2)
        if ((a << zeros) >> (64 - width) == 0UL)
            zeros += width;
    return zeros;
}

// -ln m, for m from 1/2 to 1. All Q64.
FUNCTION uint64_t negative_log(uint64_t m) {
    uint64_t index = m >> 55 & 0xffUL;
    uint64_t y = 0UL - (m + high_product(m, table_entry(TABLE_LOG, index, 0))); // 1 - m (1 + g)
    uint64_t series = Q64_RECIPROCAL(7UL);
    series = Q64_RECIPROCAL(6UL) + high_product(y, series);
    series = Q64_RECIPROCAL(5UL) + high_product(y, series);
    series = Q64_RECIPROCAL(4UL) + high_product(y, series);
    series = Q64_RECIPROCAL(3UL) + high_product(y, series);
    series = Q64_RECIPROCAL(2UL) + high_product(y, series);
    return table_entry(TABLE_LOG, index, 1) + y + high_product(y, high_product(y, series));
}

// sqrt(n) as Q62, for a Q64 from 1/4 to 1: Newton's steps on its reciprocal.
FUNCTION uint64_t square_root(uint64_t n) {
    uint64_t y = table_entry(TABLE_ROOT, n >> 56, 0);
    for (int step = 0; step < 3; step++)
        y = high_product(y, ((3UL << 60) - high_product(high_product(n, y), y)) << 2) << 1;
    return high_product(n, y);
}

// sqrt(-2 ln a) as Q60, for a Q64 other than 0.
FUNCTION uint64_t gaussian_radius(uint64_t a) {
    int halvings = leading_zeros(a);
    uint64_t square = negative_log(a << halvings);
    int exponent = 1; // the squared radius is `square`, as Q64, times 2^exponent
    if (halvings > 0) {
        square >>= 6;
        exponent = 7;
        for (int bit = 0; bit < 6; bit++)
            square += (halvings >> bit & 1) != 0 ? Q58_LN2 << bit : 0UL;
    }
    int shift = (leading_zeros(square) + 1) / 2 * 2 - 1; // odd, to leave an even exponent
    uint64_t root = square_root(shift < 0 ? square >> 1 : square << shift);
    int scale = (exponent - shift) / 2 - 2;
    return scale < 0 ? root >> -scale : root << scale;
}

// radius {cos, sin}(2 pi b), for a Q60 and a Q64.
FUNCTION GaussianPair on_circle(uint64_t radius, uint64_t b) {
    uint64_t angle = high_product(b << 10, Q64_ANGLE_STEP), square = high_product(angle, angle);
    uint64_t odd = Q64_RECIPROCAL(6UL) - high_product(square, Q64_RECIPROCAL(120UL));
    uint64_t even = Q64_RECIPROCAL(24UL) - high_product(square, Q64_RECIPROCAL(720UL));
    uint64_t sine = angle - high_product(angle, high_product(square, odd));
    uint64_t versine = high_product(square, Q64_RECIPROCAL(2UL) - high_product(square, even));

    uint64_t index = b >> 54 & 0xffUL;
    uint64_t c = high_product(radius, table_entry(TABLE_ANGLE, index, 0));
    uint64_t s = high_product(radius, table_entry(TABLE_ANGLE, index, 1));
    uint64_t x = c - high_product(c, versine) - high_product(s, sine);
    uint64_t y = s - high_product(s, versine) + high_product(c, sine);

    GaussianPair pair;
    pair.cosine = (b >> 62 & 1UL) != 0UL ? 0UL - y : x;
    pair.sine = (b >> 62 & 1UL) != 0UL ? x : y;
    if (b >> 63 != 0UL) {
        pair.cosine = 0UL - pair.cosine;
        pair.sine = 0UL - pair.sine;
    }
    return pair;
}

FUNCTION GaussianPair box_muller(uint64_t a, uint64_t b) {
    return on_circle(gaussian_radius(a), b);
}

#endif
