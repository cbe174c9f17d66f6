#version 460
// Changes the format of a field of links. Without a source it stores unit matrices.
#define ARGS MapArgs
#include "kernel.glsl"

#if FULL
#include "wide_packing.glsl"
#else
#include "packing.glsl"
#endif

OPTION(0) FROM = FORMAT_GAUGE;
OPTION(1) TO = FORMAT_MATRIX;

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Address from = args.from.along[ROW], to = args.to.along[ROW];
    Matrix m = from == 0              ? unit_matrix()
               : FROM == FORMAT_GAUGE ? load_gauge(from, site.position)
                                      : load_matrix(from, site.position);
    if (TO == FORMAT_MATRIX)
        store_matrix(to, site.position, m);
    else if (TO == FORMAT_SU3)
        store_su3(to, site.position, m);
#if FULL
    else if (TO == FORMAT_WIDE_MATRIX)
        store_wide(to, site.position, WIDE_MATRIX, m);
    else
        store_gauge(to, site.position, m);
#else
    else if (TO == FORMAT_PACKED_MATRIX)
        store_packed(to, site.position, PACKED_MATRIX, m);
    else if (TO == FORMAT_COARSE_MATRIX)
        store_packed(to, site.position, COARSE_MATRIX, m);
    else if (TO == FORMAT_PACKED_SU3)
        store_packed(to, site.position, PACKED_SU3, m);
    else
        store_packed(to, site.position, COARSE_SU3, m);
#endif
}
