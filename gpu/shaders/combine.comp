#version 460
// Linear combinations of quark fields, and changes of their precision.
#define ARGS CombineArgs
#include "kernel.glsl"

#include "state.glsl"

ARRAY(Floats2, vec2, 8);

Complex element(Address field, uint full) {
    if (full != 0)
        return from_stored(Complexes(field).at[thread_index()]);
    vec2 z = Floats2(field).at[thread_index()];
    return Complex(as_real(z.x), as_real(z.y));
}

void main() {
    if (thread_index() >= args.count)
        return;
    real factor = from_double(args.add);
    if (args.norm != 0) {
        real square = sum_value(args.norm);
        factor = is_positive(square) ? div(factor, root(square)) : ZERO;
    }
    Complex value = mul(factor, element(args.from, args.from_full));
    if (!is_zero(args.keep))
        value = mul_add(from_double(args.keep), element(args.to, args.to_full), value);
    if (args.to_full != 0)
        Complexes(args.to).at[thread_index()] = to_stored(value);
    else
        Floats2(args.to).at[thread_index()] = vec2(rough(value.x), rough(value.y));
}
