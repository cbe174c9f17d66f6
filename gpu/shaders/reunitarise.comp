#version 460
// Gram-Schmidt on the two stored columns, and the largest change of an entry.
#define ARGS MeasureArgs
#include "kernel.glsl"

#include "maximum.glsl"

Vector normalised(Vector v) {
    return scale(div(ONE, root(norm2(v))), v);
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Matrix old = load_gauge(args.field.along[ROW], site.position), u = old;
    Vector a = normalised(column(old, 0)), b = column(old, 1);
    Complex overlap = inner(a, b);
    EACH(i) b.e[i] = mul_add(neg(overlap), a.e[i], b.e[i]);
    b = normalised(b);
    EACH(i) {
        u.e[i][0] = a.e[i];
        u.e[i][1] = b.e[i];
    }
    store_gauge(args.field.along[ROW], site.position, u);
    real change = ZERO;
    EACH_OF(k, 6) change = larger(change, largest_part(sub(ENTRY(u, k), ENTRY(old, k))));
    if (!is_within(inner(u, u), 4)) // larger() would drop a NaN
        count_event(COUNTER_INVALID);
    raise_maximum(args.sums, change);
}
