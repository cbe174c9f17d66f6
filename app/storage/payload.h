// Links as bytes, in the site order that all gauge formats share, and those formats' checksums.
#pragma once

#include "physics/colour.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { CHECKSUM_NONE, CHECKSUM_NERSC, CHECKSUM_MILC, CHECKSUM_SCIDAC } ChecksumKind;

typedef struct {
    bool single, two_rows, big_endian;
    ChecksumKind checksum;
} Encoding;

// NERSC's has no `b`. That of no sites is zero.
typedef struct {
    uint32_t a, b;
} Checksum;

size_t site_size(Encoding encoding);

// A missing third row is rebuilt.
void payload_decode(Encoding encoding, const char *bytes, int64_t sites, Matrix *links);
void payload_encode(Encoding encoding, const Matrix *links, int64_t sites, char *bytes);

// Of `sites` sites from the global index `first`. Parts may be joined in any order.
Checksum payload_checksum(Encoding encoding, const char *bytes, int64_t first, int64_t sites);
Checksum checksum_join(Encoding encoding, Checksum one, Checksum other);

// Normalises row 1, makes row 2 orthonormal to it, and rebuilds row 3. Returns the largest change
// of an entry's real or imaginary part, which is NaN if the link had no such projection.
double link_reunitarise(Matrix *link);
