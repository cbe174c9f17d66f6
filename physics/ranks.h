// A lattice split over several processes, the ranks, and what their back ends need of each other.
//
// Each rank holds one box of the lattice in a back end whose `lattice` is still the whole one.
// Transfers (write_links, read_links, read_momenta, write_quark, read_quark) concern the box alone,
// count its sites with x fastest, and involve no other rank. Every other operation is made by all
// ranks in the same order with the same arguments, and returns the same result on each.
#pragma once

#include "physics/error.h"
#include "physics/geometry.h"

// The number of boxes along each direction. A box's extents are even and at least 4. Zeroed, it is
// one box.
typedef struct {
    int parts[DIMENSIONS];
} Grid;

typedef struct {
    Lattice shape;
    Site origin; // of its first site in the whole lattice
} Box;

// The boxes, as the sites of a small lattice.
Lattice grid_boxes(Grid grid);
// Ranks count through the grid with x fastest.
Box grid_box(const Lattice *lattice, Grid grid, int rank);
// The rank `steps` boxes along `direction`, around the periodic boundary.
int grid_neighbour(Grid grid, int rank, int direction, int steps);

// One rank's side of a shift, in which every rank sends as many bytes as it receives.
typedef struct {
    int to, from; // ranks
    const void *sent;
    void *received;
    int64_t bytes;
} Shift;

constexpr int MAX_SHIFTS = 2 * DIMENSIONS;

typedef struct Ranks Ranks;
struct Ranks {
    int count, rank;
    Grid grid;

    // Each leaves the sum, or the largest, of all ranks' values in every rank's array.
    void (*add)(const Ranks *, int64_t *values, int count);
    void (*raise)(const Ranks *, int64_t *values, int count);
    // Makes up to MAX_SHIFTS shifts at once. Every rank lists them in the same order.
    void (*shift)(const Ranks *, const Shift *shifts, int count);
    // Reports a fault of this rank and ends all of them with its status. Does not return.
    void (*abort)(const Ranks *, const Error *);
};
