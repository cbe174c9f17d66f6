#include "tests/support/check.h"

#include <math.h>

void check_near(double actual, double expected, double tolerance, const char *expression,
                const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.16g, not within %.3g of %.16g\n", expression, actual, tolerance, expected);
    _fail(file, line);
}
