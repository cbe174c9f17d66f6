// Traces over a quark matrix. Both reduce to the even sites, where det M = det(A + m^2):
//     Tr M^-1 = 2 m Tr (A + m^2)^-1
//     d ln det M / d mu = 2 Re Tr [(A + m^2)^-1 D^dag D']
// with A = D^dag D and D' the derivative of D by mu.
#include "physics/measure/parts.h"

#include <math.h>

typedef enum { CONDENSATE, NUMBER_DENSITY } TraceKind;

static const char *const NAMES[] = {"condensate", "number_density"};

typedef struct {
    const Measuring *m;
    TraceKind kind;
    bool exact;
    int samples, batch;
    QuarkField *sources[INVERSION_BATCH];
    QuarkField *solutions[INVERSION_BATCH], *odd[2]; // for the number density
} Trace;

static int64_t even_dimension(const Backend *backend) {
    return COLOURS * lattice_volume(&backend->lattice) / 2;
}

// Every kind and flavour has noise of its own, so products of their estimates have no bias.
static Source sample_source(const Trace *trace, int flavour, int sample) {
    const Lattice *lattice = &trace->m->backend->lattice;
    Source source = {.stride = {1, 1, 1, 1}, .gaussian = !trace->exact, .noise = trace->m->noise};
    if (trace->exact) {
        Site site = site_at(lattice, 2 * (int64_t)(sample / COLOURS));
        site.x[0] += site_parity(site) == ODD;
        for (int mu = 0; mu < DIMENSIONS; mu++) {
            source.first[mu] = site.x[mu];
            source.stride[mu] = lattice->extent[mu];
        }
        source.colour = sample % COLOURS;
    } else {
        source.noise.purpose = PURPOSE_CONDENSATE;
        source.noise.instance = (trace->kind * MAX_FLAVOURS + flavour) * MAX_VECTORS + sample;
    }
    return source;
}

// The condensate's error is quadratic in the residual: relative to its value, below
// tolerance^2 (|A| + m^2) / m^2 with |A| about 6. That of the number density is linear.
static double solver_tolerance(const Trace *trace, double mass) {
    double accuracy = trace->exact ? 1e-12 : 1e-9;
    if (trace->kind == CONDENSATE)
        return sqrt(accuracy * mass * mass / (6 + mass * mass));
    return accuracy;
}

static void fill_source(const Trace *trace, int flavour, int sample) {
    Backend *backend = trace->m->backend;
    Source source = sample_source(trace, flavour, sample);
    backend->fill_quark(backend, trace->sources[sample % trace->batch], &source);
}

// The estimate of trace / V from one solved source. A Gaussian vector's direction is uniform and
// independent of its length, so dividing by its norm lowers the variance and adds no bias.
static double estimate(const Trace *trace, const Inverse *inverse, const Inversion *solved) {
    Backend *backend = trace->m->backend;
    double value = 2 * inverse->mass * solved->form;
    if (trace->kind == NUMBER_DENSITY) {
        backend->hop(backend, trace->odd[0], &inverse->dirac, solved->solution, PRECISION_FULL);
        backend->hop_by_mu(backend, trace->odd[1], &inverse->dirac, solved->source);
        value = 2 * creal(backend->dot(backend, trace->odd[0], trace->odd[1]));
    }
    double norm = trace->exact ? 1 : squared_norm(backend, solved->source);
    return value / norm * COLOURS / 2;
}

static bool trace_flavour(const Trace *trace, int f) {
    const Measuring *m = trace->m;
    const Flavour *flavour = &m->theory->flavours[f];
    const Inverse inverse = {theory_dirac(m->theory, f), EVEN, flavour->mass,
                             solver_tolerance(trace, flavour->mass), NAMES[trace->kind]};
    double n = 0, mean = 0, scatter = 0; // Welford's running sums
    for (int first = 0; first < trace->samples; first += trace->batch) {
        Inversion inversions[INVERSION_BATCH];
        int count = smaller(trace->batch, trace->samples - first);
        for (int i = 0; i < count; i++) {
            fill_source(trace, f, first + i);
            inversions[i] =
                (Inversion){.source = trace->sources[i], .solution = trace->solutions[i]};
        }
        if (!invert(m, &inverse, inversions, count))
            return false;
        for (int i = 0; i < count; i++) {
            fill_source(trace, f, first + i); // again, since the inversion used it up
            double value = estimate(trace, &inverse, &inversions[i]), change = value - mean;
            mean += change / ++n;
            scatter += change * (value - mean);
        }
    }
    *results_add(m->results, 0, 0, "%s/%s", NAMES[trace->kind], flavour->name) = mean;
    // The mean product of different samples: the square less the variance of the mean.
    if (trace->samples > 1)
        *results_add(m->results, 0, 0, "%s_squared/%s", NAMES[trace->kind], flavour->name) =
            mean * mean - (trace->exact ? 0 : scatter / (n * (n - 1)));
    return true;
}

int trace_batch(int vectors) {
    return vectors == VECTORS_EXACT ? INVERSION_BATCH : smaller(vectors, INVERSION_BATCH);
}

static bool measure_trace(const Measuring *m, TraceKind kind, int vectors) {
    Backend *backend = m->backend;
    Trace trace = {.m = m, .kind = kind, .exact = vectors == VECTORS_EXACT};
    trace.samples = trace.exact ? (int)even_dimension(backend) : vectors;
    trace.batch = trace_batch(vectors);
    for (int i = 0; i < trace.batch; i++) {
        trace.sources[i] = backend->new_quark(backend, EVEN);
        if (kind == NUMBER_DENSITY)
            trace.solutions[i] = backend->new_quark(backend, EVEN);
    }
    for (int i = 0; i < 2 && kind == NUMBER_DENSITY; i++)
        trace.odd[i] = backend->new_quark(backend, ODD);

    bool done = true;
    for (int f = 0; f < m->theory->flavour_count && done; f++)
        done = trace_flavour(&trace, f);

    for (int i = 0; i < trace.batch; i++) {
        backend->free_quark(backend, trace.sources[i]);
        backend->free_quark(backend, trace.solutions[i]);
    }
    for (int i = 0; i < 2; i++)
        backend->free_quark(backend, trace.odd[i]);
    return done;
}

bool measure_condensate(const Measuring *m, int vectors) {
    return measure_trace(m, CONDENSATE, vectors);
}

bool measure_number_density(const Measuring *m, int vectors) {
    return measure_trace(m, NUMBER_DENSITY, vectors);
}
