#version 460
// Gram-Schmidt on the two stored columns, and the largest change of an entry.
#define ARGS MeasureArgs
#include "kernel.glsl"

#include "maximum.glsl"

Vector normalised(Vector v) {
    return scale(1 / sqrt(norm2(v)), v);
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Matrix old = load_su3(args.field.along[ROW], site.position), u = old;
    Vector a = normalised(column(old, 0)), b = column(old, 1);
    Complex overlap = inner(a, b);
    EACH(i) b.e[i] = mul_add(-overlap, a.e[i], b.e[i]);
    b = normalised(b);
    EACH(i) {
        u.e[i][0] = a.e[i];
        u.e[i][1] = b.e[i];
    }
    Complex change = Complex(0);
    EACH_OF(k, 6) {
        ENTRY(u, k) = roundEven(ENTRY(u, k) * two_to(LINK_BITS)) * two_to(-LINK_BITS);
        change = max(change, abs(ENTRY(u, k) - ENTRY(old, k)));
    }
    store_su3(args.field.along[ROW], site.position, u);
    if (!is_within(inner(u, u), 4)) // max() would drop a NaN
        count_event(COUNTER_INVALID);
    raise_maximum(args.sums, max(change.x, change.y));
}
