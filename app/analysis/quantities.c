#include "app/analysis/quantities.h"

#include "app/text.h"
#include "physics/mass_fit.h"
#include "physics/measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Its name is `stem` and `suffix` joined, and the pointer holds until the next one is added.
static Quantity *add_quantity(Quantities *list, const char *stem, const char *suffix, int width) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items =
            enlarge(list->items, list->count * sizeof(Quantity), list->capacity * sizeof(Quantity));
    }
    Quantity *quantity = &list->items[list->count++];
    *quantity = (Quantity){.width = width, .estimates = allocate(width, sizeof(Estimate))};
    snprintf(quantity->name, sizeof quantity->name, "%s%s", stem, suffix);
    return quantity;
}

// Takes over the samples, and scales them by `factor`. nullptr if there are none.
static Quantity *add_derived(Quantities *list, const char *stem, const char *suffix, double factor,
                             Samples samples) {
    Quantity *quantity = nullptr;
    if (samples.count > 0 && isfinite(factor)) {
        for (int64_t i = 0; i < samples.count; i++)
            samples.values[i] *= factor;
        quantity = add_quantity(list, stem, suffix, 1);
        quantity->derived = true;
        quantity->estimates[0] = gamma_method(&samples, 0);
    }
    samples_free(&samples);
    return quantity;
}

static void add_primary(Quantities *list, const Primary *primary, const Samples *samples) {
    Quantity *quantity = add_quantity(list, primary->name, "", primary->width);
    quantity->role = primary->role;
    quantity->shape = primary->shape;
    for (int c = 0; c < primary->width; c++)
        quantity->estimates[c] =
            primary->role == ROLE_DIAGNOSTIC
                ? (Estimate){.mean = samples_mean(samples, c), .samples = samples->count}
                : gamma_method(samples, c);
}

// The rows of `all` on the trajectories of `part`, which are among its own; none if they are not.
static Samples matching_rows(const Samples *all, const Samples *part) {
    Samples matched = samples_like(part, 1);
    for (int r = 0; r < part->replicas; r++) {
        int64_t row = all->first[r];
        for (int64_t i = part->first[r]; i < part->first[r + 1]; i++) {
            while (row < all->first[r + 1] && all->trajectory[row] < part->trajectory[i])
                row++;
            if (row == all->first[r + 1] || all->trajectory[row] != part->trajectory[i]) {
                samples_free(&matched);
                return samples_create(part->replicas, 0, 1);
            }
            matched.values[i] = all->values[row];
        }
    }
    return matched;
}

// The disconnected susceptibility of the trace "KIND/FLAVOUR", from its noise-free square.
static void derive_from_square(Quantities *list, const Ensemble *ensemble, const char *kind,
                               const char *flavour, const Samples *squares) {
    char name[SERIES_NAME_SIZE];
    snprintf(name, sizeof name, "%s/%s", kind, flavour);
    const Primary *trace = ensemble_find(ensemble, name);
    if (!trace || trace->width != 1)
        return;
    Samples all = ensemble_samples(ensemble, trace, AFTER_CUT);
    Samples matched = matching_rows(&all, squares);
    snprintf(name, sizeof name, "%s_susceptibility/", kind);
    add_derived(list, name, flavour, ensemble->volume, samples_variance(&matched, squares));
    samples_free(&matched);
    samples_free(&all);
}

static double t0_of_mean(const double *energy, const void *context) {
    const Ensemble *ensemble = context;
    return flow_t0(ensemble->flow_times, energy, ensemble->flow_time_count);
}

static double w0_of_mean(const double *energy, const void *context) {
    const Ensemble *ensemble = context;
    return flow_w0(ensemble->flow_times, energy, ensemble->flow_time_count);
}

// <Q> vanishes by symmetry, and subtracting a measured one would hide frozen topology.
static Samples squares_of(const Samples *x) {
    Samples squares = samples_like(x, 1);
    for (int64_t i = 0; i < x->count; i++)
        squares.values[i] = x->values[i] * x->values[i];
    return squares;
}

// `prefix` is "" along t and "screening_" along z.
static void derive_masses(Quantities *list, const char *prefix, const char *flavour,
                          const Samples *correlator, int fit_from) {
    int half = correlator->width / 2;
    if (half < 2 || correlator->width % 2 != 0 || correlator->count < 2)
        return;
    char stem[32];
    snprintf(stem, sizeof stem, "%seffective_mass/", prefix);
    Quantity *effective = add_quantity(list, stem, flavour, half + 1);
    effective->derived = true;
    effective->shape = (Shape){1, {half + 1}};
    for (int t = 0; t <= half; t++) {
        Samples mass = t > 0 ? effective_mass(correlator, t) : samples_create(1, 0, 1);
        effective->estimates[t] = gamma_method(&mass, 0);
        samples_free(&mass);
    }

    MassFit fit = mass_fit(correlator, fit_from < half ? fit_from : half - 1);
    snprintf(stem, sizeof stem, "%spion_mass/", prefix);
    Quantity *mass = add_derived(list, stem, flavour, 1, fit.mass);
    if (mass) {
        mass->fit_from = fit.from;
        mass->fit_to = half;
        mass->plateau = fit.plateau;
    }
}

static void derive_from_number(Quantities *list, const Ensemble *ensemble, const char *name,
                               const Samples *x) {
    if (strcmp(name, "plaquette") == 0) {
        add_derived(list, name, "_susceptibility", ensemble->volume, samples_variance(x, nullptr));
        add_derived(list, name, "_binder", 1, samples_binder(x));
    } else if (strcmp(name, "polyakov_abs") == 0) {
        add_derived(list, "polyakov", "_susceptibility", ensemble->spatial_volume,
                    samples_variance(x, nullptr));
        add_derived(list, "polyakov", "_binder", 1, samples_binder(x));
    } else if (strcmp(name, "charge") == 0) {
        add_derived(list, name, "_susceptibility", 1 / ensemble->volume, squares_of(x));
    } else if (starts_with(name, "condensate/")) {
        add_derived(list, "condensate_binder/", after_prefix(name, "condensate/"), 1,
                    samples_binder(x));
    } else if (starts_with(name, "condensate_squared/")) {
        derive_from_square(list, ensemble, "condensate", strchr(name, '/') + 1, x);
    } else if (starts_with(name, "number_density_squared/")) {
        derive_from_square(list, ensemble, "number_density", strchr(name, '/') + 1, x);
    }
}

static void derive_from_array(Quantities *list, const Ensemble *ensemble, const char *name,
                              const Samples *x, int fit_from) {
    if (strcmp(name, "flow/energy") == 0 && x->width == ensemble->flow_time_count) {
        add_derived(list, "t0", "", 1, samples_derive(x, t0_of_mean, ensemble));
        add_derived(list, "w0", "", 1, samples_derive(x, w0_of_mean, ensemble));
    } else if (starts_with(name, "pion/")) {
        derive_masses(list, "", after_prefix(name, "pion/"), x, fit_from);
    } else if (starts_with(name, "screening_pion/")) {
        derive_masses(list, "screening_", after_prefix(name, "screening_pion/"), x, fit_from);
    }
}

Quantities quantities_estimate(const Ensemble *ensemble, int fit_from) {
    Quantities list = {};
    for (int i = 0; i < ensemble->primary_count; i++) {
        const Primary *primary = &ensemble->primaries[i];
        Samples samples = ensemble_samples(ensemble, primary, AFTER_CUT);
        add_primary(&list, primary, &samples);
        if (primary->shape.rank == 0)
            derive_from_number(&list, ensemble, primary->name, &samples);
        else
            derive_from_array(&list, ensemble, primary->name, &samples, fit_from);
        samples_free(&samples);
    }
    return list;
}

void quantities_free(Quantities *quantities) {
    for (int i = 0; i < quantities->count; i++)
        free(quantities->items[i].estimates);
    free(quantities->items);
    *quantities = (Quantities){};
}

const Quantity *quantities_find(const Quantities *quantities, const char *name) {
    for (int i = 0; i < quantities->count; i++)
        if (strcmp(quantities->items[i].name, name) == 0)
            return &quantities->items[i];
    return nullptr;
}
