#include "gpu/engine.h"
#include "gpu/links.h"
#include "gpu/operations.h"
#include "gpu/sums.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int by_falling_time(const void *a, const void *b) {
    double first = ((const Pipeline *)a)->seconds, second = ((const Pipeline *)b)->seconds;
    return (first < second) - (first > second);
}

static void print_profile(Gpu *gpu) {
    Stream *stream = &gpu->stream;
    stream_finish(stream);
    Pipeline *pipelines = stream->pipelines.compiled;
    qsort(pipelines, stream->pipelines.count, sizeof *pipelines, by_falling_time);
    fprintf(stderr, "Kernels took %.3f s of %.3f s.\n%-18s %4s %7s %7s %9s %10s %10s\n",
            stream->busy_seconds, seconds_now() - gpu->created, "kernel", "", "options", "group",
            "launches", "us each", "seconds");
    for (const Pipeline *p = pipelines; p < pipelines + stream->pipelines.count; p++)
        fprintf(stderr, "%-18s %4s %5u %u %3u x %u %9" PRId64 " %10.1f %10.3f\n",
                p->kernel.shader->name, p->kernel.single ? "fp32" : "full", p->kernel.options[0],
                p->kernel.options[1], p->kernel.width, p->kernel.rows, p->launches,
                1e6 * p->seconds / (double)p->launches, p->seconds);
}

static void destroy(Backend *backend) {
    Gpu *gpu = gpu_of(backend);
    if (gpu->stream.profile && !gpu_failed(gpu))
        print_profile(gpu);
    engine_close(gpu);
    free(gpu);
}

static void finish(Backend *backend) {
    stream_finish(&gpu_of(backend)->stream);
}

static Counters take_counters(Backend *backend) {
    return counters_take(gpu_of(backend));
}

Backend *gpu_backend_create(const Lattice *lattice, GpuOptions options, Error *error) {
    Gpu *gpu = allocate(1, sizeof *gpu);
    Backend *backend = &gpu->backend;
    *backend = (Backend){
        .lattice = *lattice, .destroy = destroy, .finish = finish, .take_counters = take_counters};
    gpu_install_transfers(backend);
    gpu_install_links(backend);
    gpu_install_observables(backend);
    gpu_install_momenta(backend);
    gpu_install_quarks(backend);
    gpu_install_dirac(backend);
    gpu_install_solver(backend);
    gpu_install_quark_force(backend);

    gpu->created = seconds_now();
    if (engine_open(gpu, options))
        gpu->links = convert_links(gpu, NO_FIELD, FORMAT_GAUGE, FORMAT_GAUGE, PRECISION_FULL, 0);
    if (!gpu_failed(gpu))
        return backend;
    error_forward(error, &backend->error);
    destroy(backend);
    return nullptr;
}

int64_t gpu_bytes_used(const Backend *backend) {
    return ((const Gpu *)backend)->context.device_bytes;
}
