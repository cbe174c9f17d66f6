// Which sites a rank stores (see Globals), and the regions of them that kernels visit.
#pragma once

#include "gpu/shaders/interface.h"
#include "physics/ranks.h"

// A box with its halos.
Lattice stored_lattice(const Lattice *whole, Grid grid);

// With the box as its region. Leaves out the counters.
Globals layout_of(const Lattice *whole, Grid grid, int rank);

static inline bool is_split_along(const Globals *layout, int mu) {
    return layout->box[mu] < layout->whole[mu];
}

// The box, and that many layers of each halo with their corners.
Region region_with_margin(const Globals *layout, int margin);

// The sites of the box that are at least `depth` layers from each halo. There may be none.
Region region_inside(const Globals *layout, int depth);
// The others are these, for each split direction. Again there may be none.
Region region_at_surface(const Globals *layout, int depth, int mu);
