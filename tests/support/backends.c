#include "tests/support/backends.h"

#include "gpu/gpu.h"
#include "validation/reference.h"

#include <stdlib.h>

BackendKind BACKEND_KINDS[2] = {ON_REFERENCE, ON_GPU};

static Backend *opened[64];
static int opened_count;

Backend *open_backend(BackendKind kind, Lattice lattice) {
    assert_true(opened_count < COUNT_OF(opened));
    Error error = {0};
    Backend *backend = NULL;
    if (kind == ON_GPU) {
        GpuInfo devices[MAX_GPUS];
        int best = gpu_best(devices, gpu_list(devices));
        if (best < 0) {
            print_message("There is no usable Vulkan device.\n");
            skip();
        }
        backend = gpu_backend_create(&lattice, (GpuOptions){.device = best}, &error);
    } else {
        backend = reference_backend_create(&lattice, &error);
    }
    if (!backend)
        fail_msg("%s", error.message);
    return opened[opened_count++] = backend;
}

BackendKind test_kind(void **state) {
    return *(BackendKind *)*state;
}

Backend *test_backend(void **state, Lattice lattice) {
    return open_backend(test_kind(state), lattice);
}

int close_backends(void **state) {
    (void)state;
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

void set_rough_links(Backend *backend, uint64_t seed, double roughness) {
    int64_t volume = lattice_volume(&backend->lattice);
    Matrix *links = allocate(DIMENSIONS * volume, sizeof *links);
    for (int64_t link = 0; link < DIMENSIONS * volume; link++)
        for (int i = 0; i < COLOURS; i++)
            links[link].e[i][i] = 1;
    backend->write_links(backend, 0, volume, links);
    free(links);

    Momenta *p = backend->new_momenta(backend);
    backend->draw_momenta(backend, p, test_noise(seed));
    backend->drift(backend, p, roughness);
    backend->free_momenta(backend, p);
    backend->reunitarise(backend);
}

QuarkField *random_quark(Backend *backend, Parity parity, uint64_t seed) {
    Source source = {.stride = {1, 1, 1, 1}, .gaussian = true, .noise = test_noise(seed)};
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
