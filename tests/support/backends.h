// One test body for both back ends, and fields to run it on.
#pragma once

#include "gpu/gpu.h"
#include "physics/measure.h"
#include "tests/support/check.h"
#include "validation/checks.h"

typedef enum { ON_REFERENCE, ON_GPU } BackendKind;

extern BackendKind BACKEND_KINDS[2];

// Two entries of a cmocka list. The body gets its back ends from test_backend(state, ...).
#define on_both_backends(test)                                                                     \
    {#test " (reference)", test, nullptr, close_backends, &BACKEND_KINDS[ON_REFERENCE]},           \
        on_gpu(test)
#define on_gpu(test) {#test " (gpu)", test, nullptr, close_backends, &BACKEND_KINDS[ON_GPU]}
#define on_reference(test) {#test, test, nullptr, close_backends, &BACKEND_KINDS[ON_REFERENCE]}

// Skips the test unless there is a usable Vulkan device; returns the best one's index.
int skip_without_gpu(void);

// A back end with unit links, which lives until the test ends. The GPU is the best Vulkan device, a
// software one included; without any, the test is skipped.
Backend *open_backend(BackendKind kind, Lattice lattice);
Backend *open_gpu(Lattice lattice, GpuOptions options);
BackendKind test_kind(void **state);
Backend *test_backend(void **state, Lattice lattice);

// The teardown: destroys them, and fails if one has recorded a fault. A test that expects a fault
// clears it.
int close_backends(void **state);

Noise test_noise(uint64_t seed);

// Makes each link exp(i roughness p) with Gaussian p, to rounding the same on every back end. The
// plaquette is about 0.8 at a roughness of 0.2, 0.5 at 0.35, and 0 from 1.
void set_rough_links(Backend *backend, uint64_t seed, double roughness);

// Gaussian on all sites of that parity; for free_quark().
QuarkField *random_quark(Backend *backend, Parity parity, uint64_t seed);

// All links, four a site, for free().
Matrix *copy_of_links(Backend *backend);

// The link diag(exp(i a), exp(i b), exp(-i (a + b))).
Matrix diagonal_link(double a, double b);

// Sets every link to what `rule` returns for it.
typedef Matrix LinkRule(const Lattice *lattice, Site site, int mu, const void *context);
void set_links(Backend *backend, LinkRule *rule, const void *context);

// U_mu(x) -> g(x) U_mu(x) g(x + mu)^dag, with random g that depend on the seed alone.
void transform_gauge(Backend *backend, uint64_t seed);

// One flavour, named "q", and a Wilson gauge action.
Theory one_flavour(Smearing smearing, double mass);
extern const Smearing ONE_LINK, TWO_STOUT, HISQ;

// These fail the test unless the measurement succeeds, and has an array of that name.
Results measured(Backend *backend, const Theory *theory, MeasureSettings settings);
const double *values_of(const Results *results, const char *name);

// The x links at odd y are diagonal_link(a, b), and all others 1. HISQ's first level averages the y
// links to the singular values cos^2(a / 2) and so on: nearly singular for an angle near pi.
void set_striped_links(Backend *backend, double a, double b);

// Lists the checks that failed, and frees them all.
void assert_all_passed(Twins *twins);
