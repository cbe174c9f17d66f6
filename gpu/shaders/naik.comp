#version 460
// The products of three straight `links`, into `other`. Backward, `other` holds the derivative by
// them, and that by the links is added to `derivative`.
#define ARGS SmearArgs
#include "kernel.glsl"

#if FULL
#include "wide_packing.glsl"
#else
#include "packing.glsl"
#endif

OPTION(0) BACKWARD = 0;
OPTION(1) PRODUCT_FORMAT = FORMAT_PACKED_U3;

Matrix link(Site site, int steps) {
    return load_matrix(args.links.along[ROW], neighbour(site, ROW, steps));
}

Matrix by_product(Site site, int steps) {
    return load_matrix(args.other.along[ROW], neighbour(site, ROW, steps));
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    if (BACKWARD == 0) {
        Matrix product = mul(link(site, 0), mul(link(site, 1), link(site, 2)));
#if FULL
        store_wide(args.other.along[ROW], site.position, WIDE_U3, product);
#else
        if (PRODUCT_FORMAT == FORMAT_PACKED_U3)
            store_packed(args.other.along[ROW], site.position, PACKED_U3, product);
        else
            store_packed(args.other.along[ROW], site.position, COARSE_U3, product);
#endif
        return;
    }
    Matrix before = dagger(link(site, -1));
    Matrix open =
        mul_add(by_product(site, 0), dagger(link(site, 2)), mul(before, by_product(site, -1)));
    Matrix sum = load_matrix(args.derivative.along[ROW], site.position);
    sum = mul_add(open, dagger(link(site, 1)), sum);
    sum = mul_add(before, mul(dagger(link(site, -2)), by_product(site, -2)), sum);
    store_matrix(args.derivative.along[ROW], site.position, sum);
}
