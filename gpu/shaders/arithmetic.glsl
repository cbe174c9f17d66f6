// Complex numbers, colour vectors and 3 x 3 matrices over `real`.
float two_to(int exponent) {
    return intBitsToFloat(exponent + 127 << 23);
}

bool is_zero(Double bits) {
    return bits << 1 == 0;
}

// Cuts off all but 24 bits. What is too small gives 0, and what is too large infinity.
float leading_float(Double bits) {
    uint high = uint(bits >> 32), exponent = high >> 20 & 0x7ff;
    uint size = uint(bits >> 29) - (384u << 23) & 0x7fffffffu;
    size = exponent <= 896 ? 0 : exponent >= 896 + 255 ? 0x7f800000u : size;
    return uintBitsToFloat(high & 0x80000000u | size);
}

#if REAL == REAL_DOUBLE_FLOAT
#include "double_float.glsl"
#else
#include "native.glsl"
#endif
#define COMPLEX_BYTES (8 + 8 * FULL)

const real ZERO = LITERAL(0, 0), ONE = LITERAL(1, 0);
const real SQRT_HALF = LITERAL(0.70710678118654752440lf, 1.21016171e-08);
const real THIRD = LITERAL(0.33333333333333333333lf, -9.93410746e-09);
const Complex COMPLEX_ZERO = Complex(ZERO, ZERO), COMPLEX_ONE = Complex(ONE, ZERO);

// False for a NaN too: it compares bits, since a compiler may assume that there is none.
bool is_within(real value, float limit) {
    return (floatBitsToUint(rough(value)) & 0x7fffffffu) <= floatBitsToUint(limit);
}

bool is_positive(real a) {
    return less(ZERO, a);
}
real sub(real a, real b) {
    return add(a, neg(b));
}
real magnitude(real a) {
    return less(a, ZERO) ? neg(a) : a;
}
real larger(real a, real b) {
    return less(a, b) ? b : a;
}

Complex from_doubles(Double parts[2]) {
    return Complex(from_double(parts[0]), from_double(parts[1]));
}
Complex from_integers(i64vec2 n) {
    return Complex(from_integer(n.x), from_integer(n.y));
}
i64vec2 to_integers(Complex z) {
    return i64vec2(to_integer(z.x), to_integer(z.y));
}

Complex neg(Complex a) {
    return Complex(neg(a.x), neg(a.y));
}
Complex conj(Complex a) {
    return Complex(a.x, neg(a.y));
}
Complex add(Complex a, Complex b) {
    return Complex(add(a.x, b.x), add(a.y, b.y));
}
Complex sub(Complex a, Complex b) {
    return add(a, neg(b));
}
Complex exact_mul(float factor, Complex a) {
    return Complex(exact_mul(factor, a.x), exact_mul(factor, a.y));
}
Complex mul(real factor, Complex a) {
    return Complex(mul(factor, a.x), mul(factor, a.y));
}
Complex mul_add(real factor, Complex a, Complex b) {
    return Complex(mul_add(factor, a.x, b.x), mul_add(factor, a.y, b.y));
}

Complex mul(Complex a, Complex b) {
    return Complex(two_products(a.x, b.x, a.y, neg(b.y)), two_products(a.x, b.y, a.y, b.x));
}

Complex mul_add(Complex a, Complex b, Complex c) {
    return Complex(add_two_products(a.x, b.x, a.y, neg(b.y), c.x),
                   add_two_products(a.x, b.y, a.y, b.x, c.y));
}

real norm2(Complex a) {
    return two_products(a.x, a.x, a.y, a.y);
}
Complex inverse_of(Complex a) {
    return mul(div(ONE, norm2(a)), conj(a));
}

// The larger of its parts' magnitudes.
real largest_part(Complex a) {
    return larger(magnitude(a.x), magnitude(a.y));
}

struct Vector {
    Complex e[3];
};

struct Matrix {
    Complex e[3][3]; // [row][column]
};

Vector zero_vector() {
    return Vector(Complex[3](COMPLEX_ZERO, COMPLEX_ZERO, COMPLEX_ZERO));
}

Vector scale(real factor, Vector v) {
    EACH(i) v.e[i] = mul(factor, v.e[i]);
    return v;
}

Vector add(Vector v, Vector w) {
    EACH(i) v.e[i] = add(v.e[i], w.e[i]);
    return v;
}

Vector scale_add(real factor, Vector v, Vector w) {
    EACH(i) w.e[i] = mul_add(factor, v.e[i], w.e[i]);
    return w;
}

// a^dag b
Complex inner(Vector a, Vector b) {
    Complex sum = mul(conj(a.e[0]), b.e[0]);
    return mul_add(conj(a.e[2]), b.e[2], mul_add(conj(a.e[1]), b.e[1], sum));
}

real norm2(Vector v) {
    return inner(v, v).x;
}

Matrix diagonal(Complex value) {
    Matrix m;
    EACH(i) EACH(j) m.e[i][j] = i == j ? value : COMPLEX_ZERO;
    return m;
}

Matrix zero_matrix() {
    return diagonal(COMPLEX_ZERO);
}
Matrix unit_matrix() {
    return diagonal(COMPLEX_ONE);
}

Vector column(Matrix m, int j) {
    return Vector(Complex[3](m.e[0][j], m.e[1][j], m.e[2][j]));
}

Matrix dagger(Matrix a) {
    Matrix m;
    EACH(i) EACH(j) m.e[i][j] = conj(a.e[j][i]);
    return m;
}

Matrix neg(Matrix a) {
    EACH(i) EACH(j) a.e[i][j] = neg(a.e[i][j]);
    return a;
}

Matrix add(Matrix a, Matrix b) {
    EACH(i) EACH(j) a.e[i][j] = add(a.e[i][j], b.e[i][j]);
    return a;
}

Matrix scale(real factor, Matrix a) {
    EACH(i) EACH(j) a.e[i][j] = mul(factor, a.e[i][j]);
    return a;
}

Matrix exact_mul(float factor, Matrix a) {
    EACH(i) EACH(j) a.e[i][j] = exact_mul(factor, a.e[i][j]);
    return a;
}

Matrix scale(Complex factor, Matrix a) {
    EACH(i) EACH(j) a.e[i][j] = mul(factor, a.e[i][j]);
    return a;
}

Matrix scale_add(real factor, Matrix a, Matrix b) {
    EACH(i) EACH(j) b.e[i][j] = mul_add(factor, a.e[i][j], b.e[i][j]);
    return b;
}

Matrix scale_add(Complex factor, Matrix a, Matrix b) {
    EACH(i) EACH(j) b.e[i][j] = mul_add(factor, a.e[i][j], b.e[i][j]);
    return b;
}

Vector mul_add(Matrix a, Vector v, Vector sum) {
    EACH(k) EACH(i) sum.e[i] = mul_add(a.e[i][k], v.e[k], sum.e[i]);
    return sum;
}

Matrix mul_add(Matrix a, Matrix b, Matrix sum) {
    EACH(k) EACH(i) EACH(j) sum.e[i][j] = mul_add(a.e[i][k], b.e[k][j], sum.e[i][j]);
    return sum;
}

Matrix mul(Matrix a, Matrix b) {
    Matrix m;
    EACH(i) EACH(j) {
        Complex sum = mul_add(a.e[i][1], b.e[1][j], mul(a.e[i][0], b.e[0][j]));
        m.e[i][j] = mul_add(a.e[i][2], b.e[2][j], sum);
    }
    return m;
}

// sum + a b^dag
Matrix outer_add(Vector a, Vector b, Matrix sum) {
    EACH(i) EACH(j) sum.e[i][j] = mul_add(a.e[i], conj(b.e[j]), sum.e[i][j]);
    return sum;
}

Complex trace(Matrix a) {
    return add(add(a.e[0][0], a.e[1][1]), a.e[2][2]);
}

// Re tr a^dag b
real inner(Matrix a, Matrix b) {
    real sum = ZERO;
    EACH(j) sum = add(sum, inner(column(a, j), column(b, j)).x);
    return sum;
}

Matrix traceless_antihermitian(Matrix a) {
    Matrix m = add(exact_mul(0.5, a), exact_mul(-0.5, dagger(a)));
    real mean = mul(trace(m).y, THIRD);
    EACH(i) m.e[i][i] = Complex(ZERO, sub(m.e[i][i].y, mean));
    return m;
}

// The third column of the SU(3) matrix with these first two.
Vector third_column(Matrix m) {
    Vector v;
    EACH(i) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        v.e[i] = conj(mul_add(m.e[j][0], m.e[k][1], neg(mul(m.e[k][0], m.e[j][1]))));
    }
    return v;
}

// Around a product of SU(3) matrices this saves work, since the third columns go unused.
Matrix complete_su3(Matrix m) {
    Vector v = third_column(m);
    EACH(i) m.e[i][2] = v.e[i];
    return m;
}

Matrix complete_u3(Matrix m, Complex determinant) {
    Vector v = third_column(m);
    EACH(i) m.e[i][2] = mul(determinant, v.e[i]);
    return m;
}

Complex det(Matrix m) {
    return inner(third_column(m), column(m, 2));
}
