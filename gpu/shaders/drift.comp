#version 460
// U = exp(i step p) U as a product of rounded shears, which the opposite step undoes exactly.
#define ARGS StepArgs
#include "kernel.glsl"

#include "exponential.glsl"
#include "momenta.glsl"

// A part this small keeps the pivots near 1 and every entry below 8, where sums are exact.
const real LARGEST_PART = 0.7;
const int MAX_PARTS = 256;

// Shear n adds a multiple of row SOURCE[n] to row TARGET[n]: the upper triangle of the LDU
// factorisation, two diagonal factors of four shears each, and the lower triangle.
const int SHEARS = 14;
const int TARGET[SHEARS] = {0, 0, 1, 1, 0, 1, 0, 2, 1, 2, 1, 2, 2, 1};
const int SOURCE[SHEARS] = {1, 2, 2, 0, 1, 0, 1, 1, 2, 1, 2, 1, 0, 0};

Complex[SHEARS] shear_factors(Matrix e) {
    const Complex one = Complex(1, 0);
    Complex d0 = e.e[0][0], r0 = inverse_of(d0);
    Complex l10 = mul(e.e[1][0], r0), l20 = mul(e.e[2][0], r0);
    Complex d1 = mul_add(-l10, e.e[0][1], e.e[1][1]), r1 = inverse_of(d1);
    Complex u12 = mul(mul_add(-l10, e.e[0][2], e.e[1][2]), r1);
    Complex l21 = mul(mul_add(-l20, e.e[0][1], e.e[2][1]), r1);
    Complex d01 = mul(d0, d1);
    return Complex[SHEARS](mul(e.e[0][1], r0), mul(e.e[0][2], r0), u12, d0 - one, one, r0 - one,
                           -d0, d01 - one, one, mul(r0, r1) - one, -d01, l21, l20, l10);
}

// The entries are whole numbers here.
void shear(inout Matrix u, int n, Complex factor, real sign) {
    EACH_OF(j, 2) u.e[TARGET[n]][j] += sign * roundEven(mul(factor, u.e[SOURCE[n]][j]));
}

void main() {
    Site site = this_site();
    int64_t p[8] = load_momentum(args.momenta.along[ROW], site.position), leading = 0;
    EACH_OF(a, 8) leading = leading != 0 ? leading : p[a];
    if (!site.live || leading == 0)
        return;

    // Of p and -p, both use the shears of the one whose first component is positive.
    EACH_OF(a, 8) p[a] = leading > 0 ? p[a] : -p[a];
    Matrix x = momentum_matrix(p, abs(args.step));
    real size = sqrt(inner(x, x)), reach = clamp_counted(size, MAX_PARTS * LARGEST_PART);
    int parts = int(reach / LARGEST_PART) + 1;
    if (parts > 1)
        x = scale(reach / (size * parts), x);
    Exponential e = exponential(x, float(LARGEST_PART));
    Complex factors[SHEARS] = shear_factors(evaluate(e, e.value));

    Matrix u = scale(two_to(LINK_BITS), load_su3(args.links.along[ROW], site.position));
    ROLLED for (int part = 0; part < parts; part++) {
        if ((leading > 0) == (args.step > 0)) {
            EACH_OF(n, SHEARS) shear(u, n, factors[n], 1);
        } else {
            EACH_OF(n, SHEARS) shear(u, SHEARS - 1 - n, factors[SHEARS - 1 - n], -1);
        }
    }
    store_su3(args.links.along[ROW], site.position, scale(two_to(-LINK_BITS), u));
}
