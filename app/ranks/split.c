#include "app/ranks/split.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

constexpr int SHORTEST_EXTENT = 4;
constexpr int LISTED_COUNTS = 24;

int64_t grid_ranks(Grid grid) {
    Lattice boxes = grid_boxes(grid);
    return lattice_volume(&boxes);
}

// --- The choice. ---

static bool divides(int extent, int parts) {
    return extent / 2 % parts == 0 && extent / parts >= SHORTEST_EXTENT;
}

static int64_t surface(const Lattice *lattice, Grid grid) {
    Lattice shape = grid_box(lattice, grid, 0).shape;
    int64_t sites = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        sites += grid.parts[mu] > 1 ? lattice_volume(&shape) / shape.extent[mu] : 0;
    return sites;
}

// Shares `ranks` among the directions up to `mu`. Of equal grids, `best` keeps the first.
static void search(const Lattice *lattice, Grid grid, int mu, int ranks, Grid *best) {
    if (mu < 0) {
        if (ranks == 1 && (!best->parts[0] || surface(lattice, grid) < surface(lattice, *best)))
            *best = grid;
        return;
    }
    int extent = lattice->extent[mu];
    for (int parts = ranks < extent ? ranks : extent; parts > 0; parts--)
        if (ranks % parts == 0 && divides(extent, parts)) {
            grid.parts[mu] = parts;
            search(lattice, grid, mu - 1, ranks / parts, best);
        }
}

// Zeroed if there is none.
static Grid best_grid(const Lattice *lattice, int ranks) {
    Grid best = {};
    search(lattice, best, TIME, ranks, &best);
    return best;
}

static int64_t most_ranks(const Lattice *lattice) {
    Grid finest;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        finest.parts[mu] = lattice->extent[mu] / SHORTEST_EXTENT;
        while (finest.parts[mu] > 1 && !divides(lattice->extent[mu], finest.parts[mu]))
            finest.parts[mu]--;
    }
    return grid_ranks(finest);
}

// A large lattice has hundreds of them, so those far from `ranks` are left out.
static SplitText working_counts(const Lattice *lattice, int ranks) {
    int64_t most = most_ranks(lattice), last = 4 * (int64_t)ranks + 64;
    int first = ranks;
    for (int below = 0; first > 1 && below < LISTED_COUNTS / 2;)
        below += best_grid(lattice, --first).parts[0] > 0;

    SplitText list;
    int used = sprintf(list.text, "%s", first > 1 ? "..., " : ""), count = first;
    for (int listed = 0; count <= most && count <= last && listed < LISTED_COUNTS; count++)
        if (best_grid(lattice, count).parts[0])
            used += sprintf(list.text + used, "%s%d", listed++ ? ", " : "", count);
    if (count <= most)
        sprintf(list.text + used, ", ..., %" PRId64, most);
    return list;
}

static LatticeName grid_name(Grid grid) {
    Lattice boxes = grid_boxes(grid);
    return lattice_name(&boxes);
}

bool grid_choose(const Lattice *lattice, int ranks, Grid wanted, Grid *grid, Error *error) {
    static const char rule[] = "each box's extents must be even and at least 4";
    *grid = best_grid(lattice, ranks);
    if (!grid->parts[0])
        return error_set(error, STATUS_BAD_INPUT,
                         "the lattice %s cannot be split over %d ranks, since %s. These numbers of "
                         "ranks work: %s",
                         lattice_name(lattice).text, ranks, rule,
                         working_counts(lattice, ranks).text);
    if (!wanted.parts[0])
        return true;
    if (grid_ranks(wanted) != ranks)
        return error_set(error, STATUS_BAD_INPUT,
                         "device.grid: %s is for %" PRId64 " ranks, but there are %d; left out, it "
                         "would be %s",
                         grid_name(wanted).text, grid_ranks(wanted), ranks, grid_name(*grid).text);
    for (int mu = 0; mu < DIMENSIONS; mu++)
        if (!divides(lattice->extent[mu], wanted.parts[mu]))
            return error_set(error, STATUS_BAD_INPUT,
                             "device.grid: the %d sites along %c cannot be split %d ways, since "
                             "%s; left out, it would be %s",
                             lattice->extent[mu], "xyzt"[mu], wanted.parts[mu], rule,
                             grid_name(*grid).text);
    *grid = wanted;
    return true;
}

SplitText grid_phrase(const Lattice *lattice, Grid grid) {
    Box box = grid_box(lattice, grid, 0);
    SplitText phrase;
    snprintf(phrase.text, sizeof phrase.text, "%" PRId64 " ranks, as %s boxes of %s",
             grid_ranks(grid), grid_name(grid).text, lattice_name(&box.shape).text);
    return phrase;
}

// --- Ranges. ---

// How many of the box's sites have a global index below this one.
static int64_t sites_before(const Lattice *lattice, const Box *box, int64_t index) {
    int64_t layer = lattice_volume(&box->shape), before = 0;
    if (index == lattice_volume(lattice))
        return layer;
    Site site = site_at(lattice, index);
    for (int mu = TIME; mu >= 0; mu--) {
        int x = site.x[mu] - box->origin.x[mu], extent = box->shape.extent[mu];
        if (x < 0 || x >= extent)
            return x < 0 ? before : before + layer;
        layer /= extent;
        before += x * layer;
    }
    return before;
}

Range box_range(const Lattice *lattice, const Box *box, Range global) {
    int64_t first = sites_before(lattice, box, global.first);
    return (Range){first, sites_before(lattice, box, global.first + global.count) - first};
}

static void copy_rows(const Lattice *lattice, const Box *box, Range global, size_t site_bytes,
                      const char *from, char *to, bool from_whole) {
    Range local = box_range(lattice, box, global);
    for (int64_t done = 0, row; done < local.count; done += row) {
        Site site = site_at(&box->shape, local.first + done);
        row = box->shape.extent[0] - site.x[0];
        row = row < local.count - done ? row : local.count - done;
        for (int mu = 0; mu < DIMENSIONS; mu++)
            site.x[mu] += box->origin.x[mu];
        int64_t in_whole = site_index(lattice, site) - global.first;
        memcpy(to + (from_whole ? done : in_whole) * site_bytes,
               from + (from_whole ? in_whole : done) * site_bytes, row * site_bytes);
    }
}

void box_extract(const Lattice *lattice, const Box *box, Range global, size_t site_bytes,
                 const void *whole, void *part) {
    copy_rows(lattice, box, global, site_bytes, whole, part, true);
}

void box_insert(const Lattice *lattice, const Box *box, Range global, size_t site_bytes,
                const void *part, void *whole) {
    copy_rows(lattice, box, global, site_bytes, part, whole, false);
}
