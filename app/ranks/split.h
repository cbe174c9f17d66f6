// How a lattice is divided among ranks, and where a box's sites lie in the global order.
#pragma once

#include "physics/ranks.h"

int64_t grid_ranks(Grid grid);

// The grid for that many ranks: `wanted` unless it is zeroed, or else the one whose boxes have the
// least surface to exchange, splitting t before z, y and x where that is equal. If there is none,
// the failure is STATUS_BAD_INPUT and lists the counts that work.
bool grid_choose(const Lattice *lattice, int ranks, Grid wanted, Grid *grid, Error *error);

typedef struct {
    char text[512];
} SplitText;

// "4 ranks, as 1x1x2x2 boxes of 8x8x4x4"
SplitText grid_phrase(const Lattice *lattice, Grid grid);

// Consecutive sites, of the lattice or of a box.
typedef struct {
    int64_t first, count;
} Range;

// The part of a global range that lies in the box, in the box's own numbering.
Range box_range(const Lattice *lattice, const Box *box, Range global);

// These copy that part between an array for the global range and one for the part alone.
void box_extract(const Lattice *lattice, const Box *box, Range global, size_t site_bytes,
                 const void *whole, void *part);
void box_insert(const Lattice *lattice, const Box *box, Range global, size_t site_bytes,
                const void *part, void *whole);
