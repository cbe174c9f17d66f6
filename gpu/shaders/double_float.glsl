// The interface of native.glsl on unevaluated sums of two floats: 48 bits, with a float's range.
// The rounding error of a sum or a product of floats is itself a float, and is carried along.
struct real {
    float high, low; // |low| is at most half the spacing of floats at `high`
};

struct Complex {
    real x, y;
};

#define LITERAL(value, excess) real(float(value), excess)

#define Stored vec4
Stored to_stored(Complex z) {
    return vec4(z.x.high, z.x.low, z.y.high, z.y.low);
}
Complex from_stored(Stored z) {
    return Complex(real(z.x, z.y), real(z.z, z.w));
}

real from_word(uint64_t word) {
    vec2 pair = uintBitsToFloat(unpackUint2x32(word));
    return real(pair.x, pair.y);
}
uint64_t to_word(real a) {
    return packUint2x32(floatBitsToUint(vec2(a.high, a.low)));
}

// Exact if |a| >= |b|.
real ordered_sum(float a, float b) {
    precise float sum = a + b, error = b - (sum - a);
    return real(sum, error);
}

// Knuth's.
real exact_sum(float a, float b) {
    precise float sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    return real(sum, error);
}

// Without a fused fma it is Dekker's, on halves of 12 bits whose products are exact.
real exact_product(float a, float b) {
    float a1 = uintBitsToFloat(floatBitsToUint(a) & 0xfffff000u);
    float b1 = uintBitsToFloat(floatBitsToUint(b) & 0xfffff000u);
    precise float product = a * b, a2 = a - a1, b2 = b - b1;
    precise float split = a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2;
    precise float fused = fma(a, b, -product);
    return real(product, FUSED_FMA ? fused : split);
}

// These two leave a low word that may be too large, for settled() to put right.
real loose_product(real a, real b) {
    real product = exact_product(a.high, b.high);
    precise float low = fma(a.high, b.low, fma(a.low, b.high, product.low));
    return real(product.high, low);
}

real loose_sum(real a, real b) {
    real sum = exact_sum(a.high, b.high);
    precise float low = sum.low + (a.low + b.low);
    return real(sum.high, low);
}

real settled(real a) {
    return ordered_sum(a.high, a.low);
}

real as_real(float a) {
    return real(a, 0);
}
float rough(real a) {
    return a.high;
}

bool less(real a, real b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

// Unless this is precise too, NVIDIA's compiler merges it with the sums that made `a`, and then
// simplifies their rounding error to zero.
real neg(real a) {
    precise float high = -a.high, low = -a.low;
    return real(high, low);
}

real exact_mul(float factor, real a) {
    precise float high = factor * a.high, low = factor * a.low;
    return real(high, low);
}

real shifted(real a, int exponent) {
    return exact_mul(two_to(exponent / 2), exact_mul(two_to(exponent - exponent / 2), a));
}

real add(real a, real b) {
    return settled(loose_sum(a, b));
}
real mul(real a, real b) {
    return settled(loose_product(a, b));
}
real mul_add(real a, real b, real c) {
    return add(loose_product(a, b), c);
}
real two_products(real a, real b, real c, real d) {
    return add(loose_product(a, b), loose_product(c, d));
}
real add_two_products(real a, real b, real c, real d, real sum) {
    return add(loose_product(c, d), loose_sum(loose_product(a, b), sum));
}

// A float's quotient and root may be a few bits off, so each is corrected twice.
real div(real a, real b) {
    real quotient = as_real(a.high / b.high);
    EACH_OF(step, 2) quotient = add(quotient, as_real(mul_add(neg(quotient), b, a).high / b.high));
    return quotient;
}

real root(real a) {
    real result = as_real(sqrt(a.high));
    float slope = a.high > 0 ? 0.5 / result.high : 0;
    EACH_OF(step, 2) result = add(result, as_real(mul_add(neg(result), result, a).high * slope));
    return result;
}

// In pieces that floats hold exactly.
real from_integer(int64_t n) {
    uint64_t size = abs(n);
    real high =
        ordered_sum(uint(size >> 40) * two_to(40), (uint(size >> 16) & 0xffffff) * two_to(16));
    return exact_mul(n < 0 ? -1 : 1, add(high, as_real(uint(size) & 0xffff)));
}

int64_t to_integer(real a) {
    precise float whole = roundEven(a.high), rest = a.high - whole + a.low;
    return int64_t(whole) + int64_t(roundEven(rest));
}

int64_t take_integer(inout real rest, bool up) {
    float high = up ? ceil(rest.high) : trunc(rest.high), low = trunc(rest.low);
    precise float high_rest = rest.high - high, low_rest = rest.low - low;
    rest = real(high_rest, low_rest);
    return int64_t(high) + int64_t(low);
}

real from_grid(int64_t n) {
    const int LOW_BITS = 27;
    int high = int(n + (1 << LOW_BITS - 1) >> LOW_BITS), low = int(n) - (high << LOW_BITS);
    return ordered_sum(high * two_to(LOW_BITS - LINK_BITS), low * two_to(-LINK_BITS));
}

real from_double(Double bits) {
    float high = leading_float(bits);
    float power = uintBitsToFloat(floatBitsToUint(high) & 0xff800000u);
    precise float low = float(uint(bits) & 0x1fffffffu) * two_to(-52) * power;
    return ordered_sum(high, low);
}

Double to_double(real a) {
    uint bits = floatBitsToUint(a.high);
    int exponent = int(bits >> 23 & 0xff) - 127;
    if (exponent == -127)
        return 0ul;
    if (exponent == 128)
        return 0x7ff8000000000000ul; // not a number
    uint64_t mantissa = abs(to_integer(shifted(a, 52 - exponent)));
    if (mantissa >> 52 == 0) { // the low word took it below a power of two
        mantissa *= 2;
        exponent--;
    }
    return (uint64_t(bits >> 31) << 63 | uint64_t(exponent + 1022) << 52) + mantissa;
}
