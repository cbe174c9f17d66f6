// A kick samples a force that oscillates along the trajectory, so a term adds to the variance of dH
// its squared force times h^2 (h frequency)^(2 order - 2). A quark term's force and frequencies
// follow from the density of A's eigenvalues, if a link couples all pairs of modes alike. The model
// needs only to rank plans: the tuner takes its overall scale from the dH that it sees.
#include "physics/forecast.h"

#include "physics/integrator.h"

#include <math.h>

static const double TOP_MASS = 2, TOP_EIGENVALUE = 3.5, PROBE_TOLERANCE = 2e-5;

// The variance's coefficients, fitted to runs with one term on the coarse level, and the largest
// step times frequency that leaves a margin to the scheme's instability.
static const struct {
    double gauge, quarks, stable;
} ERRORS[INTEGRATOR_COUNT] = {
    [INTEGRATOR_LEAPFROG] = {.gauge = 1e-1, .quarks = 1.4e-2, .stable = 1.5},
    [INTEGRATOR_OMELYAN] = {.gauge = 5e-4, .quarks = 1e-4, .stable = 2.0},
    [INTEGRATOR_OMF4] = {.gauge = 1e-8, .quarks = 1e-8, .stable = 2.8},
    [INTEGRATOR_FORCE_GRADIENT] = {.gauge = 1e-5, .quarks = 5e-7, .stable = 2.6},
};

// Over the gauge field's mean squared frequency: its largest, and that at which it shakes the
// quarks' force.
static const double GAUGE_TOP = 3, GAUGE_SHAKE = 4;

// The work of each operation, as milliseconds at 32^4 on a GPU that is bound by its memory.
typedef struct {
    double iteration; // of one source
    double smearing;  // with its chain rule
    double outer_products, gauge_force, drift;
} Costs;

// Up to four sources share a pass over the links, each adding this much to its cost.
static const double SHARED_SOURCE = 0.25;
enum { SHARED_SOURCES = 4 };

// The heat bath and the action together, in solves of the force: each takes over 1.5 times the
// iterations, at three times the cost.
static const double ACTION_SOLVES = 9;

static Costs costs_of(const Theory *theory) {
    GaugeAction gauge = theory_gauge_action(theory);
    Costs costs = {.iteration = 0.12, .smearing = 1, .outer_products = 2, .drift = 0.5};
    costs.gauge_force = gauge.parallelogram != 0 ? 5 : gauge.rectangle != 0 ? 2.3 : 0.7;
    if (theory->smearing.kind == SMEARING_STOUT)
        costs.smearing += 5 * theory->smearing.stout_steps;
    if (theory->smearing.kind == SMEARING_HISQ) {
        costs.iteration = 0.25;
        costs.smearing = 45;
        costs.outer_products = 4;
    }
    return costs;
}

static int lightest_flavour(const Theory *theory) {
    int lightest = 0;
    for (int f = 1; f < theory->flavour_count; f++)
        if (theory->flavours[f].mass < theory->flavours[lightest].mass)
            lightest = f;
    return lightest;
}

int survey_masses(const Theory *theory, double masses[MAX_PROBES]) {
    if (!theory->flavour_count)
        return 0;
    masses[0] = theory->flavours[lightest_flavour(theory)].mass;
    double span = log(TOP_MASS / masses[0]);
    int count = (int)fmin(MAX_PROBES, 1 + ceil(fmax(0, span)));
    for (int k = 1; k < count; k++)
        masses[k] = masses[0] * exp(span * k / (count - 1));
    return count;
}

Survey survey_prior(const Theory *theory, const Lattice *lattice) {
    // In equilibrium the squared force equals the action's Laplacian, which is a sum of loops.
    GaugeAction gauge = theory_gauge_action(theory);
    double plaquette = fmax(0.2, 1 - 2.5 / fmax(gauge.plaquette, 1));
    double loops = 6 * gauge.plaquette * plaquette + 18 * gauge.rectangle * pow(plaquette, 1.85);
    Survey survey = {.gauge_force = fmax(1, 8.0 / 3 * loops)};

    bool smeared = theory->smearing.kind != SMEARING_NONE;
    double masses[MAX_PROBES], density = smeared ? 0.02 : 0.3;
    int count = survey_masses(theory, masses);
    for (int k = 0; k < MAX_PROBES; k++) {
        double m = k < count ? masses[k] : TOP_MASS, odds = density * m + 0.7 * m * m;
        survey.low_modes[k] = odds / (1 + odds);
        survey.iterations[k] = fmin(3 + 11 / m, pseudofermion_size(lattice));
        survey.force_strengths[k] = smeared ? 1 : 2;
    }
    return survey;
}

bool survey_spectrum(Backend *backend, const Theory *theory, const MdSettings *plan, Noise noise,
                     Survey *survey) {
    double masses[MAX_PROBES];
    int count = survey_masses(theory, masses);
    if (!count)
        return true;
    QuarkField *source = backend->new_quark(backend, EVEN);
    backend->fill_quark(backend, source,
                        &(Source){.stride = {1, 1, 1, 1}, .gaussian = true, .noise = noise});
    double norm = creal(backend->dot(backend, source, source));
    Rational functions[MAX_PROBES];
    Solve solves[MAX_PROBES];
    for (int k = 0; k < count; k++) {
        double shift = masses[k] * masses[k];
        functions[k] = (Rational){.upper = INFINITY, .pole_count = 1};
        functions[k].poles[0] = (Pole){shift, shift, PROBE_TOLERANCE};
        solves[k] = (Solve){.dirac = theory_dirac(theory, lightest_flavour(theory)),
                            .function = &functions[k],
                            .source = source,
                            .max_iterations = plan->max_iterations};
    }
    backend->solve(backend, solves, count, plan->force_precision);
    backend->free_quark(backend, source);
    bool good = !backend->error.status;
    for (int k = 0; k < count; k++) {
        survey->low_modes[k] = solves[k].form / norm;
        survey->iterations[k] = 1 + solves[k].iterations;
        good = good && solves[k].converged && isfinite(survey->low_modes[k]) &&
               survey->low_modes[k] > 0;
    }
    return good;
}

// Interpolates one of a survey's lists on logarithmic axes; it is constant beyond the ends.
static double at_mass(const Model *model, const double *values, double mass) {
    int k = 0;
    while (k + 1 < model->mass_count && model->masses[k + 1] <= mass)
        k++;
    if (k + 1 >= model->mass_count || mass <= model->masses[k])
        return values[k];
    double part = log(mass / model->masses[k]) / log(model->masses[k + 1] / model->masses[k]);
    return values[k] * pow(values[k + 1] / values[k], part);
}

// Fits the shares to low_modes by Richardson-Lucy steps, which keep them positive and smooth.
static void unfold_spectrum(Model *model) {
    double kernel[MAX_PROBES][SPECTRUM_BINS];
    double lowest = pow(fmin(model->masses[0], 0.3) / 2, 2);
    for (int j = 0; j < SPECTRUM_BINS; j++) {
        double x = lowest * pow(TOP_EIGENVALUE / lowest, j / (SPECTRUM_BINS - 1.0));
        model->eigenvalues[j] = x;
        model->shares[j] = x + 0.1 * sqrt(x);
        for (int k = 0; k < model->mass_count; k++)
            kernel[k][j] = 1 / (1 + x / pow(model->masses[k], 2)) / model->survey.low_modes[k];
    }
    for (int sweep = 0; sweep < 200; sweep++) {
        double fitted[MAX_PROBES] = {0}, total = 0;
        for (int k = 0; k < model->mass_count; k++)
            for (int j = 0; j < SPECTRUM_BINS; j++)
                fitted[k] += kernel[k][j] * model->shares[j];
        for (int j = 0; j < SPECTRUM_BINS; j++) {
            double wanted = 0, weight = 0;
            for (int k = 0; k < model->mass_count; k++) {
                wanted += kernel[k][j] / fitted[k];
                weight += kernel[k][j];
            }
            total += model->shares[j] *= wanted / weight;
        }
        for (int j = 0; j < SPECTRUM_BINS; j++)
            model->shares[j] /= total;
    }
}

Model forecast_model(const Theory *theory, const Lattice *lattice, const Survey *survey) {
    Model model = {.theory = theory, .lattice = lattice, .survey = *survey};
    model.mass_count = survey_masses(theory, model.masses);
    if (model.mass_count)
        unfold_spectrum(&model);
    return model;
}

// A term's squared force and squared frequency at unit strength, by the lower mode of each pair.
typedef struct {
    double force[SPECTRUM_BINS], frequency[SPECTRUM_BINS];
} Response;

static Response response_of(const Model *model, const Term *term) {
    const double *x = model->eigenvalues, *w = model->shares;
    PowerFunction function = term_function(term, INFINITY);
    double f[SPECTRUM_BINS], log_slopes[SPECTRUM_BINS], mean = 0;
    for (int i = 0; i < SPECTRUM_BINS; i++) {
        f[i] = power_value(&function, x[i]);
        log_slopes[i] = -function.power * (1 / (x[i] + function.low) - 1 / (x[i] + function.high));
        mean += term->pseudofermions * w[i] * x[i] * log_slopes[i];
    }
    Response response = {0};
    for (int i = 0; i < SPECTRUM_BINS; i++)
        for (int j = 0; j < SPECTRUM_BINS; j++) {
            double slope = i == j ? f[i] * log_slopes[i] : fabs((f[i] - f[j]) / (x[i] - x[j]));
            response.frequency[i] += w[j] * slope / f[j];
            response.force[i < j ? i : j] +=
                term->pseudofermions * w[i] * w[j] * (x[i] + x[j]) * slope * slope / (f[i] * f[j]);
        }
    // The determinant's own force, which no number of pseudofermions averages away.
    response.force[SPECTRUM_BINS - 1] += 0.07 * mean * mean;
    return response;
}

// The mass that stands for a term in the list of strengths.
static double central_mass(const Term *term) {
    return sqrt(term->mass * fmin(term->over, fmax(term->mass, TOP_MASS)));
}

void forecast_calibrate(const Model *model, const MdSettings *plan, const double *forces,
                        Survey *survey) {
    Term terms[MAX_TERMS];
    int count = terms_of(model->theory, plan, terms);
    double sums[MAX_PROBES] = {0}, weights[MAX_PROBES] = {0};
    for (int t = 0; t < count; t++) {
        Response response = response_of(model, &terms[t]);
        double shape = 1e-300;
        for (int i = 0; i < SPECTRUM_BINS; i++)
            shape += response.force[i];
        double strength = fmax(1e-2, fmin(1e2, forces[t] * forces[t] / shape));
        for (int k = 0; k < model->mass_count; k++) {
            double weight = 1 / (0.1 + pow(log(model->masses[k] / central_mass(&terms[t])), 4));
            sums[k] += weight * log(strength);
            weights[k] += weight;
        }
    }
    for (int k = 0; k < model->mass_count; k++)
        survey->force_strengths[k] = exp(sums[k] / weights[k]);
}

// What the terms of one level add up to.
typedef struct {
    double error;     // the variance on a link at a step of 1
    double frequency; // the highest
    double cost;      // of a kick
} Load;

static void add_quark_load(const Model *model, const Term *term, int integrator, Load *load) {
    Response response = response_of(model, term);
    double strength = at_mass(model, model->survey.force_strengths, central_mass(term));
    double shake = GAUGE_SHAKE * model->survey.gauge_force / GENERATORS, modes = 0;
    for (int i = 0; i < SPECTRUM_BINS; i++) {
        double own = strength * response.frequency[i], squared = shake + own;
        load->error += ERRORS[integrator].quarks * strength * response.force[i] * squared *
                       (SCHEMES[integrator].order == 4 ? squared * squared : 1);
        // A mode that turns up in one field of ten must not make the steps unstable.
        modes += model->shares[i] * pseudofermion_size(model->lattice);
        if (modes > 0.1)
            load->frequency = fmax(load->frequency, sqrt(own));
    }
}

// The cost of solving for the terms on one level, or on all if that is negative. A ladder's terms
// come slowest first, so the first source of each pass sets its length.
static double solve_cost(const Model *model, const Term *terms, int count, int level) {
    Costs costs = costs_of(model->theory);
    double cost = 0;
    for (int t = 0, ladder = -1, sources = 0; t < count; t++) {
        if (level >= 0 && terms[t].level != level)
            continue;
        if (terms[t].ladder != ladder)
            sources = 0;
        ladder = terms[t].ladder;
        double solve = costs.iteration * at_mass(model, model->survey.iterations, terms[t].mass);
        for (int i = 0; i < terms[t].pseudofermions; i++)
            cost += costs.outer_products + solve * (sources++ % SHARED_SOURCES ? SHARED_SOURCE : 1);
    }
    return cost;
}

static Load level_load(const Model *model, const MdSettings *plan, const Term *terms, int count,
                       int level) {
    int integrator = plan_level(plan, level).integrator;
    Costs costs = costs_of(model->theory);
    Load load = {.cost = solve_cost(model, terms, count, level)};
    if (load.cost > 0)
        load.cost += costs.smearing;
    for (int t = 0; t < count; t++)
        if (terms[t].level == level)
            add_quark_load(model, &terms[t], integrator, &load);
    if (plan->gauge_level == level) {
        double squared = model->survey.gauge_force / GENERATORS;
        load.error += ERRORS[integrator].gauge * model->survey.gauge_force *
                      pow(squared, SCHEMES[integrator].order - 1);
        load.frequency = fmax(load.frequency, sqrt(GAUGE_TOP * squared));
        load.cost += costs.gauge_force;
    }
    return load;
}

Forecast forecast_plan(const Model *model, const MdSettings *plan) {
    Term terms[MAX_TERMS];
    int count = terms_of(model->theory, plan, terms);
    Costs costs = costs_of(model->theory);
    double links = DIMENSIONS * (double)lattice_volume(model->lattice);
    double gauge_frequency = sqrt(GAUGE_TOP * model->survey.gauge_force / GENERATORS);
    Forecast forecast = {.fixed_cost = ACTION_SOLVES * solve_cost(model, terms, count, -1)};

    double h = plan->length, steps = 1; // this level's, if there were one outer step
    for (int l = 0; l <= plan->level_count; l++) {
        Level level = plan_level(plan, l);
        const Scheme *scheme = &SCHEMES[level.integrator];
        h /= l ? level.steps : 1;
        steps *= l ? level.steps : 1;
        Load load = level_load(model, plan, terms, count, l);
        *(scheme->order == 2 ? &forecast.second_order : &forecast.fourth_order) +=
            links * load.error * pow(h, 2 * scheme->order);
        forecast.fixed_cost += load.cost;
        forecast.step_cost += steps * scheme->drifts * load.cost;
        if (scheme->gradient != 0)
            forecast.step_cost += steps * (load.cost + 2 * costs.drift);

        double longest = scheme->drift[scheme->drifts / 2];
        // Kicks that come half a period apart resonate with the gauge field.
        double stable = fmax(load.frequency / ERRORS[level.integrator].stable,
                             load.cost > 0 ? longest * gauge_frequency / 2 : 0);
        forecast.fewest_steps = fmax(forecast.fewest_steps, h * stable);
        h *= longest;
        steps *= scheme->drifts;
    }
    forecast.step_cost += steps * costs.drift;
    return forecast;
}

double forecast_variance(const Forecast *forecast, double steps) {
    double h4 = 1 / (steps * steps * steps * steps);
    return h4 * (forecast->second_order + h4 * forecast->fourth_order);
}
