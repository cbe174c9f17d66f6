// HISQ's links for full solves, as fixed point that holds D to 1e-14 in 2/3 of the bytes. A link is
// the high 32 bits of each real, all their low bits in a row, and its tag at the very end, in
// planes of four words.
#include "unitary.glsl"

struct WideFormat {
    int reals, low_bits;
    float range;
};

const WideFormat WIDE_MATRIX = WideFormat(18, 17, 4);
const WideFormat WIDE_U3 = WideFormat(U3_REALS, 14, 2);
const int MOST_REALS = 18, MOST_WORDS = 28;

int wide_words(WideFormat format) {
    return format.reals + (format.reals * format.low_bits + 31) / 32;
}

// Every loop here is unrolled, and its conditions are then constants.
Matrix load_wide(Address field, Position position, WideFormat format) {
    Quads data = Quads(link_address(field, position, 4 * wide_words(format), 16));
    uint words[MOST_WORDS + 1];
    EACH_OF(k, MOST_WORDS / 4) {
        uvec4 quad = 4 * k < wide_words(format) ? data.at[k * BLOCK] : uvec4(0);
        EACH_OF(i, 4) words[4 * k + i] = quad[i];
    }
    words[MOST_WORDS] = 0;
    LinkParts parts;
    parts.tag = words[wide_words(format) - 1] >> 32 - TAG_BITS;
    EACH_OF(n, MOST_REALS) {
        int bit = n * format.low_bits, at = min(format.reals + bit / 32, MOST_WORDS - 1);
        uint low = uint(packUint2x32(uvec2(words[at], words[at + 1])) >> bit % 32);
        uvec2 halves =
            uvec2(words[n] << 20 | (low & (1u << format.low_bits) - 1) << 20 - format.low_bits,
                  int(words[n]) >> 12);
        real value = exact_mul(format.range / 2, from_grid(int64_t(packUint2x32(halves))));
        if (n % 2 == 0)
            parts.e[n / 2].x = value;
        else
            parts.e[n / 2].y = value;
    }
    return matrix_of(parts, format.reals);
}

void store_wide(Address field, Position position, WideFormat format, Matrix m) {
    LinkParts parts = parts_of(m, format.reals);
    uint words[MOST_WORDS + 1];
    EACH_OF(k, MOST_WORDS + 1) words[k] = 0;
    words[wide_words(format) - 1] = parts.tag << 32 - TAG_BITS;
    EACH_OF(n, MOST_REALS) if (n < format.reals) {
        real fraction = exact_mul(1 / format.range, part_at(parts, n));
        if (!is_within(fraction, 0.9998))
            count_event(COUNTER_INVALID);
        uint64_t units = to_integer(exact_mul(two_to(31 + format.low_bits), fraction));
        int bit = n * format.low_bits, at = format.reals + bit / 32;
        uvec2 low = unpackUint2x32((units & (1u << format.low_bits) - 1) << bit % 32);
        words[n] = uint(units >> format.low_bits);
        words[at] |= low.x;
        words[at + 1] |= low.y;
    }
    Quads data = Quads(link_address(field, position, 4 * wide_words(format), 16));
    EACH_OF(k, MOST_WORDS / 4) if (4 * k < wide_words(format)) {
        data.at[k * BLOCK] =
            uvec4(words[4 * k], words[4 * k + 1], words[4 * k + 2], words[4 * k + 3]);
    }
}
