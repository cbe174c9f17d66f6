// The gradient flow dU/dt = Z(U) U. A kick of unit length with beta = 3 adds -i Z to momenta, so
// the flow is made of the molecular dynamics' own kicks and drifts.
#include "physics/measure/parts.h"

#include <math.h>

static const GaugeAction WILSON = {.plaquette = 3};
static const GaugeAction SYMANZIK = {.plaquette = 3 * 5.0 / 3, .rectangle = 3 * -1.0 / 12};

// Luscher's third-order scheme, with the exponents Z0 / 4, 8 Z1 / 9 - 17 Z0 / 36 and
// 3 Z2 / 4 - 8 Z1 / 9 + 17 Z0 / 36 as multiples of one running sum. Weighted with `error`, the sums
// add up to the scheme's distance from the second-order exponent 2 Z1 - Z0.
static const struct {
    double kick, drift, error;
} STAGES[] = {{1, 1.0 / 4, 3.0 / 16},
              {-32.0 / 17, -17.0 / 36, 17.0 / 16 - 17.0 / 36},
              {27.0 / 17, 17.0 / 36, 17.0 / 36}};

static const double ROUNDING = 1e-9;      // by which a span may exceed a whole number of steps
static const double SMALLEST_STEP = 1e-6; // of fixed and adaptive steps alike
static const double TIGHTEST_TOLERANCE = 1e-12;

// The scheme damps a mode exp(-lambda t) only for lambda h < 2.51; lambda reaches 16 with
// plaquettes, and 64 / 3 with rectangles.
static double largest_step(FlowAction action) {
    return action == FLOW_WILSON ? 0.15 : 0.11;
}

static double record_interval(const FlowSettings *settings) {
    if (settings->interval > 0)
        return settings->interval;
    return settings->tolerance > 0 ? 0.1 : settings->step;
}

static double parts_in(double span, double longest) {
    return fmax(1, ceil(span / longest - ROUNDING));
}

bool flow_check(const FlowSettings *s, Error *error) {
    if (!(s->until > 0 && isfinite(s->until)))
        return error_set(error, STATUS_BAD_INPUT, "measure.flow.until: must be positive");
    if (!(s->step >= SMALLEST_STEP && s->step <= largest_step(s->action)))
        return error_set(error, STATUS_BAD_INPUT,
                         "measure.flow.step: must be between %g and %g, above which this flow is "
                         "unstable; 0.02 is usual",
                         SMALLEST_STEP, largest_step(s->action));
    // Below 1e-6, the error estimate would measure the rounding of a mixed-precision force.
    double tightest = s->precision == FLOW_MIXED ? 1e-6 : TIGHTEST_TOLERANCE;
    if (s->tolerance != 0 && !(s->tolerance >= tightest && s->tolerance <= 0.1))
        return error_set(error, STATUS_BAD_INPUT,
                         "measure.flow.tolerance: must be between %g and 0.1 at this precision; "
                         "1e-3 is usual",
                         tightest);
    if (!(s->interval >= 0 && isfinite(s->interval)))
        return error_set(error, STATUS_BAD_INPUT, "measure.flow.interval: must be positive");
    if (parts_in(s->until, record_interval(s)) >= MAX_FLOW_POINTS)
        return error_set(error, STATUS_BAD_INPUT,
                         "measure.flow.until: %g in intervals of %g is more than %d flow times; "
                         "lower it or raise `interval`",
                         s->until, record_interval(s), MAX_FLOW_POINTS);
    return true;
}

void flow_workload(const FlowSettings *s, Workload *workload) {
    int adaptive = s->tolerance > 0;
    raise_to(&workload->saved_links, 1 + adaptive);
    raise_to(&workload->momenta, 1 + adaptive + (s->action == FLOW_ZEUTHEN));
}

typedef struct {
    const Measuring *m;
    const FlowSettings *settings;
    Momenta *sum;
    Momenta *force;    // of the Zeuthen flow
    Momenta *distance; // with adaptive steps,
    double next_step;  // as is this
} Flow;

static void add_force(const Flow *flow, double weight) {
    Backend *backend = flow->m->backend;
    GaugeAction action = flow->settings->action == FLOW_WILSON ? WILSON : SYMANZIK;
    Precision precision =
        flow->settings->precision == FLOW_MIXED ? PRECISION_FORCE : PRECISION_FULL;
    if (flow->settings->action != FLOW_ZEUTHEN) {
        backend->kick_gauge(backend, flow->sum, action, weight, precision);
        return;
    }
    backend->combine_momenta(backend, flow->force, 0, 0, nullptr);
    backend->kick_gauge(backend, flow->force, action, weight, precision);
    backend->combine_momenta(backend, flow->sum, 1, 1, flow->force);
    backend->add_laplacian(backend, flow->sum, 1.0 / 12, flow->force);
}

static void take_step(const Flow *flow, double step) {
    Backend *backend = flow->m->backend;
    backend->combine_momenta(backend, flow->sum, 0, 0, nullptr);
    for (int i = 0; i < COUNT_OF(STAGES); i++) {
        add_force(flow, STAGES[i].kick);
        backend->drift(backend, flow->sum, STAGES[i].drift * step);
        if (flow->distance)
            backend->combine_momenta(backend, flow->distance, i > 0, STAGES[i].error, flow->sum);
    }
}

static bool advance_fixed(const Flow *flow, double span) {
    double steps = parts_in(span, flow->settings->step);
    for (int64_t i = 0; (double)i < steps; i++) {
        take_step(flow, span / steps);
        if (!measuring_alive(flow->m))
            return false;
    }
    return true;
}

static bool advance_adaptive(Flow *flow, double span) {
    Backend *backend = flow->m->backend;
    double tolerance = flow->settings->tolerance;
    while (span > 0) {
        double step = span / parts_in(span, flow->next_step);
        SavedLinks *before = backend->save_links(backend);
        take_step(flow, step);
        double distance = step * backend->largest_momentum(backend, flow->distance);
        if (distance <= tolerance)
            span -= step;
        else
            backend->restore_links(backend, before);
        backend->free_links(backend, before);
        if (!measuring_alive(flow->m))
            return false;

        double growth = fmin(fmax(0.9 * cbrt(tolerance / distance), 0.2), 3);
        flow->next_step = fmin(growth * step, largest_step(flow->settings->action));
        if (!(distance <= tolerance) && step < SMALLEST_STEP)
            return error_set(flow->m->error, STATUS_NUMERICS,
                             "the flow cannot reach measure.flow.tolerance = %g: raise it",
                             tolerance);
    }
    return true;
}

enum { TIMES, ENERGY, SPATIAL, TEMPORAL, PLAQUETTE_ENERGY, PLAQUETTE, CHARGE, CURVES };
static const char *const CURVE_NAMES[CURVES] = {
    "t", "energy", "energy_spatial", "energy_temporal", "energy_plaquette", "plaquette", "charge"};

static void record(Backend *backend, double *const curves[CURVES], int n) {
    Clover clover = backend->clover(backend);
    curves[ENERGY][n] = clover.energy_spatial + clover.energy_temporal;
    curves[SPATIAL][n] = clover.energy_spatial;
    curves[TEMPORAL][n] = clover.energy_temporal;
    curves[PLAQUETTE][n] = clover.plaquette;
    curves[PLAQUETTE_ENERGY][n] = 36 * (1 - curves[PLAQUETTE][n]);
    curves[CHARGE][n] = clover.charge;
}

bool measure_flow(const Measuring *m, const FlowSettings *settings) {
    Backend *backend = m->backend;
    double interval = record_interval(settings);
    int count = 1 + (int)parts_in(settings->until, interval);
    double *curves[CURVES];
    for (int i = 0; i < CURVES; i++)
        curves[i] = results_add(m->results, count, 0, "flow/%s", CURVE_NAMES[i]);
    double *t = curves[TIMES];
    for (int n = 0; n < count; n++)
        t[n] = n == count - 1 ? settings->until : n * interval;

    SavedLinks *unflowed = backend->save_links(backend);
    Flow flow = {.m = m,
                 .settings = settings,
                 .sum = backend->new_momenta(backend),
                 .force =
                     settings->action == FLOW_ZEUTHEN ? backend->new_momenta(backend) : nullptr,
                 .distance = settings->tolerance > 0 ? backend->new_momenta(backend) : nullptr,
                 .next_step = settings->step};
    record(backend, curves, 0);
    bool alive = measuring_alive(m);
    for (int n = 1; n < count && alive; n++) {
        double span = t[n] - t[n - 1];
        alive = flow.distance ? advance_adaptive(&flow, span) : advance_fixed(&flow, span);
        record(backend, curves, n);
    }
    backend->restore_links(backend, unflowed);
    backend->free_links(backend, unflowed);
    backend->free_momenta(backend, flow.sum);
    backend->free_momenta(backend, flow.force);
    backend->free_momenta(backend, flow.distance);

    *results_add(m->results, 0, 0, "flow/t0") = flow_t0(t, curves[ENERGY], count);
    *results_add(m->results, 0, 0, "flow/w0") = flow_w0(t, curves[ENERGY], count);
    return alive;
}
