#include "gpu/shapes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

constexpr int PATH_BYTES = 4096;
constexpr int TRIAL_ROUNDS = 3;

// A choice is an empty file with this name: it cannot be half written, whoever else is running.
static void choice_path(const Gpu *gpu, Kernel kernel, char path[PATH_BYTES]) {
    const int *extent = gpu->globals.extent;
    char key[1024];
    int length =
        snprintf(key, sizeof key, "%s %s %s %d %d %d %d %s %d %u %u %d", QUARKILN_VERSION,
                 gpu->context.info.name, gpu->context.info.driver, extent[0], extent[1], extent[2],
                 extent[3], kernel.shader->name, kernel.single ? 0 : gpu->context.route.arithmetic,
                 kernel.options[0], kernel.options[1], gpu->context.route.uses.subgroups);
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int folder = cache && *cache
                     ? snprintf(path, PATH_BYTES / 2, "%.2000s", cache)
                     : snprintf(path, PATH_BYTES / 2, "%.2000s/.cache", home ? home : "/dev/null");
    mkdir(path, 0700);
    folder += snprintf(path + folder, PATH_BYTES - folder, "/quarkiln");
    mkdir(path, 0700);
    snprintf(path + folder, PATH_BYTES - folder, "/%016" PRIx64 "-%ux%u",
             (uint64_t)XXH3_64bits(key, length), kernel.width, kernel.rows);
}

double gpu_seconds_to_wake(double idle_seconds) {
    return fmin(idle_seconds / 4, 0.5);
}

// Long enough that a submission's own time, which varies by tens of microseconds, does not decide.
static double trial_seconds(Gpu *gpu, Kernel kernel, ShapeTrial *trial, void *context) {
    int64_t launches = 4 + (1 << 23) / gpu->globals.region.half_volume;
    stream_finish(&gpu->stream);
    double start = seconds_now();
    for (int64_t i = 0; i < launches; i++)
        trial(gpu, kernel, context);
    stream_finish(&gpu->stream);
    return seconds_now() - start;
}

Kernel fastest_shape(Gpu *gpu, Kernel kernel, const Shape shapes[2], ShapeTrial *trial,
                     void *context) {
    Kernel candidates[2] = {kernel, kernel};
    char paths[2][PATH_BYTES];
    for (int i = 0; i < 2; i++) {
        candidates[i].width = shapes[i].width;
        candidates[i].rows = shapes[i].rows;
        choice_path(gpu, candidates[i], paths[i]);
        if (access(paths[i], F_OK) == 0)
            return candidates[i];
    }
    double compiling = 0, least[2] = {INFINITY, INFINITY};
    for (int i = 0; i < 2; i++)
        compiling += trial_seconds(gpu, candidates[i], trial, context);
    double awake = seconds_now() + gpu_seconds_to_wake(compiling);
    while (seconds_now() < awake)
        trial_seconds(gpu, candidates[0], trial, context);
    for (int i = 0; i < 2 * TRIAL_ROUNDS; i++) // in turns
        least[i % 2] = fmin(least[i % 2], trial_seconds(gpu, candidates[i % 2], trial, context));
    int best = least[1] < least[0];
    FILE *choice = gpu_failed(gpu) ? nullptr : fopen(paths[best], "w");
    if (choice)
        fclose(choice);
    return candidates[best];
}
