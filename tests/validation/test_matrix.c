// The reference's 3x3 algebra on the inputs where closed formulas fail.
#include "tests/support/backends.h"
#include "validation/reference/state.h"

#include <math.h>

static Matrix gaussian_matrix(int seed) {
    Matrix m;
    for (int i = 0; i < COLOURS * COLOURS; i++)
        m.e[i / COLOURS][i % COLOURS] = gaussian_pair(test_noise(1), seed, i);
    return m;
}

static Matrix random_unitary(int seed) {
    return project_su3(project_su3(gaussian_matrix(seed)));
}

static double distance(Matrix a, Matrix b) {
    accumulate(&a, -1, b);
    return sqrt(overlap(&a, &a));
}

// left diag(values) right^dag
static Matrix compose(const Matrix *left, const double complex values[COLOURS],
                      const Matrix *right) {
    Matrix diagonal = {{{values[0], 0, 0}, {0, values[1], 0}, {0, 0, values[2]}}};
    Matrix product = mul(left, &diagonal);
    return mul_adj(&product, right);
}

static void singular_values_of_any_rank(void **) {
    static const double complex SPECTRA[][COLOURS] = {
        {1, 0.5, 0.2},  {1, 1, 1},         {1, 1 + 1e-9, 1 - 1e-9},
        {1, 0.7, 1e-9}, {1, 1e-12, 1e-12}, {1, 1, 0},
        {0, 1, 0},      {0, 0, 0}};
    for (int kind = 0; kind < COUNT_OF(SPECTRA); kind++)
        for (int seed = 0; seed < 200; seed++) {
            Matrix left = seed ? random_unitary(seed) : IDENTITY;
            Matrix right = seed ? random_unitary(1000 + seed) : IDENTITY;
            Matrix a = compose(&left, SPECTRA[kind], &right);
            Svd svd = singular_values(&a);
            const double complex values[] = {svd.values[0], svd.values[1], svd.values[2]};
            assert_near(distance(compose(&svd.left, values, &svd.right), a), 0, 1e-14);
            assert_near(distance(mul_adj(&svd.left, &svd.left), IDENTITY), 0, 1e-14);
            assert_near(distance(mul_adj(&svd.right, &svd.right), IDENTITY), 0, 1e-14);
        }
}

static void exponential_of_known_eigenvalues(void **) {
    const double sizes[] = {0, 1e-9, 0.01, 0.9, 30};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        double x = sizes[i];
        Matrix basis = random_unitary(i);
        Matrix a = compose(&basis, (double complex[]){I * x, I * x, -2 * I * x}, &basis);
        Matrix expected =
            compose(&basis, (double complex[]){cexp(I * x), cexp(I * x), cexp(-2 * I * x)}, &basis);
        assert_near(distance(exponential(&a), expected), 0, 4e-15 * (1 + x));
    }
}

static void generators_are_orthonormal(void **) {
    for (int a = 0; a < GENERATORS; a++) {
        Algebra unit = {};
        unit.e[a] = 1;
        Matrix generator = algebra_to_matrix(&unit);
        assert_near(distance(adjoint(generator), generator), 0, 0);
        assert_near(cabs(trace(generator)), 0, 1e-16);
        Algebra components = matrix_to_algebra(&generator);
        for (int b = 0; b < GENERATORS; b++)
            assert_near(components.e[b], a == b, 1e-15);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_values_of_any_rank),
        cmocka_unit_test(exponential_of_known_eigenvalues),
        cmocka_unit_test(generators_are_orthonormal),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
