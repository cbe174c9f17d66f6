#include "physics/terms.h"

#include <math.h>

// Less would be lost in rounding, and with more a solver would barely start.
static const double TIGHTEST = 1e-17, LOOSEST = 1e-2;

// Counts such as 0.1 + 3.9 may miss 4 by rounding.
static const double COUNT_ROUNDING = 1e-14;

static int ladder_of(const Theory *theory, int flavour) {
    Dirac own = theory_dirac(theory, flavour);
    for (int f = 0; f < flavour; f++) {
        Dirac other = theory_dirac(theory, f);
        if (dirac_equal(&own, &other))
            return f;
    }
    return flavour;
}

// One value of a list that holds none, one for all terms, or one for each.
static int listed(const int *values, int count, int index, int otherwise) {
    return count == 1 ? values[0] : index < count ? values[index] : otherwise;
}

int term_fewest_pseudofermions(const Term *term) {
    return (int)fmin(MAX_PSEUDOFERMIONS + 1, ceil(term->flavours / 4 * (1 - COUNT_ROUNDING)));
}

double force_leniency(double mass) {
    return sqrt(0.25 / fmax(0.0025, fmin(0.25, mass)));
}

int terms_of(const Theory *theory, const MdSettings *settings, Term terms[MAX_TERMS]) {
    int ladders[MAX_FLAVOURS], count = 0;
    double lightest = INFINITY;
    for (int f = 0; f < theory->flavour_count; f++) {
        ladders[f] = ladder_of(theory, f);
        lightest = fmin(lightest, theory->flavours[f].mass);
    }
    for (int ladder = 0; ladder < theory->flavour_count; ladder++) {
        // The climb starts from a rung at 0 that carries no flavours and is no term.
        for (double mass = 0; !isinf(mass);) {
            Term term = {.ladder = ladder, .mass = mass, .over = INFINITY};
            for (int f = 0; f < theory->flavour_count; f++) {
                if (ladders[f] == ladder && theory->flavours[f].mass <= mass)
                    term.flavours += theory->flavours[f].count;
                else if (ladders[f] == ladder)
                    term.over = fmin(term.over, theory->flavours[f].mass);
            }
            for (int i = 0; mass > 0 && i < settings->hasenbusch_count; i++)
                if (settings->hasenbusch[i] > mass)
                    term.over = fmin(term.over, settings->hasenbusch[i]);
            term.pseudofermions = listed(settings->pseudofermions, settings->pseudofermions_count,
                                         count, term_fewest_pseudofermions(&term));
            term.level = listed(settings->term_levels, settings->term_levels_count, count, 0);
            term.strictness = force_leniency(mass) / force_leniency(lightest);
            if (mass > 0 && count++ < MAX_TERMS)
                terms[count - 1] = term;
            mass = term.over;
        }
    }
    return count;
}

PowerFunction term_function(const Term *term, double upper) {
    double share = term->flavours / 4 / term->pseudofermions;
    return (PowerFunction){.low = term->mass * term->mass,
                           .high = term->over * term->over,
                           .power = share > 1 - COUNT_ROUNDING ? -1 : -share,
                           .upper = upper};
}

double pseudofermion_size(const Lattice *lattice) {
    return COLOURS * (double)lattice_volume(lattice) / 2;
}

static double bounded(double tolerance) {
    return fmax(TIGHTEST, fmin(LOOSEST, tolerance));
}

// Leaves an error of at most tolerance^2, relative to the action, in each pole's part of it. The
// source's squared norm is the action times the mean of 1 / f. That is concave in x, whose own mean
// is below 4 for every operator here.
static void weigh_by_action(Rational *r, const PowerFunction *f, double tolerance) {
    for (int i = 0; i < r->pole_count; i++) {
        Pole *pole = &r->poles[i];
        double weight = fabs(pole->residue) / (pole->shift * power_value(f, 4));
        pole->tolerance = bounded(tolerance / sqrt(weight));
    }
}

// The iterations of conjugate gradients go with the inverse of this.
static double convergence_rate(double shift) {
    return asinh(sqrt(shift / 5));
}

// Leaves at most `tolerance` from each pole of the heat bath in the action of `size` components,
// even if the error falls on the lowest mode, where the action magnifies it most. A residual is
// orthogonal to the polynomials of its own degree, so it counts only as far as they miss 1 / f:
// almost in full for a large shift, and squared for the smallest. Rounding spoils that
// orthogonality only along the few modes that have converged, each a tiny part of the noise.
static void weigh_heat_bath(Rational *r, const PowerFunction *f, double tolerance, double size) {
    for (int i = 0; i < r->pole_count; i++) {
        Pole *pole = &r->poles[i];
        double allowed = tolerance * pole->shift * power_value(f, 0) / fabs(pole->residue);
        double order = 1 + convergence_rate(f->low) / convergence_rate(pole->shift);
        pole->tolerance = bounded(fmin(pow(allowed / size, 1 / order), 30 * allowed / sqrt(size)));
    }
}

bool term_rationals(const Term *term, const MdSettings *plan, const Lattice *lattice,
                    TermRationals *rationals, Error *error) {
    PowerFunction action = term_function(term, plan->spectrum_bound), root = action;
    root.power = -action.power / 2;
    bool accurate = remez(&root, plan->action_rational_error, &rationals->heat_bath) &&
                    remez(&action, plan->action_rational_error, &rationals->action);
    if (!accurate || !remez(&action, plan->force_rational_error, &rationals->force))
        return error_set(error, STATUS_BAD_INPUT,
                         "md.%s_rational_error: the term at mass %g would need more than %d poles; "
                         "allow a larger error or add a mass to md.hasenbusch",
                         accurate ? "force" : "action", term->mass, MAX_POLES);
    double size = pseudofermion_size(lattice);
    weigh_heat_bath(&rationals->heat_bath, &root, plan->action_tolerance, size);
    weigh_by_action(&rationals->action, &action,
                    sqrt(plan->action_tolerance / (size * rationals->action.pole_count)));
    // That bound puts the whole residual on the lowest mode. In truth the error is smaller by about
    // the root of the shift, and the small shifts, which cost the most, claim half of that.
    for (int i = 0; i < rationals->action.pole_count; i++) {
        Pole *pole = &rationals->action.poles[i];
        pole->tolerance = bounded(pole->tolerance * fmax(1, pow(pole->shift, -0.125)));
    }
    weigh_by_action(&rationals->force, &action, term->strictness * plan->force_tolerance);
    return true;
}
