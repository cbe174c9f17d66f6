#version 460
// Linear combinations of quark fields, and changes of their precision.
#define ARGS CombineArgs
#include "kernel.glsl"

#include "state.glsl"

ARRAY(Floats2, vec2, 8);

Complex element(Address field, uint full) {
    return full != 0 ? Doubles2(field).at[thread_index()]
                     : Complex(Floats2(field).at[thread_index()]);
}

void main() {
    if (thread_index() >= 3 * globals.padded_half_volume)
        return;
    real add = args.add;
    if (args.norm != 0) {
        real square = sum_value(args.norm);
        add = square > 0 ? add / sqrt(square) : 0;
    }
    Complex value = add * element(args.from, args.from_full);
    if (args.keep != 0)
        value = fma(Complex(args.keep), element(args.to, args.to_full), value);
    if (args.to_full != 0)
        Doubles2(args.to).at[thread_index()] = value;
    else
        Floats2(args.to).at[thread_index()] = vec2(value);
}
