#include "app/storage/gauge_format.h"

#include <stdlib.h>
#include <string.h>

bool gauge_fits(const GaugeReader *reader, const Lattice *lattice, bool tile, Error *error) {
    const Lattice *stored = &reader->header.lattice;
    bool equal = true, divides = true;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        equal &= lattice->extent[mu] == stored->extent[mu];
        divides &= lattice->extent[mu] % stored->extent[mu] == 0;
    }
    if (tile ? divides : equal)
        return true;
    return input_fail(&reader->input, error,
                      "its lattice has the size %s, but the run file's is %s%s",
                      lattice_name(stored).text, lattice_name(lattice).text,
                      tile      ? ": to be tiled, each extent must divide the run file's"
                      : divides ? " (`start: {tile: PATH}` repeats a smaller field)"
                                : "");
}

typedef struct {
    Backend *backend;
    const Lattice *stored;
    Matrix *slice; // of the back end's lattice; nullptr if it is the stored one's
} Loading;

static void repeat_in_space(const Loading *loading, const Matrix *links, int64_t sites) {
    const Lattice *stored = loading->stored;
    for (int64_t index = 0; index < sites; index += stored->extent[0]) {
        Site site = site_at(&loading->backend->lattice, index);
        for (int mu = 0; mu < TIME; mu++)
            site.x[mu] %= stored->extent[mu];
        memcpy(loading->slice + DIMENSIONS * index, links + DIMENSIONS * site_index(stored, site),
               stored->extent[0] * DIMENSIONS * sizeof *links);
    }
}

static bool load_slice(void *context, int64_t first, int64_t count, const Matrix *links,
                       Error *error) {
    const Loading *loading = context;
    Backend *backend = loading->backend;
    int times = backend->lattice.extent[TIME];
    int64_t sites = lattice_volume(&backend->lattice) / times;
    if (loading->slice) {
        repeat_in_space(loading, links, sites);
        links = loading->slice;
    }
    for (int64_t time = first / count; time < times; time += loading->stored->extent[TIME])
        backend->write_links(backend, time * sites, sites, links);
    return error_forward(error, &backend->error);
}

bool gauge_read_into(GaugeReader *reader, Backend *backend, bool tile, uint64_t *checksum,
                     Error *error) {
    const Lattice *lattice = &backend->lattice;
    if (!gauge_fits(reader, lattice, tile, error))
        return false;
    Loading loading = {.backend = backend, .stored = &reader->header.lattice};
    if (tile)
        loading.slice =
            allocate(lattice_volume(lattice) / lattice->extent[TIME], DIMENSIONS * sizeof(Matrix));
    bool loaded = gauge_read(reader, load_slice, &loading, checksum, error);
    free(loading.slice);
    return loaded;
}

bool gauge_load(const char *path, Backend *backend, bool tile, uint64_t *checksum, Error *error) {
    GaugeReader *reader = gauge_open(path, &backend->lattice, error);
    bool loaded = reader && gauge_read_into(reader, backend, tile, checksum, error);
    gauge_close(reader);
    return loaded;
}
