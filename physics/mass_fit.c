#include "physics/mass_fit.h"

#include "physics/error.h"

#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>
#include <stdlib.h>

// Two fits agree if they differ by less than this many errors of their difference.
static const double PLATEAU_PULL = 2.5;

// The distances from `from` to before `from + count`, each averaged with its mirror image.
static Samples fold(const Samples *correlator, int from, int count) {
    int extent = correlator->width;
    Samples folded = samples_like(correlator, count);
    for (int64_t i = 0; i < folded.count; i++) {
        const double *row = correlator->values + i * extent;
        for (int t = from; t < from + count; t++)
            folded.values[i * count + t - from] = (row[t] + row[(extent - t) % extent]) / 2;
    }
    return folded;
}

static double mass_from_neighbours(const double *c, const void *) {
    return acosh((c[0] + c[2]) / (2 * c[1]));
}

Samples effective_mass(const Samples *correlator, int t) {
    Samples neighbours = fold(correlator, t - 1, 3);
    Samples mass = samples_derive(&neighbours, mass_from_neighbours, nullptr);
    samples_free(&neighbours);
    return mass;
}

// The fit is to ln C, which spans no decades, with the parameters ln A and m.
typedef struct {
    Samples folded;
    int half, from;
    double *mean, *weight; // of ln C at each distance up to `half`; the weight is 1 / error
} Fit;

static double log_cosh(double x) {
    return fabs(x) + log1p(exp(-2 * fabs(x))) - M_LN2;
}

static int residuals(const gsl_vector *parameters, void *context, gsl_vector *out) {
    const Fit *fit = context;
    double amplitude = gsl_vector_get(parameters, 0), mass = gsl_vector_get(parameters, 1);
    for (int t = fit->from; t <= fit->half; t++) {
        double model = amplitude + log_cosh(mass * (fit->half - t));
        gsl_vector_set(out, t - fit->from, (model - fit->mean[t]) * fit->weight[t]);
    }
    return GSL_SUCCESS;
}

static int jacobian(const gsl_vector *parameters, void *context, gsl_matrix *out) {
    const Fit *fit = context;
    double mass = gsl_vector_get(parameters, 1);
    for (int t = fit->from; t <= fit->half; t++) {
        int distance = fit->half - t;
        gsl_matrix_set(out, t - fit->from, 0, fit->weight[t]);
        gsl_matrix_set(out, t - fit->from, 1, distance * tanh(mass * distance) * fit->weight[t]);
    }
    return GSL_SUCCESS;
}

// How the fitted mass answers a change of each point, from the normal equations.
static Samples project_mass(const Fit *fit, gsl_multifit_nlinear_workspace *solver) {
    const gsl_matrix *slopes = gsl_multifit_nlinear_jac(solver);
    double covariance[4];
    gsl_matrix_view view = gsl_matrix_view_array(covariance, 2, 2);
    gsl_multifit_nlinear_covar(slopes, 0, &view.matrix);
    double *gradient = allocate(fit->half + 1, sizeof(double));
    double mass = gsl_vector_get(gsl_multifit_nlinear_position(solver), 1);
    for (int t = fit->from; t <= fit->half; t++)
        gradient[t] = (covariance[2] * gsl_matrix_get(slopes, t - fit->from, 0) +
                       covariance[3] * gsl_matrix_get(slopes, t - fit->from, 1)) *
                      copysign(fit->weight[t], mass) * exp(-fit->mean[t]);
    Samples projected = samples_project(&fit->folded, fabs(mass), gradient);
    free(gradient);
    return projected;
}

static Samples fit_from(Fit *fit, int from) {
    fit->from = from;
    double fall = fit->mean[from] - fit->mean[fit->half];
    bool usable = fall > 0;
    for (int t = from; t <= fit->half; t++)
        usable = usable && isfinite(fit->mean[t]) && isfinite(fit->weight[t]);
    if (!usable)
        return samples_create(fit->folded.replicas, 0, 1);

    gsl_multifit_nlinear_fdf problem = {
        .f = residuals, .df = jacobian, .n = fit->half - from + 1, .p = 2, .params = fit};
    gsl_multifit_nlinear_parameters method = gsl_multifit_nlinear_default_parameters();
    gsl_multifit_nlinear_workspace *solver =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &method, problem.n, problem.p);
    // The curve through both ends.
    double guess[] = {fit->mean[fit->half], acosh(exp(fall)) / (fit->half - from)};
    gsl_vector_view start = gsl_vector_view_array(guess, 2);
    gsl_multifit_nlinear_init(&start.vector, &problem, solver);
    int reason = 0;
    gsl_multifit_nlinear_driver(200, 1e-12, 1e-12, 0, nullptr, nullptr, &reason, solver);
    // Without a reason the steps never settled; "no progress" means that the guess was the minimum.
    Samples mass = reason ? project_mass(fit, solver) : samples_create(fit->folded.replicas, 0, 1);
    gsl_multifit_nlinear_free(solver);
    return mass;
}

static bool masses_agree(const Samples *first, const Samples *second) {
    if (!first->count || !second->count)
        return first->count > 0;
    Samples difference = samples_like(first, 1);
    for (int64_t i = 0; i < first->count; i++)
        difference.values[i] = first->values[i] - second->values[i];
    Estimate estimate = gamma_method(&difference, 0);
    samples_free(&difference);
    return fabs(estimate.mean) <= PLATEAU_PULL * estimate.error + 1e-9;
}

// `masses` holds the fit for each start below `half`.
static bool plateau_from(const Samples *masses, int from, int half) {
    for (int later = from + 1; later < half; later++)
        if (!masses_agree(&masses[from], &masses[later]))
            return false;
    return from + 1 < half && masses[from + 1].count > 0;
}

MassFit mass_fit(const Samples *correlator, int from) {
    int half = correlator->width / 2;
    Fit fit = {.folded = fold(correlator, 0, half + 1),
               .half = half,
               .mean = allocate(half + 1, sizeof(double)),
               .weight = allocate(half + 1, sizeof(double))};
    for (int t = 0; t <= half; t++) {
        Estimate point = gamma_method(&fit.folded, t);
        fit.mean[t] = log(point.mean);
        fit.weight[t] = point.mean / point.error;
    }
    Samples *masses = allocate(half, sizeof(Samples));
    for (int start = 1; start < half; start++)
        masses[start] = fit_from(&fit, start);

    MassFit result = {.from = from};
    if (from > 0) {
        result.plateau = plateau_from(masses, from, half);
    } else {
        // What excited states remain at the earliest start is hidden by the errors, not absent.
        for (result.from = 1; result.from < half - 1 && !result.plateau; result.from++)
            result.plateau = plateau_from(masses, result.from, half);
    }
    result.mass = masses[result.from];
    for (int start = 1; start < half; start++)
        if (start != result.from)
            samples_free(&masses[start]);
    free(masses);
    free(fit.weight);
    free(fit.mean);
    samples_free(&fit.folded);
    return result;
}
