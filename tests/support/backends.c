#include "tests/support/backends.h"

#include "validation/reference.h"
#include "validation/reference/matrix.h"

#include <stdlib.h>

BackendKind BACKEND_KINDS[2] = {ON_REFERENCE, ON_GPU};

static Backend *opened[64];
static int opened_count;

int skip_without_gpu(void) {
    GpuInfo devices[MAX_GPUS];
    int best = gpu_best(devices, gpu_list(devices));
    if (best < 0) {
        print_message("There is no usable Vulkan device.\n");
        skip();
    }
    return best;
}

static Backend *keep_open(Backend *backend, const Error *error) {
    assert_true(opened_count < COUNT_OF(opened));
    if (!backend)
        fail_msg("%s", error->message);
    return opened[opened_count++] = backend;
}

Backend *open_gpu(Lattice lattice, GpuOptions options) {
    options.device = skip_without_gpu();
    Error error = {};
    return keep_open(gpu_backend_create(&lattice, options, &error), &error);
}

Backend *open_backend(BackendKind kind, Lattice lattice) {
    Error error = {};
    return kind == ON_GPU ? open_gpu(lattice, (GpuOptions){})
                          : keep_open(reference_backend_create(&lattice, &error), &error);
}

BackendKind test_kind(void **state) {
    return *(BackendKind *)*state;
}

Backend *test_backend(void **state, Lattice lattice) {
    return open_backend(test_kind(state), lattice);
}

int close_backends(void **) {
    int result = 0;
    while (opened_count > 0) {
        Backend *backend = opened[--opened_count];
        backend->finish(backend);
        if (backend->error.status != STATUS_OK) {
            print_error("%s: %s\n", backend->name, backend->error.message);
            result = -1;
        }
        backend->destroy(backend);
    }
    return result;
}

Noise test_noise(uint64_t seed) {
    return (Noise){.key = seed, .purpose = PURPOSE_TEST};
}

Matrix diagonal_link(double a, double b) {
    return (Matrix){{{cexp(I * a), 0, 0}, {0, cexp(I * b), 0}, {0, 0, cexp(-I * (a + b))}}};
}

void set_links(Backend *backend, LinkRule *rule, const void *context) {
    const Lattice *lattice = &backend->lattice;
    int64_t volume = lattice_volume(lattice);
    Matrix *links = allocate(DIMENSIONS * volume, sizeof *links);
    for (int64_t link = 0; link < DIMENSIONS * volume; link++)
        links[link] =
            rule(lattice, site_at(lattice, link / DIMENSIONS), (int)(link % DIMENSIONS), context);
    backend->write_links(backend, 0, volume, links);
    free(links);
}

static Matrix unit_link(const Lattice *, Site, int, const void *) {
    return IDENTITY;
}

void set_rough_links(Backend *backend, uint64_t seed, double roughness) {
    set_links(backend, unit_link, nullptr);
    roughen_links(backend, test_noise(seed), roughness);
    backend->reunitarise(backend);
}

QuarkField *random_quark(Backend *backend, Parity parity, uint64_t seed) {
    Source source = gaussian_source(test_noise(seed));
    source.noise.instance = 1; // apart from the links of that seed
    QuarkField *field = backend->new_quark(backend, parity);
    backend->fill_quark(backend, field, &source);
    return field;
}

Matrix *copy_of_links(Backend *backend) {
    int64_t volume = lattice_volume(&backend->lattice);
    Matrix *links = allocate(DIMENSIONS * volume, sizeof *links);
    backend->read_links(backend, 0, volume, links);
    return links;
}

typedef struct {
    Matrix *links;
    uint64_t seed;
} Transformation;

static Matrix random_rotation(uint64_t seed, int64_t site) {
    Matrix m;
    for (int i = 0; i < COLOURS * COLOURS; i++) {
        uint32_t words[4];
        noise_words(test_noise(seed), site, 100 + i, words);
        m.e[i / COLOURS][i % COLOURS] = (words[0] - 0x1p31) + I * (words[1] - 0x1p31);
    }
    return project_su3(project_su3(m));
}

static Matrix transformed_link(const Lattice *lattice, Site site, int mu, const void *context) {
    const Transformation *t = context;
    int64_t index = site_index(lattice, site);
    Matrix here = random_rotation(t->seed, index);
    Matrix there = random_rotation(t->seed, site_index(lattice, site_shift(lattice, site, mu, 1)));
    Matrix link = mul(&here, &t->links[DIMENSIONS * index + mu]);
    return mul_adj(&link, &there);
}

void transform_gauge(Backend *backend, uint64_t seed) {
    Transformation transformation = {copy_of_links(backend), seed};
    set_links(backend, transformed_link, &transformation);
    free(transformation.links);
}

const Smearing ONE_LINK = {.kind = SMEARING_NONE}, HISQ = {.kind = SMEARING_HISQ};
const Smearing TWO_STOUT = {.kind = SMEARING_STOUT, .stout_steps = 2, .stout_rho = 0.15};

Theory one_flavour(Smearing smearing, double mass) {
    return (Theory){.beta = 5.5,
                    .smearing = smearing,
                    .flavour_count = 1,
                    .flavours = {{.name = "q", .count = 2, .mass = mass}}};
}

Results measured(Backend *backend, const Theory *theory, MeasureSettings settings) {
    Results results = {};
    Error error = {};
    if (!measure_check(&settings, theory, &backend->lattice, &error) ||
        !measure(backend, theory, &settings, 1, 1, &results, &error))
        fail_msg("%s", error.message);
    return results;
}

const double *values_of(const Results *results, const char *name) {
    const Result *result = results_find(results, name);
    if (!result)
        fail_msg("nothing named %s was measured", name);
    return result ? result->values : nullptr;
}

static Matrix striped_link(const Lattice *, Site site, int mu, const void *stripe) {
    return mu == 0 && site.x[1] % 2 ? *(const Matrix *)stripe : IDENTITY;
}

void set_striped_links(Backend *backend, double a, double b) {
    Matrix stripe = diagonal_link(a, b);
    set_links(backend, striped_link, &stripe);
}

void assert_all_passed(Twins *twins) {
    twins_check_counters(twins, "test");
    int failures = 0;
    for (int i = 0; i < twins->count; i++)
        if (!check_passed(&twins->checks[i])) {
            const Check *check = &twins->checks[i];
            print_error("%s: %.3g is above %.3g\n", check->name, check->difference, check->limit);
            failures++;
        }
    free(twins->checks);
    assert_true(twins->count > 2);
    assert_int_equal(failures, 0);
}
