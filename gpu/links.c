#include "gpu/links.h"

#include "gpu/halo.h"
#include "gpu/operations.h"
#include "gpu/sums.h"

#include <stdlib.h>

Field convert_links(Gpu *gpu, Field from, int from_format, int to_format, Precision precision,
                    int margin) {
    if (from_format == FORMAT_GAUGE && margin > 0)
        fill_gauge_halo(gpu, margin);
    MapArgs args = {.to = take_field(gpu, link_bytes(to_format, precision)), .from = from};
    LAUNCH_WITH_MARGIN(gpu, KERNEL(convert, precision, .options = {from_format, to_format}), margin,
                       args);
    return args.to;
}

void forget_quark_links(Gpu *gpu) {
    if (gpu->quark_links.route.one_hop != FORMAT_GAUGE)
        give_back_field(gpu, &gpu->quark_links.one_hop);
    give_back_field(gpu, &gpu->quark_links.three_hop);
    gpu->quark_links = (QuarkLinks){};
}

void links_will_change(Gpu *gpu) {
    forget_quark_links(gpu);
    gpu->gauge_halo = 0;
}

static SavedLinks *save_links(Backend *backend) {
    Gpu *gpu = gpu_of(backend);
    SavedLinks *saved = allocate(1, sizeof *saved);
    saved->field = take_field(gpu, GAUGE_BYTES);
    copy_field(gpu, saved->field, gpu->links, GAUGE_BYTES);
    return saved;
}

static void restore_links(Backend *backend, const SavedLinks *saved) {
    Gpu *gpu = gpu_of(backend);
    links_will_change(gpu);
    copy_field(gpu, gpu->links, saved->field, GAUGE_BYTES);
}

static void free_links(Backend *backend, SavedLinks *saved) {
    if (saved)
        give_back_field(gpu_of(backend), &saved->field);
    free(saved);
}

static double reunitarise(Backend *backend) {
    Gpu *gpu = gpu_of(backend);
    links_will_change(gpu);
    MeasureArgs args = {gpu->links, sums_begin(gpu, 1)};
    LAUNCH_SITES(gpu, KERNEL(reunitarise, PRECISION_FULL), args);
    return maximum_read(gpu);
}

static void drift(Backend *backend, const Momenta *momenta, double step) {
    Gpu *gpu = gpu_of(backend);
    links_will_change(gpu);
    StepArgs args = {.momenta = momenta->field, .links = gpu->links, .step = step};
    if (step != 0)
        LAUNCH_SITES(gpu, KERNEL(drift, PRECISION_FULL, .width = BLOCK), args);
}

static void kick_gauge(Backend *backend, Momenta *momenta, GaugeAction action, double step,
                       Precision precision) {
    Gpu *gpu = gpu_of(backend);
    int reach = action.rectangle != 0 ? 2 : 1;
    Field copy = {};
    if (precision == PRECISION_FORCE)
        copy = convert_links(gpu, gpu->links, FORMAT_GAUGE, FORMAT_SU3, precision, reach);
    else
        fill_gauge_halo(gpu, reach);
    GaugeKickArgs args = {.momenta = momenta->field,
                          .links = precision == PRECISION_FORCE ? copy : gpu->links,
                          .plaquette = step * action.plaquette,
                          .rectangle = step * action.rectangle,
                          .parallelogram = step * action.parallelogram};
    LAUNCH_SITES(gpu,
                 KERNEL(gauge_kick, precision,
                        .options = {action.rectangle != 0, action.parallelogram != 0}),
                 args);
    give_back_field(gpu, &copy);
}

void gpu_install_links(Backend *backend) {
    backend->save_links = save_links;
    backend->restore_links = restore_links;
    backend->free_links = free_links;
    backend->reunitarise = reunitarise;
    backend->drift = drift;
    backend->kick_gauge = kick_gauge;
}
