// Dense 3x3 complex algebra.
//
// The gradient of a real function S by a matrix A is the matrix G with dS = Re tr(G^dag dA). For a
// product C = A B this gives G_A = G_C B^dag and G_B = A^dag G_C: all forces follow from that rule.
#pragma once

#include "physics/colour.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is being declared
#define FOR_COLOURS(i) _Pragma("GCC unroll 3") for (int i = 0; (i) < COLOURS; (i)++)
#define KERNEL [[gnu::always_inline]] static inline

static const Matrix IDENTITY = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

KERNEL double squared(double complex z) {
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

// A complex number as a vector of two reals, for the innermost products: compilers leave C's
// complex arithmetic scalar, at twice the cost.
typedef double Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]];

KERNEL Pair pair_at(const double complex *z) {
    return *(const Pair *)z;
}

// Stores real + i imaginary, where each part is complex.
KERNEL void store_parts(double complex *z, Pair real, Pair imaginary) {
    *(Pair *)z = real + (Pair){-1, 1} * (Pair){imaginary[1], imaginary[0]};
}

KERNEL Matrix adjoint(Matrix a) {
    Matrix c;
    FOR_COLOURS (i)
        FOR_COLOURS (j)
            c.e[i][j] = conj(a.e[j][i]);
    return c;
}

KERNEL Matrix scaled(double factor, Matrix a) {
    FOR_COLOURS (i)
        FOR_COLOURS (j)
            *(Pair *)&a.e[i][j] *= factor;
    return a;
}

KERNEL Matrix phased(double complex factor, Matrix a) {
    FOR_COLOURS (i)
        FOR_COLOURS (j)
            a.e[i][j] *= factor;
    return a;
}

// sum += factor a
KERNEL void accumulate(Matrix *sum, double factor, Matrix a) {
    FOR_COLOURS (i)
        FOR_COLOURS (j)
            *(Pair *)&sum->e[i][j] += factor * pair_at(&a.e[i][j]);
}

KERNEL double complex trace(Matrix a) {
    return a.e[0][0] + a.e[1][1] + a.e[2][2];
}

// Re tr(a^dag b)
KERNEL double overlap(const Matrix *a, const Matrix *b) {
    double sum = 0;
    FOR_COLOURS (i)
        FOR_COLOURS (j)
            sum += creal(conj(a->e[i][j]) * b->e[i][j]);
    return sum;
}

Matrix mul(const Matrix *a, const Matrix *b);     // a b
Matrix mul_adj(const Matrix *a, const Matrix *b); // a b^dag
Matrix adj_mul(const Matrix *a, const Matrix *b); // a^dag b

// TA(a) = (a - a^dag) / 2 - tr(a - a^dag) / 6
Matrix traceless_antihermitian(Matrix a);

Matrix algebra_to_matrix(const Algebra *p);
// The components Re tr(T_a m) of m's traceless Hermitian part, with T_a = lambda_(a+1) / sqrt(2).
Algebra matrix_to_algebra(const Matrix *m);

Matrix exponential(const Matrix *a);
// The derivative of exp(a + s direction) by s, at 0.
Matrix exponential_derivative(const Matrix *a, const Matrix *direction);

// Gram-Schmidt on two rows; the third is the conjugate of their cross product.
Matrix project_su3(Matrix a);

// a = left diag(values) right^dag with unitary factors, also where a is singular.
typedef struct {
    Matrix left, right;
    double values[COLOURS];
} Svd;

Svd singular_values(const Matrix *a);
