// Colour vectors and matrices as the host holds them.
#pragma once

#include <complex.h>

constexpr int COLOURS = 3;
constexpr int GENERATORS = 8;

typedef struct {
    double complex e[COLOURS];
} Vector;

typedef struct {
    double complex e[COLOURS][COLOURS]; // [row][column]
} Matrix;

// The traceless Hermitian matrix sum_a e[a] lambda_(a+1) / sqrt(2), with Gell-Mann's lambda, so
// that its tr p^2 is the sum of the squares of e.
typedef struct {
    double e[GENERATORS];
} Algebra;
