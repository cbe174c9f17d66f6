// With y = (x + low) / (x + high), scaled to end at 1, every function is y^power on [exp(-span),
// 1], and a Moebius map keeps a rational function's degree. The best approximation of degree n
// interpolates at 2n + 1 nodes, which Maehly's form of the Remez iteration moves until the error's
// peaks between them are level. Only the interpolation needs more than double precision.
#include "physics/remez.h"

#include "physics/error.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

constexpr int BITS = 448;
constexpr int MAX_NODES = 2 * MAX_POLES + 1;
constexpr int MAX_SWEEPS = 40;
#define NEAREST MPFR_RNDN

typedef struct {
    double power, span;
    int count;           // of nodes
    double t[MAX_NODES]; // their ln y, rising
    // Thiele's fraction, r(y) = a_0 + (y - y_0) / (a_1 + (y - y_1) / (a_2 + ...)).
    mpfr_t y[MAX_NODES], a[MAX_NODES];
} Interpolant;

double power_value(const PowerFunction *function, double x) {
    double below = isinf(function->high) ? 1 : x + function->high;
    return pow((x + function->low) / below, function->power);
}

static double span_of(const PowerFunction *f) {
    if (isinf(f->high))
        return log1p(f->upper / f->low);
    return log1p(f->upper * (f->high - f->low) / (f->low * (f->upper + f->high)));
}

static double arithmetic_geometric_mean(double b) {
    double a = 1;
    for (int i = 0; i < 16; i++) {
        double mean = (a + b) / 2;
        b = sqrt(a * b);
        a = mean;
    }
    return a;
}

// Zolotarev's error for the square root, 4 q^(2n + 1), holds for any power with a factor of sin.
int remez_pole_estimate(const PowerFunction *function, double error) {
    if (function->power == -1)
        return 1;
    double span = span_of(function);
    double rate = M_PI * arithmetic_geometric_mean(exp(-span / 2)) /
                  arithmetic_geometric_mean(sqrt(-expm1(-span)));
    double nodes = log(4 * sin(M_PI * fabs(function->power)) / error) / rate;
    return (int)fmax(1, ceil((nodes - 1) / 2));
}

static void init_all(mpfr_t *numbers, int count) {
    for (int i = 0; i < count; i++) {
        mpfr_init2(numbers[i], BITS);
        mpfr_set_zero(numbers[i], 1);
    }
}

static void clear_all(mpfr_t *numbers, int count) {
    for (int i = 0; i < count; i++)
        mpfr_clear(numbers[i]);
}

// Zolotarev's nodes, which are evenly spaced in an elliptic integral over t.
static void place_nodes(Interpolant *r) {
    constexpr int SLICES = 512;
    double integral[SLICES + 1] = {};
    for (int i = 0; i < SLICES; i++) {
        double angle = M_PI * (i + 0.5) / SLICES, t = -r->span * (1 + cos(angle)) / 2;
        integral[i + 1] = integral[i] + sin(angle) / sqrt(expm1(t) * expm1(-r->span - t));
    }
    for (int k = 0, i = 0; k < r->count; k++) {
        double goal = integral[SLICES] * (k + 0.5) / r->count;
        while (i < SLICES - 1 && integral[i + 1] < goal)
            i++;
        double slices = i + (goal - integral[i]) / (integral[i + 1] - integral[i]);
        r->t[k] = -r->span * (1 + cos(M_PI * slices / SLICES)) / 2;
    }
}

static void exact_point(double t, double power, mpfr_t y, mpfr_t value) {
    mpfr_set_d(y, t, NEAREST);
    mpfr_mul_d(value, y, power, NEAREST);
    mpfr_exp(y, y, NEAREST);
    mpfr_exp(value, value, NEAREST);
}

static void interpolate(Interpolant *r) {
    MPFR_DECL_INIT(gap, BITS);
    for (int k = 0; k < r->count; k++) {
        exact_point(r->t[k], r->power, r->y[k], r->a[k]);
        for (int j = 0; j < k; j++) {
            mpfr_sub(gap, r->y[k], r->y[j], NEAREST);
            mpfr_sub(r->a[k], r->a[k], r->a[j], NEAREST);
            mpfr_div(r->a[k], gap, r->a[k], NEAREST);
        }
    }
}

static double error_at(const Interpolant *r, double t) {
    MPFR_DECL_INIT(y, BITS);
    MPFR_DECL_INIT(exact, BITS);
    MPFR_DECL_INIT(value, BITS);
    MPFR_DECL_INIT(gap, BITS);
    exact_point(t, r->power, y, exact);
    mpfr_set(value, r->a[r->count - 1], NEAREST);
    for (int k = r->count - 2; k >= 0; k--) {
        mpfr_sub(gap, y, r->y[k], NEAREST);
        mpfr_div(value, gap, value, NEAREST);
        mpfr_add(value, value, r->a[k], NEAREST);
    }
    mpfr_div(value, value, exact, NEAREST);
    mpfr_sub_ui(value, value, 1, NEAREST);
    return fabs(mpfr_get_d(value, NEAREST));
}

// The error's peak just before node j: at an end of the range, or on a parabola between two nodes.
static double find_peak(const Interpolant *r, int j, double *place) {
    if (j == 0 || j == r->count) {
        *place = j ? 0 : -r->span;
        return error_at(r, *place);
    }
    double middle = (r->t[j - 1] + r->t[j]) / 2, reach = (r->t[j] - r->t[j - 1]) / 10;
    double left = error_at(r, middle - reach), right = error_at(r, middle + reach);
    double offset = (right - left) / (2 * (2 * error_at(r, middle) - left - right));
    *place = middle + reach * fmax(-3, fmin(3, offset));
    return error_at(r, *place);
}

// One Newton step toward level peaks. The error is a slowly varying multiple of the product of
// tanh((t - t_k) / 4) over the nodes, which gives the Jacobian.
static void move_nodes(Interpolant *r, const double *places, const double *peaks) {
    int size = r->count + 1;
    gsl_matrix *jacobian = gsl_matrix_alloc(size, size);
    gsl_permutation *order = gsl_permutation_alloc(size);
    double moves[MAX_NODES + 1];
    for (int j = 0; j < size; j++) {
        for (int k = 0; k < r->count; k++)
            gsl_matrix_set(jacobian, j, k, 0.5 / sinh((places[j] - r->t[k]) / 2));
        gsl_matrix_set(jacobian, j, r->count, 1);
        moves[j] = log(peaks[j] / peaks[0]);
    }
    gsl_vector_view view = gsl_vector_view_array(moves, size);
    int sign;
    gsl_linalg_LU_decomp(jacobian, order, &sign);
    gsl_linalg_LU_svx(jacobian, order, &view.vector);
    double damping = 1; // no node may pass a peak
    for (int k = 0; k < r->count; k++)
        damping = fmin(damping, 0.7 * fabs((places[k + (moves[k] > 0)] - r->t[k]) / moves[k]));
    for (int k = 0; k < r->count; k++)
        r->t[k] += damping * moves[k];
    gsl_permutation_free(order);
    gsl_matrix_free(jacobian);
}

// Returns a bound on the error.
static double level_peaks(Interpolant *r) {
    place_nodes(r);
    for (int sweep = 1;; sweep++) {
        interpolate(r);
        double places[MAX_NODES + 1] = {}, peaks[MAX_NODES + 1] = {};
        double highest = 0, lowest = INFINITY;
        for (int j = 0; j <= r->count; j++) {
            peaks[j] = find_peak(r, j, &places[j]);
            highest = fmax(highest, peaks[j]);
            lowest = fmin(lowest, peaks[j]);
        }
        if (highest < 1.002 * lowest || sweep == MAX_SWEEPS)
            return 1.002 * highest;
        move_nodes(r, places, peaks);
    }
}

// The coefficients of r's numerator and denominator, by rising power; both start as zeroes.
static void expand(const Interpolant *r, mpfr_t *numerator, mpfr_t *denominator) {
    MPFR_DECL_INIT(next, BITS);
    mpfr_set(numerator[0], r->a[r->count - 1], NEAREST);
    mpfr_set_ui(denominator[0], 1, NEAREST);
    for (int k = r->count - 2; k >= 0; k--)
        for (int i = r->count / 2; i >= 0; i--) {
            mpfr_mul(next, r->y[k], denominator[i], NEAREST);
            mpfr_fms(next, r->a[k], numerator[i], next, NEAREST);
            if (i)
                mpfr_add(next, next, denominator[i - 1], NEAREST);
            mpfr_set(denominator[i], numerator[i], NEAREST);
            mpfr_set(numerator[i], next, NEAREST);
        }
}

static void horner(mpfr_t *polynomial, int degree, mpfr_t y, mpfr_t value, mpfr_t slope) {
    mpfr_set(value, polynomial[degree], NEAREST);
    mpfr_set_zero(slope, 1);
    for (int i = degree - 1; i >= 0; i--) {
        mpfr_fma(slope, slope, y, value, NEAREST);
        mpfr_fma(value, value, y, polynomial[i], NEAREST);
    }
}

// Divides out the largest root. All are real, so Newton's method falls on it from any `root` above.
static void take_root(mpfr_t *polynomial, int degree, mpfr_t root) {
    MPFR_DECL_INIT(step, BITS);
    MPFR_DECL_INIT(slope, BITS);
    for (int i = 0; i < 1000; i++) {
        horner(polynomial, degree, root, step, slope);
        mpfr_div(step, step, slope, NEAREST);
        mpfr_sub(root, root, step, NEAREST);
        mpfr_div(step, step, root, NEAREST);
        if (fabs(mpfr_get_d(step, NEAREST)) < 1e-60)
            break;
    }
    for (int i = degree - 1; i > 0; i--)
        mpfr_fma(polynomial[i], polynomial[i + 1], root, polynomial[i], NEAREST);
    for (int i = 0; i < degree; i++)
        mpfr_swap(polynomial[i], polynomial[i + 1]);
}

// With y = (x + low) / (c x + d), turns residue / (y - root) into a pole in x and a constant.
static Pole map_pole(double low, mpfr_t c, mpfr_t d, mpfr_t root, mpfr_t residue, mpfr_t constant) {
    MPFR_DECL_INIT(scale, BITS);
    MPFR_DECL_INIT(shift, BITS);
    MPFR_DECL_INIT(weight, BITS);
    mpfr_mul(scale, root, c, NEAREST);
    mpfr_ui_sub(scale, 1, scale, NEAREST);
    mpfr_mul(shift, root, d, NEAREST);
    mpfr_d_sub(shift, low, shift, NEAREST);
    mpfr_div(shift, shift, scale, NEAREST);
    mpfr_div(scale, residue, scale, NEAREST);
    mpfr_fma(constant, scale, c, constant, NEAREST);
    mpfr_mul(weight, c, shift, NEAREST);
    mpfr_sub(weight, d, weight, NEAREST);
    mpfr_mul(weight, weight, scale, NEAREST);
    return (Pole){.shift = mpfr_get_d(shift, NEAREST), .residue = mpfr_get_d(weight, NEAREST)};
}

static void partial_fractions(const Interpolant *r, const PowerFunction *f, Rational *result) {
    enum { C, D, FACTOR, CONSTANT, ROOT, RESIDUE, VALUE, SLOPE, SCALARS };
    int n = r->count / 2;
    mpfr_t numerator[MAX_POLES + 1], denominator[MAX_POLES + 1], rest[MAX_POLES + 1], s[SCALARS];
    init_all(numerator, n + 1);
    init_all(denominator, n + 1);
    init_all(rest, n + 1);
    init_all(s, SCALARS);
    expand(r, numerator, denominator);
    for (int i = 0; i <= n; i++)
        mpfr_set(rest[i], denominator[i], NEAREST);

    // f = (top y)^power, where top is f's base at the upper end.
    bool ratio = !isinf(f->high);
    double top = (f->upper + f->low) / (ratio ? f->upper + f->high : 1);
    mpfr_set_d(s[C], ratio ? top : 0, NEAREST);
    mpfr_set_d(s[D], top, NEAREST);
    mpfr_set_d(s[FACTOR], f->power, NEAREST);
    mpfr_pow(s[FACTOR], s[D], s[FACTOR], NEAREST);
    mpfr_mul_d(s[D], s[D], ratio ? f->high : 1, NEAREST);

    mpfr_div(s[CONSTANT], numerator[n], denominator[n], NEAREST);
    mpfr_mul(s[CONSTANT], s[CONSTANT], s[FACTOR], NEAREST);
    for (int i = 0; i < n; i++) {
        take_root(rest, n - i, s[ROOT]);
        horner(numerator, n, s[ROOT], s[RESIDUE], s[SLOPE]);
        horner(denominator, n, s[ROOT], s[VALUE], s[SLOPE]);
        mpfr_div(s[RESIDUE], s[RESIDUE], s[SLOPE], NEAREST);
        mpfr_mul(s[RESIDUE], s[RESIDUE], s[FACTOR], NEAREST);
        result->poles[i] = map_pole(f->low, s[C], s[D], s[ROOT], s[RESIDUE], s[CONSTANT]);
    }
    result->constant = mpfr_get_d(s[CONSTANT], NEAREST);
    result->upper = f->upper;
    result->pole_count = n;
    clear_all(numerator, n + 1);
    clear_all(denominator, n + 1);
    clear_all(rest, n + 1);
    clear_all(s, SCALARS);
}

bool remez(const PowerFunction *function, double error, Rational *result) {
    *result = (Rational){.upper = INFINITY, .pole_count = 1};
    if (function->power == -1) {
        bool ratio = !isinf(function->high);
        result->constant = ratio;
        result->poles[0].shift = function->low;
        result->poles[0].residue = ratio ? function->high - function->low : 1;
        return true;
    }
    Interpolant *r = allocate(1, sizeof *r);
    r->power = function->power;
    r->span = span_of(function);
    init_all(r->y, MAX_NODES);
    init_all(r->a, MAX_NODES);
    bool found = false;
    for (int n = remez_pole_estimate(function, 1.1 * error); !found && n <= MAX_POLES; n++) {
        r->count = 2 * n + 1;
        found = level_peaks(r) <= error;
    }
    if (found)
        partial_fractions(r, function, result);
    clear_all(r->y, MAX_NODES);
    clear_all(r->a, MAX_NODES);
    free(r);
    return found;
}
