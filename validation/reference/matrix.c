#include "validation/reference/matrix.h"

#include <float.h>
#include <math.h>

KERNEL Matrix product(const Matrix *a, bool adjoint_a, const Matrix *b, bool adjoint_b) {
    Matrix c;
    FOR_COLOURS (i)
        FOR_COLOURS (j) {
            Pair real[COLOURS], imaginary[COLOURS];
            FOR_COLOURS (k) {
                double complex left = adjoint_a ? conj(a->e[k][i]) : a->e[i][k];
                Pair right = pair_at(adjoint_b ? &b->e[j][k] : &b->e[k][j]);
                if (adjoint_b)
                    right *= (Pair){1, -1};
                real[k] = creal(left) * right;
                imaginary[k] = cimag(left) * right;
            }
            store_parts(&c.e[i][j], real[0] + real[1] + real[2],
                        imaginary[0] + imaginary[1] + imaginary[2]);
        }
    return c;
}

Matrix mul(const Matrix *a, const Matrix *b) {
    return product(a, false, b, false);
}

Matrix mul_adj(const Matrix *a, const Matrix *b) {
    return product(a, false, b, true);
}

Matrix adj_mul(const Matrix *a, const Matrix *b) {
    return product(a, true, b, false);
}

Matrix traceless_antihermitian(Matrix a) {
    Matrix result = scaled(0.5, a);
    accumulate(&result, -0.5, adjoint(a));
    double complex mean = trace(result) / COLOURS;
    FOR_COLOURS (i)
        result.e[i][i] -= mean;
    return result;
}

Matrix algebra_to_matrix(const Algebra *p) {
    const double *e = p->e, eighth = e[7] / sqrt(3);
    Matrix m = {{{e[2] + eighth, e[0] - I * e[1], e[3] - I * e[4]},
                 {e[0] + I * e[1], -e[2] + eighth, e[5] - I * e[6]},
                 {e[3] + I * e[4], e[5] + I * e[6], -2 * eighth}}};
    return scaled(M_SQRT1_2, m);
}

Algebra matrix_to_algebra(const Matrix *m) {
    const double complex(*e)[COLOURS] = m->e;
    Algebra p = {{creal(e[1][0] + e[0][1]), cimag(e[1][0] - e[0][1]), creal(e[0][0] - e[1][1]),
                  creal(e[2][0] + e[0][2]), cimag(e[2][0] - e[0][2]), creal(e[2][1] + e[1][2]),
                  cimag(e[2][1] - e[1][2]), creal(e[0][0] + e[1][1] - 2 * e[2][2]) / sqrt(3)}};
    for (int a = 0; a < GENERATORS; a++)
        p.e[a] *= M_SQRT1_2;
    return p;
}

// exp(a) = exp(a / 2^halvings)^(2^halvings), with the inner one a Taylor series of this order.
typedef struct {
    int halvings, order;
} Series;

static Series series_for(const Matrix *a) {
    Series series = {.order = 1};
    double norm = sqrt(overlap(a, a));
    while (norm > 1 && isfinite(norm)) {
        norm /= 2;
        series.halvings++;
    }
    for (double term = 1; term > DBL_EPSILON / 8 && isfinite(norm); series.order++)
        term *= norm / series.order;
    return series;
}

Matrix exponential(const Matrix *a) {
    Series series = series_for(a);
    double scale = ldexp(1, -series.halvings);
    Matrix e = IDENTITY;
    for (int n = series.order; n > 0; n--) {
        Matrix term = mul(a, &e);
        e = IDENTITY;
        accumulate(&e, scale / n, term);
    }
    for (int i = 0; i < series.halvings; i++)
        e = mul(&e, &e);
    return e;
}

// Each line of exponential(), with its derivative by the product rule.
Matrix exponential_derivative(const Matrix *a, const Matrix *direction) {
    Series series = series_for(a);
    double scale = ldexp(1, -series.halvings);
    Matrix e = IDENTITY, derivative = {};
    for (int n = series.order; n > 0; n--) {
        derivative = scaled(scale / n, mul(a, &derivative));
        accumulate(&derivative, scale / n, mul(direction, &e));
        Matrix term = mul(a, &e);
        e = IDENTITY;
        accumulate(&e, scale / n, term);
    }
    for (int i = 0; i < series.halvings; i++) {
        Matrix left = mul(&derivative, &e);
        derivative = mul(&e, &derivative);
        accumulate(&derivative, 1, left);
        e = mul(&e, &e);
    }
    return derivative;
}

static double complex row_dot(const double complex *a, const double complex *b) {
    return conj(a[0]) * b[0] + conj(a[1]) * b[1] + conj(a[2]) * b[2];
}

static double row_normalise(double complex *row) {
    double norm = sqrt(creal(row_dot(row, row)));
    FOR_COLOURS (j)
        row[j] /= norm;
    return norm;
}

static void row_orthogonalise(double complex *row, const double complex *unit) {
    double complex part = row_dot(unit, row);
    FOR_COLOURS (j)
        row[j] -= part * unit[j];
}

Matrix project_su3(Matrix a) {
    row_normalise(a.e[0]);
    row_orthogonalise(a.e[1], a.e[0]);
    row_normalise(a.e[1]);
    FOR_COLOURS (j) {
        int k = (j + 1) % COLOURS, l = (j + 2) % COLOURS;
        a.e[2][j] = conj(a.e[0][k] * a.e[1][l] - a.e[0][l] * a.e[1][k]);
    }
    return a;
}

// Squared norms below this count as zero, well before their products underflow.
static const double NEGLIGIBLE = 1e-100;

// Mixes rows i and j of both matrices so that those of `rows` become orthogonal, unless they are.
static bool jacobi_rotate(Matrix *rows, Matrix *mixing, int i, int j) {
    double alpha = creal(row_dot(rows->e[i], rows->e[i]));
    double beta = creal(row_dot(rows->e[j], rows->e[j]));
    double complex gamma = row_dot(rows->e[i], rows->e[j]);
    if (alpha < NEGLIGIBLE || beta < NEGLIGIBLE ||
        !(squared(gamma) > DBL_EPSILON * DBL_EPSILON * alpha * beta))
        return false;
    double size = sqrt(squared(gamma)), zeta = (beta - alpha) / (2 * size);
    double tangent = copysign(1, zeta) / (fabs(zeta) + sqrt(1 + zeta * zeta));
    double cosine = 1 / sqrt(1 + tangent * tangent);
    double complex sine = cosine * tangent / size * gamma;
    Matrix *both[] = {rows, mixing};
    for (int m = 0; m < 2; m++)
        FOR_COLOURS (k) {
            double complex first = both[m]->e[i][k], second = both[m]->e[j][k];
            both[m]->e[i][k] = cosine * first - conj(sine) * second;
            both[m]->e[j][k] = sine * first + cosine * second;
        }
    return true;
}

// Replaces row i, which is zero, with a unit vector orthogonal to the others, each unit or zero.
static void complete_row(Matrix *rows, int i) {
    FOR_COLOURS (axis) {
        Matrix trial = IDENTITY;
        FOR_COLOURS (j)
            row_orthogonalise(trial.e[axis], rows->e[j]);
        // The squared remainders of the three axes add up to at least 1.
        if (row_normalise(trial.e[axis]) > 0.5) {
            FOR_COLOURS (k)
                rows->e[i][k] = trial.e[axis][k];
            return;
        }
    }
}

// One-sided Jacobi: rotate until the rows of left^dag a are orthogonal. It never forms a^dag a, so
// it loses nothing on small or equal singular values.
Svd singular_values(const Matrix *a) {
    constexpr int MAX_SWEEPS = 30;
    Matrix rows = *a, mixing = IDENTITY;
    bool rotated = true;
    for (int sweep = 0; rotated && sweep < MAX_SWEEPS; sweep++) {
        rotated = false;
        for (int i = 0; i < COLOURS; i++)
            for (int j = i + 1; j < COLOURS; j++)
                rotated |= jacobi_rotate(&rows, &mixing, i, j);
    }
    Svd svd = {.left = adjoint(mixing)};
    FOR_COLOURS (i)
        if (creal(row_dot(rows.e[i], rows.e[i])) < NEGLIGIBLE)
            rows.e[i][0] = rows.e[i][1] = rows.e[i][2] = 0;
        else
            svd.values[i] = row_normalise(rows.e[i]);
    FOR_COLOURS (i)
        if (svd.values[i] == 0)
            complete_row(&rows, i);
    svd.right = adjoint(rows);
    return svd;
}
