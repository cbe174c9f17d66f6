#include "app/storage/payload.h"

#include "physics/geometry.h"

#include <byteswap.h>
#include <libdeflate.h>
#include <math.h>
#include <string.h>

static int reals_in_link(Encoding encoding) {
    return (encoding.two_rows ? 2 : COLOURS) * COLOURS * 2;
}

size_t site_size(Encoding encoding) {
    return DIMENSIONS * reals_in_link(encoding) *
           (encoding.single ? sizeof(float) : sizeof(double));
}

static void rebuild_third_row(Matrix *link) {
    const double complex *a = link->e[0], *b = link->e[1];
    link->e[2][0] = conj(a[1] * b[2] - a[2] * b[1]);
    link->e[2][1] = conj(a[2] * b[0] - a[0] * b[2]);
    link->e[2][2] = conj(a[0] * b[1] - a[1] * b[0]);
}

static inline double complex row_dot(const double complex *a, const double complex *b) {
    return conj(a[0]) * b[0] + conj(a[1]) * b[1] + conj(a[2]) * b[2];
}

static inline void normalise(double complex *row) {
    double scale = 1 / sqrt(creal(row_dot(row, row)));
    for (int i = 0; i < COLOURS; i++)
        row[i] *= scale;
}

double link_reunitarise(Matrix *link) {
    Matrix old = *link;
    normalise(link->e[0]);
    double complex overlap = row_dot(link->e[0], link->e[1]);
    for (int i = 0; i < COLOURS; i++)
        link->e[1][i] -= overlap * link->e[0][i];
    normalise(link->e[1]);
    rebuild_third_row(link);

    const double *before = (const double *)old.e, *after = (const double *)link->e;
    double largest = 0, sum = 0;
    for (int i = 0; i < 2 * COLOURS * COLOURS; i++) {
        double change = fabs(after[i] - before[i]);
        largest = change > largest ? change : largest;
        sum += change;
    }
    return isnan(sum) ? sum : largest;
}

static inline uint32_t word_at(const char *bytes, bool big_endian) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return big_endian ? bswap_32(word) : word;
}

typedef union {
    float real;
    uint32_t bits;
} Single;

typedef union {
    double real;
    uint64_t bits;
} Double;

void payload_decode(Encoding encoding, const char *bytes, int64_t sites, Matrix *links) {
    int count = reals_in_link(encoding);
    for (Matrix *link = links; link < links + DIMENSIONS * sites; link++) {
        double *reals = (double *)link->e;
        if (encoding.single)
            for (int i = 0; i < count; i++, bytes += sizeof(float))
                reals[i] = (Single){.bits = word_at(bytes, encoding.big_endian)}.real;
        else
            for (int i = 0; i < count; i++, bytes += sizeof(double)) {
                uint64_t bits;
                memcpy(&bits, bytes, sizeof bits);
                reals[i] = (Double){.bits = encoding.big_endian ? bswap_64(bits) : bits}.real;
            }
        if (encoding.two_rows)
            rebuild_third_row(link);
    }
}

void payload_encode(Encoding encoding, const Matrix *links, int64_t sites, char *bytes) {
    int count = reals_in_link(encoding);
    for (const Matrix *link = links; link < links + DIMENSIONS * sites; link++) {
        const double *reals = (const double *)link->e;
        if (encoding.single)
            for (int i = 0; i < count; i++, bytes += sizeof(float)) {
                uint32_t bits = (Single){.real = (float)reals[i]}.bits;
                bits = encoding.big_endian ? bswap_32(bits) : bits;
                memcpy(bytes, &bits, sizeof bits);
            }
        else
            for (int i = 0; i < count; i++, bytes += sizeof(double)) {
                uint64_t bits = (Double){.real = reals[i]}.bits;
                bits = encoding.big_endian ? bswap_64(bits) : bits;
                memcpy(bytes, &bits, sizeof bits);
            }
    }
}

static inline uint32_t rotate_left(uint32_t word, int bits) {
    return word << bits | word >> (-bits & 31);
}

// MILC's and SciDAC's: the XOR of each item rotated by its rank modulo 29, and modulo 31.
static inline void add_rotated(Checksum *sum, uint32_t item, int64_t rank) {
    sum->a ^= rotate_left(item, (int)(rank % 29));
    sum->b ^= rotate_left(item, (int)(rank % 31));
}

// Words whose ranks differ by 29 * 31 rotate alike, so they are folded together first.
static Checksum milc_checksum(const char *bytes, int64_t first, int64_t words, bool big_endian) {
    constexpr int PERIOD = 29 * 31;
    uint32_t folded[PERIOD] = {};
    for (int64_t start = 0; start < words; start += PERIOD)
        for (int64_t i = 0; i < PERIOD && start + i < words; i++)
            folded[i] ^= word_at(bytes + 4 * (start + i), big_endian);
    Checksum sum = {};
    for (int i = 0; i < PERIOD; i++)
        add_rotated(&sum, folded[i], first + i);
    return sum;
}

Checksum payload_checksum(Encoding encoding, const char *bytes, int64_t first, int64_t sites) {
    int64_t size = (int64_t)site_size(encoding), words = size / 4;
    Checksum sum = {};
    if (encoding.checksum == CHECKSUM_MILC)
        sum = milc_checksum(bytes, first * words, sites * words, encoding.big_endian);
    else if (encoding.checksum == CHECKSUM_NERSC)
        for (int64_t i = 0; i < sites * words; i++)
            sum.a += word_at(bytes + 4 * i, encoding.big_endian);
    else if (encoding.checksum == CHECKSUM_SCIDAC)
        for (int64_t i = 0; i < sites; i++)
            add_rotated(&sum, libdeflate_crc32(0, bytes + i * size, size), first + i);
    return sum;
}

Checksum checksum_join(Encoding encoding, Checksum one, Checksum other) {
    if (encoding.checksum == CHECKSUM_NERSC)
        return (Checksum){one.a + other.a, 0};
    return (Checksum){one.a ^ other.a, one.b ^ other.b};
}
