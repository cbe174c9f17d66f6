#include "physics/measure.h"

#include "physics/interrupt.h"
#include "physics/measure/parts.h"

constexpr int DEFAULT_MAX_ITERATIONS = 100000;

static int smallest_spatial_extent(const Lattice *lattice) {
    return smaller(lattice->extent[0], smaller(lattice->extent[1], lattice->extent[2]));
}

static bool quarks_check(const char *key, const Theory *theory, Error *error) {
    return theory->flavour_count > 0 ||
           error_set(error, STATUS_BAD_INPUT,
                     "measure.%s: needs quarks; add a `quarks` section or leave it out", key);
}

static bool trace_check(const char *key, const TraceSettings *settings, const Theory *theory,
                        const Lattice *lattice, Error *error) {
    if (!quarks_check(key, theory, error))
        return false;
    if (settings->vectors == VECTORS_EXACT)
        return lattice_volume(lattice) <= MAX_EXACT_VOLUME ||
               error_set(error, STATUS_BAD_INPUT,
                         "measure.%s.vectors: `exact` takes 1.5 solves a site and is for lattices "
                         "of up to %d sites; give a number of noise vectors",
                         key, MAX_EXACT_VOLUME);
    return (settings->vectors >= 1 && settings->vectors <= MAX_VECTORS) ||
           error_set(error, STATUS_BAD_INPUT, "measure.%s.vectors: must be 1 to %d, or `exact`",
                     key, MAX_VECTORS);
}

static bool mesons_check(const MesonSettings *settings, const Theory *theory,
                         const Lattice *lattice, Error *error) {
    static const char AXIS_NAMES[] = "xyzt";
    for (int mu = 0; mu < DIMENSIONS; mu++)
        if (settings->source[mu] < 0 || settings->source[mu] >= lattice->extent[mu])
            return error_set(error, STATUS_BAD_INPUT,
                             "measure.mesons.source: %c = %d is outside the lattice; use 0 to %d",
                             AXIS_NAMES[mu], settings->source[mu], lattice->extent[mu] - 1);
    return quarks_check("mesons", theory, error);
}

static bool side_check(const char *key, int side, int extent, Error *error) {
    return (side >= 0 && side <= extent) ||
           error_set(error, STATUS_BAD_INPUT,
                     "measure.wilson_loops.%s: %d does not fit the lattice; use 1 to %d", key, side,
                     extent);
}

bool measure_check(const MeasureSettings *s, const Theory *theory, const Lattice *lattice,
                   Error *error) {
    if (s->max_iterations < 0)
        return error_set(error, STATUS_BAD_INPUT, "measure.max_iterations: must be positive");
    return (!s->condensate.every ||
            trace_check("condensate", &s->condensate, theory, lattice, error)) &&
           (!s->number_density.every ||
            trace_check("number_density", &s->number_density, theory, lattice, error)) &&
           (!s->mesons.every || mesons_check(&s->mesons, theory, lattice, error)) &&
           (!s->flow.every || flow_check(&s->flow, error)) &&
           (!s->wilson_loops.every ||
            (side_check("max_r", s->wilson_loops.max_r, smallest_spatial_extent(lattice), error) &&
             side_check("max_t", s->wilson_loops.max_t, lattice->extent[TIME], error)));
}

void measure_workload(const MeasureSettings *s, const Theory *theory, Workload *workload) {
    // Sources, solutions where they are kept, and what invert() takes.
    if (s->condensate.every)
        raise_to(&workload->quark_fields, 2 * trace_batch(s->condensate.vectors) + 1);
    if (s->number_density.every)
        raise_to(&workload->quark_fields, 3 * trace_batch(s->number_density.vectors) + 3);
    if (s->mesons.every)
        raise_to(&workload->quark_fields, 3 * COLOURS + 2);
    if (s->condensate.every || s->number_density.every || s->mesons.every) {
        raise_to(&workload->full_poles, 1);
        workload->quarks = true;
        workload->smearing.kind = theory->smearing.kind;
        workload->smearing.stout_steps = theory->smearing.stout_steps;
        workload->smearing.stout_rho = theory->smearing.stout_rho;
        for (int f = 0; f < theory->flavour_count; f++)
            workload->naik_epsilon |= theory_dirac(theory, f).naik_epsilon != 0;
    }
    if (s->flow.every)
        flow_workload(&s->flow, workload);
}

MeasureSettings measure_due(MeasureSettings s, int64_t trajectory) {
    int *periods[] = {&s.condensate.every, &s.number_density.every, &s.mesons.every, &s.flow.every,
                      &s.wilson_loops.every};
    for (int i = 0; i < COUNT_OF(periods); i++)
        if (*periods[i] && trajectory % *periods[i])
            *periods[i] = 0;
    return s;
}

bool measuring_alive(const Measuring *m) {
    return error_forward(m->error, &m->backend->error) &&
           (!interrupted() || error_set(m->error, STATUS_STOPPED, "stopped while measuring"));
}

static void measure_wilson_loops(const Measuring *m, const WilsonLoopSettings *settings) {
    const Lattice *lattice = &m->backend->lattice;
    int max_r = settings->max_r ? settings->max_r : smallest_spatial_extent(lattice) / 2;
    int max_t = settings->max_t ? settings->max_t : lattice->extent[TIME] / 2;
    m->backend->wilson_loops(m->backend, max_r, max_t,
                             results_add(m->results, max_r, max_t, "wilson_loops"));
}

bool measure(Backend *backend, const Theory *theory, const MeasureSettings *s, uint64_t key,
             int64_t trajectory, Results *results, Error *error) {
    const Measuring m = {.backend = backend,
                         .theory = theory,
                         .noise = {.key = key, .trajectory = (uint32_t)trajectory},
                         .max_iterations =
                             s->max_iterations ? s->max_iterations : DEFAULT_MAX_ITERATIONS,
                         .results = results,
                         .error = error};
    int64_t invalid_before = backend->take_counters(backend).invalid_values;
    bool done =
        (!s->condensate.every || measure_condensate(&m, s->condensate.vectors)) &&
        (!s->number_density.every || measure_number_density(&m, s->number_density.vectors)) &&
        (!s->mesons.every || measure_mesons(&m, &s->mesons)) &&
        (!s->flow.every || measure_flow(&m, &s->flow));
    if (done && s->wilson_loops.every)
        measure_wilson_loops(&m, &s->wilson_loops);

    // Harmless in molecular dynamics, a clamped kick falsifies the flow.
    Counters counters = backend->take_counters(backend);
    if (!done || !measuring_alive(&m))
        return false;
    return invalid_before + counters.invalid_values + counters.clamped_kicks == 0 ||
           error_set(error, STATUS_NUMERICS,
                     "a measurement met a NaN or an overflow: check the gauge field, and the "
                     "device with `quarkiln compare`");
}
