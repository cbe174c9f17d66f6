#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void check_near(double actual, double expected, double tolerance, const char *expression,
                const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.16g, not within %.3g of %.16g\n", expression, actual, tolerance, expected);
    _fail(file, line);
}

void assert_independent(const double *a, const double *b, int count) {
    double product = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        product += a[i] * b[i];
        squares += (a[i] * a[i] - 1) * (b[i] * b[i] - 1) / 2;
    }
    assert_near(product, 0, 5 * sqrt(count));
    assert_near(squares, 0, 5 * sqrt(count));
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part))
        return;
    fprintf(stderr, "%s\n", text);
    print_error("'%s' is not in that text\n", part);
    _fail(file, line);
}
