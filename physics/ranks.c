#include "physics/ranks.h"

Lattice grid_boxes(Grid grid) {
    Lattice boxes;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        boxes.extent[mu] = grid.parts[mu] > 0 ? grid.parts[mu] : 1;
    return boxes;
}

Box grid_box(const Lattice *lattice, Grid grid, int rank) {
    Lattice boxes = grid_boxes(grid);
    Box box = {.origin = site_at(&boxes, rank)};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        box.shape.extent[mu] = lattice->extent[mu] / boxes.extent[mu];
        box.origin.x[mu] *= box.shape.extent[mu];
    }
    return box;
}

int grid_neighbour(Grid grid, int rank, int direction, int steps) {
    Lattice boxes = grid_boxes(grid);
    return (int)site_index(&boxes, site_shift(&boxes, site_at(&boxes, rank), direction, steps));
}
