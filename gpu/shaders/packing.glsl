// Links as short fixed point, for the force's solver, whose time is its memory traffic. For fp32
// kernels. A link's tag and reals lie in a row of words, stored as planes of four, two and one.
//
// A real is read as the 32 bits that end with it. Their low bits belong to what comes before, and
// packing allows for them, so unpacking needs no mask.
#include "unitary.glsl"

struct PackedFormat {
    int reals, bits;
    float range;
};

const PackedFormat PACKED_MATRIX = PackedFormat(18, 21, 2), COARSE_MATRIX = PackedFormat(18, 14, 2);
const PackedFormat PACKED_SU3 = PackedFormat(SU3_REALS, 22, 1);
const PackedFormat COARSE_SU3 = PackedFormat(SU3_REALS, 18, 1);
const PackedFormat PACKED_U3 = PackedFormat(U3_REALS, 17, 1);
const PackedFormat COARSE_U3 = PackedFormat(U3_REALS, 11, 1);
const int MOST_REALS = 18, MOST_WORDS = 12;

// Callers name one of these formats and every loop is unrolled, so all conditions are constants.
int bits_before(PackedFormat format, int n) {
    return (format.reals > U3_REALS ? 0 : TAG_BITS) + min(n, format.reals) * format.bits;
}

int packed_words(PackedFormat format) {
    return (bits_before(format, format.reals) + 31) / 32;
}

// The word in which a real ends, and the bits above it there.
ivec2 end_of(PackedFormat format, int n) {
    int top = bits_before(format, n + 1) - 1;
    return ivec2(top / 32, 31 - top % 32);
}

uint window(uint words[MOST_WORDS], PackedFormat format, int n) {
    ivec2 end = end_of(format, n);
    bool straddles = end.y + format.bits > 32;
    return words[end.x] << end.y | (straddles ? words[max(end.x - 1, 0)] >> (32 - end.y & 31) : 0);
}

// What the end of the range reads as. It leaves room to round up.
float full_scale(PackedFormat format) {
    return two_to(31) - two_to(32 - format.bits);
}

#define PLANE(type, bytes, word)                                                                   \
    type(link_address(field, position, 4 * count, bytes)).at[(word) * 4 / bytes * BLOCK]

Matrix load_packed(Address field, Position position, PackedFormat format) {
    int count = packed_words(format);
    uint words[MOST_WORDS];
    EACH_OF(k, MOST_WORDS / 4) {
        uvec4 quad = uvec4(0);
        if (4 * k + 4 <= count)
            quad = PLANE(Quads, 16, 4 * k);
        else if (4 * k + 2 <= count)
            quad.xy = PLANE(Pairs, 8, 4 * k);
        EACH_OF(i, 4) words[4 * k + i] = quad[i];
    }
    if (count % 2 == 1)
        words[count - 1] = PLANE(Words, 4, count - 1);
    LinkParts parts;
    parts.tag = words[0];
    EACH_OF(k, 9) {
        ivec2 units = ivec2(window(words, format, 2 * k), window(words, format, 2 * k + 1));
        precise vec2 entry = vec2(units) * (format.range / full_scale(format));
        parts.e[k] = entry;
    }
    return matrix_of(parts, format.reals);
}

void store_packed(Address field, Position position, PackedFormat format, Matrix m) {
    LinkParts parts = parts_of(m, format.reals);
    uint words[MOST_WORDS];
    EACH_OF(k, MOST_WORDS) words[k] = k == 0 ? parts.tag : 0;
    EACH_OF(n, MOST_REALS) if (n < format.reals) {
        float wanted = clamp(part_at(parts, n) / format.range, -1, 1) * full_scale(format);
        float units = (wanted - float(window(words, format, n))) * two_to(format.bits - 32);
        uint high = uint(int(roundEven(units))) << 32 - format.bits;
        ivec2 end = end_of(format, n);
        words[end.x] |= high >> end.y;
        if (end.y + format.bits > 32)
            words[max(end.x - 1, 0)] |= high << (32 - end.y & 31);
    }
    int count = packed_words(format);
    EACH_OF(k, MOST_WORDS / 4) {
        uvec4 quad = uvec4(words[4 * k], words[4 * k + 1], words[4 * k + 2], words[4 * k + 3]);
        if (4 * k + 4 <= count)
            PLANE(Quads, 16, 4 * k) = quad;
        else if (4 * k + 2 <= count)
            PLANE(Pairs, 8, 4 * k) = quad.xy;
    }
    if (count % 2 == 1)
        PLANE(Words, 4, count - 1) = words[count - 1];
}
