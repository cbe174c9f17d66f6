// Observables in memory, as their file and their journal build them up.
#pragma once

#include "app/storage/observables.h"

int64_t shape_width(Shape shape);

// The column, or the measurement of that name and shape; a new one has no rows. The pointer lasts
// until the next call.
Series *series_for(Observables *observables, bool column, const char *name, Shape shape);

// Room for that many rows in all.
void series_reserve(Series *series, bool column, int64_t rows);

// Adds NaN to the column until it has that many rows.
void series_pad(Series *column, int64_t rows);

// Drops what came after the trajectory, and the series that this empties.
void observables_truncate(Observables *observables, int64_t trajectory);

// Keeps a copy of the settings.
void observables_set_label(Observables *observables, RunLabel label);
