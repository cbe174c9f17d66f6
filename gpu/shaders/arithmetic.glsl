// Complex numbers, colour vectors and 3 x 3 matrices over `real`. The products are `precise` with
// explicit fma, so that they round alike in every kernel and for every batch size.
#if FULL
#define real double
#define Complex dvec2
#define COMPLEX_BYTES 16
#else
#define real float
#define Complex vec2
#define COMPLEX_BYTES 8
#endif

#define EACH(i) UNROLLED for (int i = 0; i < 3; i++)

const real SQRT_HALF = real(0.70710678118654752440lf);
const real THIRD = real(0.33333333333333333333lf);

// False for a NaN too: it compares bits, since a compiler may assume that there is none.
bool is_within(real value, real limit) {
    return (floatBitsToUint(float(value)) & 0x7fffffffu) <= floatBitsToUint(float(limit));
}

real two_to(int exponent) {
    return ldexp(real(1), exponent);
}

Complex conj(Complex a) {
    return Complex(a.x, -a.y);
}
Complex times_i(Complex a) {
    return Complex(-a.y, a.x);
}

Complex mul(Complex a, Complex b) {
    precise Complex product = fma(a.yy, times_i(b), a.xx * b);
    return product;
}

Complex mul_add(Complex a, Complex b, Complex c) {
    precise Complex sum = fma(a.yy, times_i(b), fma(a.xx, b, c));
    return sum;
}

Complex inverse_of(Complex a) {
    return conj(a) * (1 / dot(a, a));
}

struct Vector {
    Complex e[3];
};

struct Matrix {
    Complex e[3][3]; // [row][column]
};

Vector zero_vector() {
    return Vector(Complex[3](Complex(0), Complex(0), Complex(0)));
}

Vector scale(real factor, Vector v) {
    precise Vector scaled;
    EACH(i) scaled.e[i] = factor * v.e[i];
    return scaled;
}

Vector scale_add(real factor, Vector v, Vector w) {
    precise Vector sum;
    EACH(i) sum.e[i] = fma(Complex(factor), v.e[i], w.e[i]);
    return sum;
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
    EACH(i) EACH(j) m.e[i][j] = i == j ? value : Complex(0);
    return m;
}

Matrix zero_matrix() {
    return diagonal(Complex(0));
}
Matrix unit_matrix() {
    return diagonal(Complex(1, 0));
}

Vector column(Matrix m, int j) {
    return Vector(Complex[3](m.e[0][j], m.e[1][j], m.e[2][j]));
}

Matrix dagger(Matrix a) {
    Matrix m;
    EACH(i) EACH(j) m.e[i][j] = conj(a.e[j][i]);
    return m;
}

Matrix add(Matrix a, Matrix b) {
    EACH(i) EACH(j) a.e[i][j] += b.e[i][j];
    return a;
}

Matrix scale(real factor, Matrix a) {
    precise Matrix m;
    EACH(i) EACH(j) m.e[i][j] = factor * a.e[i][j];
    return m;
}

Matrix scale(Complex factor, Matrix a) {
    EACH(i) EACH(j) a.e[i][j] = mul(factor, a.e[i][j]);
    return a;
}

Matrix scale_add(real factor, Matrix a, Matrix b) {
    EACH(i) EACH(j) b.e[i][j] = fma(Complex(factor), a.e[i][j], b.e[i][j]);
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
    return a.e[0][0] + a.e[1][1] + a.e[2][2];
}

// Re tr a^dag b
real inner(Matrix a, Matrix b) {
    return trace(mul(dagger(a), b)).x;
}

Matrix traceless_antihermitian(Matrix a) {
    Matrix m = scale(real(0.5), scale_add(real(-1), dagger(a), a));
    real mean = trace(m).y * THIRD;
    EACH(i) m.e[i][i] = Complex(0, m.e[i][i].y - mean);
    return m;
}

// The third column of the SU(3) matrix with these first two.
Vector third_column(Matrix m) {
    Vector v;
    EACH(i) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        v.e[i] = conj(mul_add(m.e[j][0], m.e[k][1], -mul(m.e[k][0], m.e[j][1])));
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
