#version 460
// U = exp(i step p) U as a product of rounded shears, which the opposite step undoes exactly.
#define ARGS StepArgs
#include "kernel.glsl"

#include "exponential.glsl"
#include "momenta.glsl"

// A part this small keeps the pivots near 1 and every entry below 8.
const float LARGEST_PART = 0.7;
const int MAX_PARTS = 256;

// Shear n adds a multiple of row SOURCE[n] to row TARGET[n]: the upper triangle of the LDU
// factorisation, two diagonal factors of four shears each, and the lower triangle.
const int SHEARS = 14;
const int TARGET[SHEARS] = {0, 0, 1, 1, 0, 1, 0, 2, 1, 2, 1, 2, 2, 1};
const int SOURCE[SHEARS] = {1, 2, 2, 0, 1, 0, 1, 1, 2, 1, 2, 1, 0, 0};

Complex[SHEARS] shear_factors(Matrix e) {
    const Complex one = COMPLEX_ONE;
    Complex d0 = e.e[0][0], r0 = inverse_of(d0);
    Complex l10 = mul(e.e[1][0], r0), l20 = mul(e.e[2][0], r0);
    Complex d1 = mul_add(neg(l10), e.e[0][1], e.e[1][1]), r1 = inverse_of(d1);
    Complex u12 = mul(mul_add(neg(l10), e.e[0][2], e.e[1][2]), r1);
    Complex l21 = mul(mul_add(neg(l20), e.e[0][1], e.e[2][1]), r1);
    Complex d01 = mul(d0, d1);
    return Complex[SHEARS](mul(e.e[0][1], r0), mul(e.e[0][2], r0), u12, sub(d0, one), one,
                           sub(r0, one), neg(d0), sub(d01, one), one, sub(mul(r0, r1), one),
                           neg(d01), l21, l20, l10);
}

// The entries are integers, so what is added can be taken away again exactly.
void shear(inout i64vec2 column[3], int n, Complex factor, bool forward) {
    i64vec2 change = to_integers(mul(factor, from_integers(column[SOURCE[n]])));
    column[TARGET[n]] += forward ? change : -change;
}

void main() {
    Site site = this_site();
    int64_t p[8] = load_momentum(args.momenta.along[ROW], site.position), leading = 0;
    EACH_OF(a, 8) leading = leading != 0 ? leading : p[a];
    if (!site.live || leading == 0)
        return;

    // Of p and -p, both use the shears of the one whose first component is positive.
    EACH_OF(a, 8) p[a] = leading > 0 ? p[a] : -p[a];
    real step = from_double(args.step);
    Matrix x = momentum_matrix(p, magnitude(step));
    real size = root(inner(x, x)), reach = clamp_counted(size, MAX_PARTS * LARGEST_PART);
    int parts = int(rough(reach) / LARGEST_PART) + 1;
    if (parts > 1)
        x = scale(div(reach, mul(size, as_real(parts))), x);
    Exponential e = exponential(x, LARGEST_PART);
    Complex factors[SHEARS] = shear_factors(evaluate(e, e.value));

    Integers2 link = gauge_at(args.links.along[ROW], site.position);
    UNROLLED_IF_NATIVE for (int j = 0; j < 2; j++) {
        i64vec2 column[3];
        EACH(i) column[i] = link.at[(3 * j + i) * BLOCK];
        ROLLED for (int part = 0; part < parts; part++) {
            if ((leading > 0) == is_positive(step)) {
                EACH_OF(n, SHEARS) shear(column, n, factors[n], true);
            } else {
                EACH_OF(n, SHEARS) shear(column, SHEARS - 1 - n, factors[SHEARS - 1 - n], false);
            }
        }
        EACH(i) link.at[(3 * j + i) * BLOCK] = column[i];
    }
}
