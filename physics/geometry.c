#include "physics/geometry.h"

#include <stdio.h>

int64_t lattice_volume(const Lattice *lattice) {
    int64_t volume = 1;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        volume *= lattice->extent[mu];
    return volume;
}

LatticeName lattice_name(const Lattice *lattice) {
    LatticeName name;
    const int *n = lattice->extent;
    snprintf(name.text, sizeof name.text, "%dx%dx%dx%d", n[0], n[1], n[2], n[3]);
    return name;
}

int64_t site_index(const Lattice *lattice, Site site) {
    int64_t index = 0;
    for (int mu = DIMENSIONS - 1; mu >= 0; mu--)
        index = index * lattice->extent[mu] + site.x[mu];
    return index;
}

Site site_at(const Lattice *lattice, int64_t index) {
    Site site;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        site.x[mu] = (int)(index % lattice->extent[mu]);
        index /= lattice->extent[mu];
    }
    return site;
}

Site site_shift(const Lattice *lattice, Site site, int direction, int steps) {
    int extent = lattice->extent[direction];
    int x = (site.x[direction] + steps) % extent;
    site.x[direction] = x < 0 ? x + extent : x;
    return site;
}

Parity site_parity(Site site) {
    return (site.x[0] + site.x[1] + site.x[2] + site.x[3]) % 2 ? ODD : EVEN;
}
