// Local meson correlators. For a source b on one parity and x = (A + m^2)^-1 b, the propagator
// M^-1 b is m x on that parity and -D x on the other.
#include "physics/measure/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int CHANNELS = 8;
constexpr int AXIS_Z = 2;
constexpr int MAX_AXES = 2;

// The correlators that one set of sources yields.
typedef struct {
    const Measuring *m;
    const MesonSettings *settings;
    int axis_count, axes[MAX_AXES]; // a wall lies across the first
    Parity parity;                  // of the sources
    double weight;
    double *channels[MAX_AXES][MAX_FLAVOURS], *pions[MAX_AXES][MAX_FLAVOURS];
    QuarkField *sources[COLOURS], *solutions[COLOURS], *hopped;
} Mesons;

// Walls are normalised so that they average to the point source's correlator.
static void fill_sources(Mesons *mesons) {
    Backend *backend = mesons->m->backend;
    const MesonSettings *settings = mesons->settings;
    Source source = {.gaussian = settings->kind == SOURCE_RANDOM_WALL, .noise = mesons->m->noise};
    source.noise.purpose = PURPOSE_WALL_SOURCE;
    mesons->weight = source.gaussian ? 1.0 / COLOURS : 1;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        int extent = backend->lattice.extent[mu];
        source.stride[mu] = settings->kind == SOURCE_POINT || mu == mesons->axes[0] ? extent : 2;
        source.first[mu] = settings->source[mu] % source.stride[mu];
        mesons->weight *= (double)source.stride[mu] / extent;
    }
    for (int c = 0; c < COLOURS; c++) {
        source.colour = c;
        source.noise.instance = COLOURS * mesons->axes[0] + c;
        backend->fill_quark(backend, mesons->sources[c], &source);
    }
}

// The residual is dominated by the source's surroundings, so it must shrink with the propagator at
// the greatest distance. That falls with half the pion's mass, which is roughly as given here.
static double solver_tolerance(const Mesons *mesons, double mass) {
    int extent = 0;
    for (int a = 0; a < mesons->axis_count; a++)
        raise_to(&extent, mesons->m->backend->lattice.extent[mesons->axes[a]]);
    double decay = 1.25 * fmax(asinh(sqrt(mass)), asinh(mass));
    return fmax(1e-11 * exp(-decay * extent / 2), 1e-60);
}

static void contract(const Mesons *mesons, int flavour, const QuarkField *field, double factor) {
    Backend *backend = mesons->m->backend;
    const int *origin = mesons->settings->source;
    for (int a = 0; a < mesons->axis_count; a++) {
        int axis = mesons->axes[a], extent = backend->lattice.extent[axis], origin_corner = 0;
        for (int mu = 0, bit = 0; mu < DIMENSIONS; mu++)
            if (mu != axis)
                origin_corner |= origin[mu] % 2 << bit++;
        double *sums = allocate((size_t)CHANNELS * extent, sizeof *sums);
        backend->slice_norms(backend, field, axis, sums);
        double *channels = mesons->channels[a][flavour];
        for (int distance = 0; distance < extent; distance++) {
            const double *slice = sums + CHANNELS * ((origin[axis] + distance) % extent);
            for (int c = 0; c < CHANNELS; c++)
                for (int corner = 0; corner < CHANNELS; corner++)
                    channels[c * extent + distance] +=
                        (__builtin_parity(c & (corner ^ origin_corner)) ? -factor : factor) *
                        slice[corner];
        }
        memcpy(mesons->pions[a][flavour], channels, extent * sizeof *channels);
        free(sums);
    }
}

static bool propagate(Mesons *mesons, int flavour) {
    const Measuring *m = mesons->m;
    double mass = m->theory->flavours[flavour].mass;
    const Inverse inverse = {theory_dirac(m->theory, flavour), mesons->parity, mass,
                             solver_tolerance(mesons, mass), "mesons"};
    fill_sources(mesons);
    Inversion inversions[COLOURS];
    for (int c = 0; c < COLOURS; c++)
        inversions[c] = (Inversion){.source = mesons->sources[c], .solution = mesons->solutions[c]};
    if (!invert(m, &inverse, inversions, COLOURS))
        return false;
    for (int c = 0; c < COLOURS; c++) {
        const QuarkField *x = mesons->solutions[c];
        contract(mesons, flavour, x, mesons->weight * mass * mass);
        m->backend->hop(m->backend, mesons->hopped, &inverse.dirac, x, PRECISION_FULL);
        contract(mesons, flavour, mesons->hopped, mesons->weight);
    }
    return true;
}

static void add_results(Mesons *mesons) {
    const Measuring *m = mesons->m;
    for (int a = 0; a < mesons->axis_count; a++) {
        const char *prefix = mesons->axes[a] == TIME ? "" : "screening_";
        int extent = m->backend->lattice.extent[mesons->axes[a]];
        for (int f = 0; f < m->theory->flavour_count; f++) {
            const char *name = m->theory->flavours[f].name;
            mesons->pions[a][f] = results_add(m->results, extent, 0, "%spion/%s", prefix, name);
            mesons->channels[a][f] =
                results_add(m->results, CHANNELS, extent, "%smesons/%s", prefix, name);
        }
    }
}

static bool measure_along(const Measuring *m, const MesonSettings *settings, const int *axes,
                          int axis_count) {
    Backend *backend = m->backend;
    Mesons mesons = {.m = m, .settings = settings, .axis_count = axis_count};
    memcpy(mesons.axes, axes, axis_count * sizeof *axes);
    add_results(&mesons);

    const int *x = settings->source;
    mesons.parity = site_parity((Site){{x[0], x[1], x[2], x[3]}});
    mesons.hopped = backend->new_quark(backend, !mesons.parity);
    for (int c = 0; c < COLOURS; c++) {
        mesons.sources[c] = backend->new_quark(backend, mesons.parity);
        mesons.solutions[c] = backend->new_quark(backend, mesons.parity);
    }

    bool solved = true;
    for (int f = 0; f < m->theory->flavour_count && solved; f++)
        solved = propagate(&mesons, f);

    backend->free_quark(backend, mesons.hopped);
    for (int c = 0; c < COLOURS; c++) {
        backend->free_quark(backend, mesons.sources[c]);
        backend->free_quark(backend, mesons.solutions[c]);
    }
    return solved;
}

bool measure_mesons(const Measuring *m, const MesonSettings *settings) {
    static const int AXES[MAX_AXES] = {TIME, AXIS_Z};
    if (settings->axes != ALONG_T_AND_Z)
        return measure_along(m, settings, &AXES[settings->axes == ALONG_Z], 1);
    if (settings->kind == SOURCE_POINT)
        return measure_along(m, settings, AXES, MAX_AXES);
    return measure_along(m, settings, &AXES[0], 1) && measure_along(m, settings, &AXES[1], 1);
}
