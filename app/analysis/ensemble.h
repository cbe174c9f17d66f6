// The runs that make up one ensemble, and the quantities that they recorded.
#pragma once

#include "app/storage/observables.h"
#include "physics/statistics.h"

#include <jansson.h>

typedef struct {
    const char *folder;
    Observables *observables;
    json_t *settings;     // nullptr if the file does not say
    int64_t cut;          // the last trajectory that is left out as thermalisation
    const Series *tuning; // marks the trajectories of a retune, to leave out; may be nullptr
} Replica;

// Whether the trajectory enters the averages.
bool replica_keeps(const Replica *replica, int64_t trajectory);

typedef enum {
    ROLE_PHYSICS,    // its mean depends on the theory alone
    ROLE_ALGORITHM,  // such as dH
    ROLE_DIAGNOSTIC, // times, forces and counts of work
} Role;

// Something that has a value, or an array of them, on a single trajectory.
typedef struct {
    char name[SERIES_NAME_SIZE];
    Role role;
    Shape shape;
    int width;
    const char *source; // the column of the history or the measurement that it is taken from
    bool from_history;
    double (*reduce)(const double *row, int64_t width); // nullptr for the source as it is
} Primary;

typedef struct {
    Replica *replicas;
    int replica_count;
    Primary *primaries;
    int primary_count;
    double volume, spatial_volume; // NaN if the files do not say
    const double *flow_times;      // of the arrays "flow/..."; nullptr without any
    int flow_time_count;
    bool provisional; // see ensemble_preview()
} Ensemble;

constexpr int CUT_AS_RECORDED = -1;

// Reads the folders as replicas, and leaves out the trajectories up to `cut`, or else all in which
// the run tuned itself. Refuses, as bad input, runs that share a random key or differ in their
// physics. Free the ensemble in any case.
bool ensemble_read(const char *const *folders, int count, int64_t cut, Ensemble *ensemble,
                   Error *error);
void ensemble_free(Ensemble *ensemble);

// If every replica is still thermalising, moves each cut to the middle of what it has made so far,
// and marks the ensemble as provisional.
void ensemble_preview(Ensemble *ensemble);

// nullptr if there is none of that name.
const Primary *ensemble_find(const Ensemble *ensemble, const char *name);

typedef enum { AFTER_CUT, WITH_THERMALISATION } Span;

// Leaves out rows that are not finite, and those that were measured in another way than the latest
// of the first replica: with another shape, at other flow times, or by other settings.
Samples ensemble_samples(const Ensemble *ensemble, const Primary *primary, Span span);

// The first of "lattice", "gauge" and "quarks" in which two runs differ; nullptr if there is none.
const char *physics_difference(const Replica *a, const Replica *b);

// Whether the quantity of this name comes from the same flow action or kind of source in both.
bool measured_alike(const Ensemble *a, const Ensemble *b, const char *name);
