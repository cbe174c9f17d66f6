// A level's kicks are a quadrature rule for the integral of dS/dt = F . p, and dH is its error.
// Take dS/dt as random, with a Gaussian spectrum of some width. The error then has two parts: end
// terms, which go with the scheme's order, and the power at multiples of the steps' own frequency,
// which the rule mistakes for a constant. A quark term's force and width follow from the density of
// A's eigenvalues, if a link couples all pairs of modes alike, and are then scaled to measurements.
#include "physics/forecast.h"

#include <math.h>

static const double TOP_MASS = 2, TOP_EIGENVALUE = 3.5, PROBE_TOLERANCE = 2e-4;

constexpr int HARMONICS = 3;

static const struct {
    double ends;               // the coefficient of the leading Euler-Maclaurin term
    double aliases[HARMONICS]; // the rule's response to waves of 1, 2 and 3 periods a step
    double stable;             // the largest step times frequency, with a margin
    double spacing;            // the sum of its squared weights
} RULES[INTEGRATOR_COUNT] = {
    [INTEGRATOR_LEAPFROG] = {1.0 / 12, {1, 1, 1}, 1.5, 1},
    [INTEGRATOR_OMELYAN] = {0.007, {0.227, 1, 0.227}, 2.0, 0.526},
    [INTEGRATOR_OMF4] = {1e-5, {0.04, 0.70, 0.54}, 2.6, 1.10},
    [INTEGRATOR_FORCE_GRADIENT] = {1.0 / 2880, {1.0 / 3, 1, 1.0 / 3}, 2.6, 0.556},
};

// Over the gauge field's mean squared frequency: its largest, the squared width of its own dS/dt,
// and what it adds to that of the quarks.
static const double GAUGE_TOP = 3, GAUGE_WIDTH = 4.1, GAUGE_SHAKE = 4.5;

// A quark force's squared relative rate of change is about this floor plus this scale times the
// mean of the resolvent.
static const double SPEED_FLOOR = 5, SPEED_SCALE = 15;

// When a first-level HISQ link passes near a singular matrix, its projection turns by half a circle
// in a moment. The kicks miss or overweigh that, and the filter hides it, each in proportion to its
// time. So the variance of dH gains a rate, times the sum of the kicks' spacing and the filter's
// time, times the squared jump of the action: the noise's, which goes with the force, and the
// determinant's own. The rate is given for the gauge force at a lattice spacing of about 0.15 fm.
static const double SPIKE_RATE = 1e-5, SPIKE_GAUGE_FORCE = 52, SPIKE_POWER = 8;
static const double FILTER_TIME = 1; // over the filter's square root

// The widths that Forecast tells apart.
static const double LOWEST_WIDTH = 2, WIDTH_RATIO = 1.2;

// The work of each operation, as milliseconds at 32^4 on a GPU that is bound by its memory.
typedef struct {
    double links, source; // in an iteration: up to SHARED_SOURCES sources share the links' part
    double smearing;      // with its chain rule
    double outer_products, gauge_force, drift;
} Costs;

constexpr int SHARED_SOURCES = 4;

// The heat bath and the action together, in mixed solves of the force: each takes over 1.5 times
// the iterations, at more than twice the cost.
static const double ACTION_SOLVES = 8;

static Costs costs_of(const Theory *theory, bool coarse) {
    GaugeAction gauge = theory_gauge_action(theory);
    Costs costs = {.links = coarse ? 0.063 : 0.084,
                   .source = 0.036,
                   .smearing = 1,
                   .outer_products = 2,
                   .drift = 0.5};
    costs.gauge_force = gauge.parallelogram != 0 ? 5 : gauge.rectangle != 0 ? 2.3 : 0.7;
    if (theory->smearing.kind == SMEARING_STOUT)
        costs.smearing += 5 * theory->smearing.stout_steps;
    if (theory->smearing.kind == SMEARING_HISQ) {
        costs.links = coarse ? 0.1 : 0.175;
        costs.source = 0.075;
        costs.smearing = 30;
        costs.outer_products = 2;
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

// Returns how many.
static int survey_masses(const Theory *theory, double masses[MAX_PROBES]) {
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
    double plaquette = fmax(0.2, 1 - (gauge.rectangle != 0 ? 2.9 : 2.5) / fmax(gauge.plaquette, 1));
    double loops = 6 * gauge.plaquette * plaquette + 18 * gauge.rectangle * pow(plaquette, 1.85);
    Survey survey = {.gauge_force = fmax(1, 8.0 / 3 * loops)};

    bool smeared = theory->smearing.kind != SMEARING_NONE;
    double masses[MAX_PROBES], density = smeared ? 0.01 : 0.3;
    int count = survey_masses(theory, masses);
    for (int k = 0; k < MAX_PROBES; k++) {
        double m = k < count ? masses[k] : TOP_MASS, odds = density * m + 0.7 * m * m;
        survey.low_modes[k] = odds / (1 + odds);
        survey.iterations[k] = fmin(3 + 9 / (m + 0.002), pseudofermion_size(lattice));
        survey.force_strengths[k] = smeared ? 0.7 + 1.2 / (1 + 30 * m * m) : 2;
        survey.force_speeds[k] = smeared ? 1.3 : 1;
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
    Source everywhere = gaussian_source(noise);
    backend->fill_quark(backend, source, &everywhere);
    double norm = squared_norm(backend, source);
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
    backend->solve(backend, solves, count, plan_precision(plan));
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
        double fitted[MAX_PROBES] = {}, total = 0;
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

// A term in the bare model, by the lower mode of each pair.
typedef struct {
    double force[SPECTRUM_BINS];     // squared
    double speed[SPECTRUM_BINS];     // its relative rate of change, squared
    double stiffness[SPECTRUM_BINS]; // the squared frequency at which the mode holds the links
    double mean;                     // the derivative of its ln det by ln A, for each mode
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
    Response response = {};
    for (int i = 0; i < SPECTRUM_BINS; i++)
        for (int j = 0; j < SPECTRUM_BINS; j++) {
            double slope = i == j ? f[i] * log_slopes[i] : fabs((f[i] - f[j]) / (x[i] - x[j]));
            response.force[i < j ? i : j] +=
                term->pseudofermions * w[i] * w[j] * (x[i] + x[j]) * slope * slope / (f[i] * f[j]);
            response.speed[i] += SPEED_SCALE * w[j] / (x[i] + x[j] + function.low);
            response.stiffness[i] += w[j] * slope / f[j];
        }
    for (int i = 0; i < SPECTRUM_BINS; i++)
        response.speed[i] += SPEED_FLOOR + response.stiffness[i];
    response.mean = mean;
    // The determinant's own force, which no number of pseudofermions averages away.
    response.force[SPECTRUM_BINS - 1] += 0.07 * mean * mean;
    return response;
}

// The mass that stands for a term in the lists of strengths and speeds.
static double central_mass(const Term *term) {
    return sqrt(term->mass * fmin(term->over, fmax(term->mass, TOP_MASS)));
}

static double log_within_reason(double factor) {
    return log(fmax(1e-2, fmin(1e2, factor)));
}

void forecast_calibrate(const Model *model, const MdSettings *plan, const double *forces,
                        const double *rates, Survey *survey) {
    Term terms[MAX_TERMS];
    int count = terms_of(model->theory, plan, terms);
    double strengths[MAX_PROBES] = {}, speeds[MAX_PROBES] = {}, weights[MAX_PROBES] = {};
    for (int t = 0; t < count; t++) {
        Response response = response_of(model, &terms[t]);
        double force = 0, rate = 0;
        for (int i = 0; i < SPECTRUM_BINS; i++) {
            force += response.force[i];
            rate += response.force[i] * response.speed[i];
        }
        double strength = forces[t] * forces[t] / force;
        double speed = rates[t] * rates[t] / (strength * rate);
        for (int k = 0; k < model->mass_count; k++) {
            double weight = 1 / (0.1 + pow(log(model->masses[k] / central_mass(&terms[t])), 4));
            strengths[k] += weight * log_within_reason(strength);
            speeds[k] += weight * log_within_reason(speed);
            weights[k] += weight;
        }
    }
    for (int k = 0; k < model->mass_count; k++) {
        survey->force_strengths[k] = exp(strengths[k] / weights[k]);
        survey->force_speeds[k] = exp(speeds[k] / weights[k]);
    }
}

double forecast_exposure(const Model *model, const Term *term) {
    PowerFunction function = term_function(term, INFINITY);
    double modes =
        at_mass(model, model->survey.low_modes, term->mass) * pseudofermion_size(model->lattice);
    return fmin(1, modes) * (power_value(&function, 0) / power_value(&function, 1) - 1);
}

// Shares a squared force on one link between the two nearest bins.
static void add_power(const Model *model, double force, double squared_width, double *power) {
    double place = log(sqrt(squared_width) / LOWEST_WIDTH) / log(WIDTH_RATIO);
    place = fmax(0, fmin(FREQUENCY_BINS - 1.001, place));
    int bin = (int)place;
    force *= DIMENSIONS * (double)lattice_volume(model->lattice);
    power[bin] += force * (1 + bin - place);
    power[bin + 1] += force * (place - bin);
}

// Adds to the level's power and mean; returns the highest frequency that must stay stable.
static double add_quark_power(const Model *model, const Term *term, double *power, double *mean) {
    Response response = response_of(model, term);
    *mean += response.mean;
    double strength = at_mass(model, model->survey.force_strengths, central_mass(term));
    double speed = at_mass(model, model->survey.force_speeds, central_mass(term));
    double shake = GAUGE_SHAKE * model->survey.gauge_force / GENERATORS, modes = 0, stiffest = 0;
    for (int i = 0; i < SPECTRUM_BINS; i++) {
        add_power(model, strength * response.force[i], shake + 2 * speed * response.speed[i],
                  power);
        // A mode that turns up in one field of ten counts.
        modes += model->shares[i] * pseudofermion_size(model->lattice);
        if (modes > 0.1)
            stiffest = fmax(stiffest, strength * response.stiffness[i]);
    }
    return sqrt(stiffest);
}

// The cost of solving for the terms on one level, or on all if that is negative. A ladder's terms
// come slowest first, so the first source of each pass sets its length.
static double solve_cost(const Model *model, Costs costs, const Term *terms, int count, int level) {
    double cost = 0;
    for (int t = 0, ladder = -1, sources = 0; t < count; t++) {
        if (level >= 0 && terms[t].level != level)
            continue;
        if (terms[t].ladder != ladder)
            sources = 0;
        ladder = terms[t].ladder;
        double iterations = at_mass(model, model->survey.iterations, terms[t].mass);
        for (int i = 0; i < terms[t].pseudofermions; i++) {
            double links = sources++ % SHARED_SOURCES ? 0 : costs.links;
            cost += costs.outer_products + iterations * (links + costs.source);
        }
    }
    return cost;
}

// For the level's quark terms, which are all that its power holds so far.
static void add_spikes(const Model *model, double filter, double mean, int level,
                       Forecast *forecast) {
    if (model->theory->smearing.kind != SMEARING_HISQ)
        return;
    double roughness = pow(SPIKE_GAUGE_FORCE / model->survey.gauge_force, SPIKE_POWER);
    double sum = mean * mean * DIMENSIONS * (double)lattice_volume(model->lattice);
    for (int bin = 0; bin < FREQUENCY_BINS; bin++)
        sum += forecast->levels[level].power[bin];
    sum *= SPIKE_RATE * fmin(10, roughness) * forecast->length;
    forecast->spikes +=
        sum * RULES[forecast->levels[level].integrator].spacing * forecast->levels[level].step;
    forecast->spike_floor += sum * FILTER_TIME * sqrt(filter);
}

double forecast_spikes(const Forecast *forecast, double steps) {
    return forecast->spike_floor + forecast->spikes / steps;
}

Forecast forecast_plan(const Model *model, const MdSettings *plan) {
    Term terms[MAX_TERMS];
    int count = terms_of(model->theory, plan, terms);
    Costs costs = costs_of(model->theory, plan->force_precision == FORCE_COARSE);
    double all_solves = solve_cost(model, costs_of(model->theory, false), terms, count, -1);
    Forecast forecast = {.length = plan->length,
                         .level_count = plan->level_count + 1,
                         .fixed_cost = ACTION_SOLVES * all_solves};
    double step = plan->length, steps = 1; // this level's, if there were one outer step
    for (int l = 0; l <= plan->level_count; l++) {
        Level level = plan_level(plan, l);
        const Scheme *scheme = &SCHEMES[level.integrator];
        step /= l ? level.steps : 1;
        steps *= l ? level.steps : 1;
        forecast.levels[l].integrator = level.integrator;
        forecast.levels[l].step = step;

        double *power = forecast.levels[l].power, frequency = 0, mean = 0;
        double kick_cost = solve_cost(model, costs, terms, count, l);
        if (kick_cost > 0)
            kick_cost += costs.smearing;
        for (int t = 0; t < count; t++)
            if (terms[t].level == l)
                frequency = fmax(frequency, add_quark_power(model, &terms[t], power, &mean));
        add_spikes(model, plan->force_filter, mean, l, &forecast);
        if (plan->gauge_level == l) {
            double squared = model->survey.gauge_force / GENERATORS;
            add_power(model, model->survey.gauge_force, GAUGE_WIDTH * squared, power);
            frequency = fmax(frequency, sqrt(GAUGE_TOP * squared));
            kick_cost += costs.gauge_force;
        }
        forecast.fewest_steps =
            fmax(forecast.fewest_steps, step * frequency / RULES[level.integrator].stable);
        forecast.fixed_cost += kick_cost;
        forecast.step_cost += steps * scheme->drifts * kick_cost;
        if (scheme->gradient != 0)
            forecast.step_cost += steps * (kick_cost + 2 * costs.drift);
        step *= scheme->drift[scheme->drifts / 2]; // the longest
        steps *= scheme->drifts;
    }
    forecast.step_cost += steps * costs.drift;
    return forecast;
}

// The variance of a rule's error for a signal of unit variance and that spectral width.
static double rule_variance(int integrator, double step, double width, double length) {
    double phase = step * width, squared = phase * phase;
    double moment = SCHEMES[integrator].order == 2 ? 1 : 15 * squared * squared;
    double ends = RULES[integrator].ends * step * phase;
    double variance = 2 * ends * ends * moment * fmin(1, length * width * length * width);
    for (int j = 1; j <= HARMONICS && j < 1.5 * phase; j++) {
        double alias = RULES[integrator].aliases[j - 1];
        variance += alias * alias * length * sqrt(2 * M_PI) / width *
                    exp(-2 * M_PI * M_PI * j * j / squared);
    }
    // Kicks that are too far apart to be correlated have no more error than independent ones.
    return fmin(variance, length * step);
}

double forecast_variance(const Forecast *forecast, double steps) {
    double variance = 0;
    for (int l = 0; l < forecast->level_count; l++) {
        double width = LOWEST_WIDTH;
        for (int bin = 0; bin < FREQUENCY_BINS; bin++) {
            if (forecast->levels[l].power[bin] > 0)
                variance +=
                    forecast->levels[l].power[bin] * rule_variance(forecast->levels[l].integrator,
                                                                   forecast->levels[l].step / steps,
                                                                   width, forecast->length);
            width *= WIDTH_RATIO;
        }
    }
    return variance;
}
