// A model of what a plan costs and of the variance of its dH, from a few measurements on the links.
#pragma once

#include "physics/integrator.h"
#include "physics/terms.h"

constexpr int MAX_PROBES = 12;
constexpr int SPECTRUM_BINS = 20;
constexpr int FREQUENCY_BINS = 28;

// Plain numbers, each positive. The lists have one entry for each of a Model's masses.
typedef struct {
    double gauge_force;                 // its rms size, squared
    double low_modes[MAX_PROBES];       // the mean of m^2 / (A + m^2) over the spectrum
    double iterations[MAX_PROBES];      // of a solve in the force
    double force_strengths[MAX_PROBES]; // a term's squared force over that of the bare model
    double force_speeds[MAX_PROBES];    // the same for its squared relative rate of change
} Survey;

// Typical values, for want of measurements.
Survey survey_prior(const Theory *theory, const Lattice *lattice);

// Measures low_modes and iterations on the links. False if a solve failed.
bool survey_spectrum(Backend *backend, const Theory *theory, const MdSettings *plan, Noise noise,
                     Survey *survey);

typedef struct {
    const Theory *theory;
    const Lattice *lattice;
    Survey survey;
    int mass_count;
    double masses[MAX_PROBES]; // from the lightest quark's up to the spectrum's end
    double eigenvalues[SPECTRUM_BINS], shares[SPECTRUM_BINS]; // of A, rising; the shares add to 1
} Model;

// It keeps the first two pointers.
Model forecast_model(const Theory *theory, const Lattice *lattice, const Survey *survey);

// Sets the survey's strengths and speeds from each quark term's rms force and rate of change.
void forecast_calibrate(const Model *model, const MdSettings *plan, const double *forces,
                        const double *rates, Survey *survey);

// The factor by which one pseudofermion's action on a mode can rise if the mode falls to zero, less
// one, times the chance that a field has such a mode. Rare large dH come with it.
double forecast_exposure(const Model *model, const Term *term);

// For a plan with any number of outer steps. Costs are counted work, in arbitrary units.
typedef struct {
    double length;
    int level_count; // level 0 included
    struct {
        int integrator;
        double step;                  // if there were one outer step
        double power[FREQUENCY_BINS]; // the squared force on all links, by how fast it changes
    } levels[MAX_LEVELS];
    double fewest_steps; // that are stable
    // HISQ's spikes add spike_floor + spikes / steps to the variance of dH.
    double spikes, spike_floor;
    double fixed_cost, step_cost;
} Forecast;

Forecast forecast_plan(const Model *model, const MdSettings *plan);
// The variance of dH has a smooth part, which falls steeply with the steps, and one from spikes.
double forecast_variance(const Forecast *forecast, double steps);
double forecast_spikes(const Forecast *forecast, double steps);
