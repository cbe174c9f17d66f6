// Measures what a device's arithmetic can do.
#include "gpu/engine.h"

#include <math.h>

#include <mpfr.h>

typedef void Work(Gpu *gpu, Kernel kernel, int64_t size);

// Doubles the work until it takes long enough to time. Returns its size a second.
static double rate_of(Gpu *gpu, Work *work, Kernel kernel) {
    const double long_enough = 0.02;
    double seconds = 0;
    int64_t size = 1;
    work(gpu, kernel, size); // compiles it
    while (seconds < long_enough && !gpu_failed(gpu)) {
        size *= 2;
        stream_finish(&gpu->stream);
        double start = seconds_now();
        work(gpu, kernel, size);
        stream_finish(&gpu->stream);
        seconds = seconds_now() - start;
    }
    return (double)size / seconds;
}

static void multiply_and_add(Gpu *gpu, Kernel kernel, int64_t groups) {
    ProbeArgs args = {gpu->sums, 1};
    LAUNCH(gpu, kernel, groups * kernel.width, args);
}

static double flops(Gpu *gpu, Precision precision) {
    Kernel kernel = KERNEL(probe_rate, precision, .width = 256);
    return 8.0 * PROBE_STEPS * kernel.width * rate_of(gpu, multiply_and_add, kernel);
}

static void copy_links(Gpu *gpu, Kernel, int64_t times) {
    Field copy = take_field(gpu, GAUGE_BYTES);
    for (int64_t i = 0; i < times; i++)
        copy_field(gpu, copy, gpu->links, GAUGE_BYTES);
    give_back_field(gpu, &copy);
}

static double bandwidth(Gpu *gpu) {
    double bytes = 2.0 * DIMENSIONS * GAUGE_BYTES * (double)lattice_volume(&gpu->backend.lattice);
    return bytes * rate_of(gpu, copy_links, (Kernel){});
}

static void fill_field(Gpu *gpu, Kernel kernel, int64_t times) {
    DrawMomentaArgs args = {take_field(gpu, link_bytes(FORMAT_MATRIX, PRECISION_FORCE)),
                            {{1, 2}, 0, 0}};
    for (int64_t i = 0; i < times; i++)
        LAUNCH_SITES(gpu, kernel, args);
    give_back_field(gpu, &args.momenta);
}

static double seconds_a_link(Gpu *gpu, Kernel kernel) {
    double links = DIMENSIONS * (double)lattice_volume(&gpu->backend.lattice);
    return 1 / (links * rate_of(gpu, fill_field, kernel));
}

static void time_plain_alternatives(Gpu *gpu, GpuSurvey *survey) {
#define PLAIN(job) KERNEL(probe_plain, PRECISION_FORCE, .options = {job})
    survey->table_gaussians = seconds_a_link(gpu, KERNEL(draw_momenta, PRECISION_FULL));
    survey->built_in_gaussians = seconds_a_link(gpu, PLAIN(PROBE_BUILT_IN_GAUSSIANS));
    survey->atomic_adds = seconds_a_link(gpu, PLAIN(PROBE_ATOMIC_ADDS));
    survey->plain_adds = seconds_a_link(gpu, PLAIN(PROBE_PLAIN_ADDS));
}

// Raises `worst` to |exact - units 2^exponent|.
static void note_error(double *worst, mpfr_t exact, long double units, int exponent) {
    mpfr_t error;
    mpfr_init2(error, 128);
    mpfr_set_ld(error, ldexpl(units, exponent), MPFR_RNDN);
    mpfr_sub(error, error, exact, MPFR_RNDN);
    *worst = fmax(*worst, fabs(mpfr_get_d(error, MPFR_RNDN)));
    mpfr_clear(error);
}

static void measure_functions(Gpu *gpu, GpuSurvey *survey) {
    constexpr int POINTS = 4096;
    ProbeArgs args = {.results = gpu->staging.address};
    LAUNCH(gpu, KERNEL(probe_functions, PRECISION_FULL), POINTS, args);
    stream_finish(&gpu->stream);
    mpfr_t x, y;
    mpfr_inits2(128, x, y, (mpfr_ptr) nullptr);
    for (int i = 0; i < POINTS && !gpu_failed(gpu); i++) {
        FunctionValues found = ((const FunctionValues *)gpu->staging.mapped)[i];
        mpfr_set_flt(x, found.x, MPFR_RNDN);
        mpfr_const_pi(y, MPFR_RNDN);
        mpfr_mul_d(y, y, 2 * found.x, MPFR_RNDN);
        mpfr_sin(y, y, MPFR_RNDN);
        note_error(&survey->built_in.sin, y, found.sine, 0);
        note_error(&survey->own.sin, y, (long double)found.table_sine, -59);
        mpfr_log(y, x, MPFR_RNDN);
        note_error(&survey->built_in.log, y, found.log, 0);
        note_error(&survey->own.log, y, -(long double)found.table_log, -64);
        mpfr_exp(y, x, MPFR_RNDN);
        note_error(&survey->built_in.exp, y, found.exp, 0);
        mpfr_cos(y, x, MPFR_RNDN);
        note_error(&survey->own.exp, y, found.series_exp, 0);
    }
    mpfr_clears(x, y, (mpfr_ptr) nullptr);
    mpfr_free_cache();
}

static bool survey_route(const GpuInfo *info, GpuOptions options, bool in_use, GpuSurvey *survey,
                         Error *error) {
    // On a card, a field well beyond its caches.
    int extent = in_use && info->hardware ? 24 : 12;
    Backend *backend = gpu_backend_create(&(Lattice){{extent, extent, extent, 32}}, options, error);
    if (!backend)
        return false;
    Gpu *gpu = gpu_of(backend);
    *(options.arithmetic == ARITHMETIC_FP64 ? &survey->fp64_flops : &survey->double_float_flops) =
        flops(gpu, PRECISION_FULL);
    if (options.arithmetic == ARITHMETIC_DOUBLE_FLOAT)
        survey->fused_fma = gpu->stream.pipelines.fused_fma;
    if (in_use) {
        survey->fp32_flops = flops(gpu, PRECISION_FORCE);
        survey->bytes_per_second = bandwidth(gpu);
        measure_functions(gpu, survey);
        time_plain_alternatives(gpu, survey);
    }
    bool sound = error_forward(error, &backend->error);
    backend->destroy(backend);
    return sound;
}

bool gpu_survey(const GpuInfo *info, GpuOptions options, GpuSurvey *survey, Error *error) {
    *survey = (GpuSurvey){};
    GpuRoute route;
    if (!gpu_route(info, options, &route, error))
        return false;
    for (Arithmetic tried = ARITHMETIC_FP64; tried <= ARITHMETIC_DOUBLE_FLOAT; tried++) {
        options.arithmetic = tried;
        if ((tried != ARITHMETIC_FP64 || (info->has.fp64 && !options.masked.fp64)) &&
            !survey_route(info, options, tried == route.arithmetic, survey, error))
            return false;
    }
    return true;
}
