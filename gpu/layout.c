#include "gpu/layout.h"

#include "physics/counts.h"

Lattice stored_lattice(const Lattice *whole, Grid grid) {
    Lattice stored = grid_box(whole, grid, 0).shape;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        stored.extent[mu] += grid.parts[mu] > 1 ? 2 * HALO_DEPTH : 0;
    return stored;
}

Globals layout_of(const Lattice *whole, Grid grid, int rank) {
    Lattice stored = stored_lattice(whole, grid);
    Box box = grid_box(whole, grid, rank);
    Globals layout = {};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        layout.extent[mu] = stored.extent[mu];
        layout.stride[mu] = (uint32_t)site_index(&stored, site_shift(&stored, (Site){}, mu, 1));
        layout.box[mu] = box.shape.extent[mu];
        layout.origin[mu] = box.origin.x[mu];
        layout.whole[mu] = whole->extent[mu];
    }
    layout.region = region_with_margin(&layout, 0);
    return layout;
}

// Along mu: `low` coordinates from `first` up, and `high` more that end before `end`.
static void set_range(Region *region, int mu, int first, int low, int high, int end) {
    region->span[mu] = low + high;
    region->cut[mu] = low;
    region->below[mu] = first;
    region->above[mu] = high > 0 ? end - high - low : first;
    region->slice_volume = (uint32_t)region->span[0] * region->span[1] * region->span[2];
    region->half_volume = region->slice_volume / 2 * region->span[TIME];
}

Region region_with_margin(const Globals *layout, int margin) {
    Region region = {};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        int layers = is_split_along(layout, mu) ? margin : 0;
        set_range(&region, mu, 0, layout->box[mu] + layers, layers, layout->extent[mu]);
    }
    return region;
}

// From each end of the box.
static int surface_layers(const Globals *layout, int depth, int mu) {
    int half = layout->box[mu] / 2;
    return !is_split_along(layout, mu) ? 0 : smaller(depth, half);
}

// Inside along the first `directions`, and the whole box along the others.
static Region partly_inside(const Globals *layout, int depth, int directions) {
    Region region = region_with_margin(layout, 0);
    for (int mu = 0; mu < directions; mu++) {
        int layers = surface_layers(layout, depth, mu);
        set_range(&region, mu, layers, layout->box[mu] - 2 * layers, 0, 0);
    }
    return region;
}

Region region_inside(const Globals *layout, int depth) {
    return partly_inside(layout, depth, DIMENSIONS);
}

Region region_at_surface(const Globals *layout, int depth, int mu) {
    Region region = partly_inside(layout, depth, mu);
    int layers = surface_layers(layout, depth, mu);
    set_range(&region, mu, 0, layers, layers, layout->box[mu]);
    return region;
}
