// Means and errors of all that an ensemble recorded, and of what follows from it.
#pragma once

#include "app/analysis/ensemble.h"

// One number, or an array of them.
typedef struct {
    char name[SERIES_NAME_SIZE + 32];
    Role role;
    bool derived; // a function of means, with no value on a single trajectory
    Shape shape;
    int width;
    Estimate *estimates;  // `width` of them; for a diagnostic, only mean and samples are set
    int fit_from, fit_to; // the distances of a fitted mass; else 0
    bool plateau;
} Quantity;

typedef struct {
    Quantity *items;
    int count, capacity;
} Quantities;

// Masses are fitted from the distance `fit_from`, or from one that is chosen for each if it is 0.
// A derived quantity that the data do not determine is left out.
Quantities quantities_estimate(const Ensemble *ensemble, int fit_from);
void quantities_free(Quantities *quantities);

// nullptr if there is none of that name.
const Quantity *quantities_find(const Quantities *quantities, const char *name);
