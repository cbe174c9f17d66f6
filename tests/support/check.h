// cmocka, with the headers that it needs first, and assertions on real numbers and texts.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// The analyser cannot see that a failed assertion leaves the test.
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : unreachable())
#define assert_non_null(pointer) assert_true(pointer)
#endif

// Fails unless |actual - expected| <= tolerance; a NaN always fails.
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *expression,
                const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_contains(const char *text, const char *part, const char *file, int line);

// Fails if two series of unit Gaussians, or their squares, are correlated by 5 standard deviations.
void assert_independent(const double *a, const double *b, int count);
