// Real and complex numbers in the device's own fp32 or fp64. double_float.glsl has the same
// interface, and kernels use nothing else on these types. Everything is `precise` with explicit
// fma, so that it rounds alike in every kernel and for every batch size.
#if FULL
#define real double
#define Complex dvec2
#else
#define real float
#define Complex vec2
#endif

// `excess` is what rounding the value to fp32 leaves.
#define LITERAL(value, excess) real(value)

// A Complex in memory.
#define Stored Complex
#define to_stored(z) (z)
#define from_stored(z) (z)

real as_real(float a) {
    return a;
}
float rough(real a) {
    return float(a);
}

real from_integer(int64_t n) {
    return real(n);
}

// No built-in rounds an fp64 number here: on processors without AVX-512, lavapipe's roundEven,
// trunc and ceil leave those above 2^24 as they are.

// The nearest, symmetrically in sign.
int64_t to_integer(real a) {
#if FULL
    const double ONLY_INTEGERS = 4503599627370496.0lf; // 2^52
    precise double size = abs(a), rounded = size + ONLY_INTEGERS;
    int64_t n = size < ONLY_INTEGERS ? doubleBitsToInt64(rounded) - doubleBitsToInt64(ONLY_INTEGERS)
                                     : int64_t(size);
    return a < 0 ? -n : n;
#else
    return int64_t(roundEven(a));
#endif
}

// Takes an integer out of `rest`, which can then only be scaled and taken from again. Each of its
// words is left below 1. With `up`, a positive number gives up at least 1.
int64_t take_integer(inout real rest, bool up) {
#if FULL
    // By the bits, since a conversion to int64 and back is compiled into trunc.
    int64_t bits = doubleBitsToInt64(rest);
    int fraction_bits = 1075 - (int(bits >> 52) & 0x7ff);
    real whole = fraction_bits > 52 ? 0 : int64BitsToDouble(bits & -1l << max(fraction_bits, 0));
    whole += up && whole < rest ? 1 : 0;
#else
    real whole = up ? ceil(rest) : trunc(rest);
#endif
    rest -= whole;
    return int64_t(whole);
}

// n 2^-LINK_BITS, from -2 to 2, without the slow conversions of 64-bit numbers.
real from_grid(int64_t n) {
#if FULL
    precise real value = int64BitsToDouble(n + doubleBitsToInt64(6.0lf)) - 6;
    return value;
#else
    return float(int(n >> 20)) * two_to(20 - LINK_BITS);
#endif
}

#if FULL
real from_double(Double bits) {
    return uint64BitsToDouble(bits);
}
Double to_double(real a) {
    return doubleBitsToUint64(a);
}
// A real as it lies in memory.
#define from_word from_double
#define to_word to_double
#else
real from_double(Double bits) {
    return leading_float(bits + (1ul << 28));
}
#endif

bool less(real a, real b) {
    return a < b;
}

real neg(real a) {
    return -a;
}

// For a factor that is a power of two, of either sign, or zero.
real exact_mul(float factor, real a) {
    precise real product = factor * a;
    return product;
}

// a 2^exponent
real shifted(real a, int exponent) {
    return ldexp(a, exponent);
}

real add(real a, real b) {
    precise real sum = a + b;
    return sum;
}

real mul(real a, real b) {
    precise real product = a * b;
    return product;
}

real mul_add(real a, real b, real c) {
    precise real sum = fma(a, b, c);
    return sum;
}

// a b + c d
real two_products(real a, real b, real c, real d) {
    return mul_add(c, d, mul(a, b));
}

real add_two_products(real a, real b, real c, real d, real sum) {
    return mul_add(c, d, mul_add(a, b, sum));
}

real div(real a, real b) {
    precise real quotient = a / b;
    return quotient;
}

real root(real a) {
    precise real result = sqrt(a);
    return result;
}
