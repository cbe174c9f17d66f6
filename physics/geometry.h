// Coordinates, neighbours and the global site index. Directions 0 to 3 are x, y, z, t.
#pragma once

#include <stdint.h>

constexpr int DIMENSIONS = 4;
constexpr int TIME = 3;

typedef enum { EVEN, ODD } Parity;

typedef struct {
    int extent[DIMENSIONS]; // each even and at least 4
} Lattice;

typedef struct {
    int x[DIMENSIONS];
} Site;

typedef struct {
    char text[48];
} LatticeName;

int64_t lattice_volume(const Lattice *lattice);
LatticeName lattice_name(const Lattice *lattice); // "32x32x32x8"

// The global index runs with x fastest, then y, z, t. Files and random numbers follow it.
int64_t site_index(const Lattice *lattice, Site site);
Site site_at(const Lattice *lattice, int64_t index);

// The site `steps` (of either sign) along `direction`, around the periodic boundary.
Site site_shift(const Lattice *lattice, Site site, int direction, int steps);

// Sites 2n and 2n + 1 have opposite parities, so index / 2 numbers the sites of either parity.
Parity site_parity(Site site);
