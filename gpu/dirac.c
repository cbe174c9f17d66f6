#include "gpu/dirac.h"

#include "gpu/links.h"
#include "gpu/operations.h"
#include "gpu/quarks.h"
#include "gpu/shapes.h"

#include <math.h>

static HopWeights hop_weights(const Dirac *dirac) {
    HopWeights weights = {.spatial = {0.5, -(1 + dirac->naik_epsilon) / 48}};
    for (int reach = 0; reach < 2; reach++) {
        double angle = (1 + 2 * reach) * dirac->imaginary_mu;
        weights.temporal[reach][0] = weights.spatial[reach] * cos(angle);
        weights.temporal[reach][1] = weights.spatial[reach] * sin(angle);
    }
    return weights;
}

static void build_links(Gpu *gpu, QuarkLinks *links, const Tape *tape) {
    const SmearingSteps *steps = smearing_steps(&links->dirac.smearing);
    if (steps && tape) {
        steps->build(gpu, tape, links);
    } else if (steps) {
        Tape own = tape_record(gpu, &links->dirac.smearing, links->precision, false);
        steps->build(gpu, &own, links);
        tape_free(gpu, &own);
    } else if (links->route.one_hop == FORMAT_GAUGE) {
        links->one_hop = gpu->links;
    } else {
        links->one_hop =
            convert_links(gpu, gpu->links, FORMAT_GAUGE, links->route.one_hop, links->precision);
    }
}

Hop hop_prepare(Gpu *gpu, const Dirac *dirac, Precision precision, const Tape *tape) {
    QuarkLinks *links = &gpu->quark_links;
    links->dirac.imaginary_mu = dirac->imaginary_mu;
    if (!links->built || links->precision != precision || !dirac_equal(&links->dirac, dirac)) {
        forget_quark_links(gpu);
        *links = (QuarkLinks){.dirac = *dirac,
                              .precision = precision,
                              .route = route_links(&dirac->smearing, precision),
                              .built = true};
        build_links(gpu, links, tape);
    }
    return (Hop){.precision = precision,
                 .format = links->route.one_hop,
                 .args = {.one_hop = links->one_hop,
                          .three_hop = links->three_hop,
                          .weights = hop_weights(dirac)}};
}

typedef struct {
    HopArgs args;
    int launches;
} HopTrial;

static void try_hop(Gpu *gpu, Kernel kernel, void *context) {
    HopTrial *trial = context;
    trial->args.reversed = trial->launches++ % 2;
    LAUNCH(gpu, kernel, gpu->globals.half_volume, trial->args);
}

// A lattice too small to fill the device waits on each site's hops, which are then spread over four
// threads. On a large one, wider groups share more neighbours but need more registers at once.
static Kernel choose_kernel(Gpu *gpu, const Hop *hop, int batch) {
    const Shape spread = {BLOCK, DIMENSIONS}, narrow = {128, 1}, wide = {256, 1};
    Kernel kernel = KERNEL(hop, hop->precision, .options = {hop->format, batch},
                           .width = spread.width, .rows = spread.rows);
    uint32_t sites = gpu->globals.half_volume;
    if (sites <= 1 << 13 || !gpu->context.info.hardware)
        return kernel;
    Address scratch = heap_try_take(&gpu->heap, quark_bytes(gpu, hop->precision));
    if (!scratch) { // no room for a trial: this shape is a candidate at every size
        kernel.width = narrow.width;
        kernel.rows = narrow.rows;
        return kernel;
    }
    HopTrial trial = {.args = hop->args};
    for (int r = 0; r < batch; r++) {
        trial.args.to[r] = scratch;
        trial.args.states[r] = 0;
    }
    kernel = fastest_shape(gpu, kernel, (Shape[]){narrow, sites <= 1 << 16 ? spread : wide},
                           try_hop, &trial);
    give_back(gpu, &scratch);
    return kernel;
}

void hop_launch(Gpu *gpu, const Hop *hop, int batch) {
    Kernel *kernel = &gpu->hop_kernels[hop->format][batch - 1];
    if (!kernel->shader)
        *kernel = choose_kernel(gpu, hop, batch);
    LAUNCH(gpu, *kernel, gpu->globals.half_volume, hop->args);
}

static void apply(Gpu *gpu, Hop *hop, QuarkField *out, const QuarkField *in) {
    bool rounded = hop->precision != PRECISION_FULL;
    QuarkVector to = vector_of(out), from = vector_of(in);
    if (rounded) {
        to = (QuarkVector){take_quark(gpu, hop->precision), hop->precision};
        from = (QuarkVector){take_quark(gpu, hop->precision), hop->precision};
        combine_vectors(gpu, from, 0, 1, vector_of(in));
    }
    hop->args.to[0] = to.address;
    hop->args.from[0] = from.address;
    hop->args.parity = out->parity;
    hop_launch(gpu, hop, 1);
    if (rounded) {
        combine_vectors(gpu, vector_of(out), 0, 1, to);
        give_back(gpu, &to.address);
        give_back(gpu, &from.address);
    }
}

static void hop_once(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in,
                     Precision precision) {
    Hop hop = hop_prepare(gpu_of(backend), dirac, precision, NULL);
    apply(gpu_of(backend), &hop, out, in);
}

static void hop_by_mu(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in) {
    Hop hop = hop_prepare(gpu_of(backend), dirac, PRECISION_FULL, NULL);
    HopWeights plain = hop.args.weights;
    for (int reach = 0; reach < 2; reach++) {
        hop.args.weights.spatial[reach] = 0;
        hop.args.weights.temporal[reach][0] = -(1 + 2 * reach) * plain.temporal[reach][1];
        hop.args.weights.temporal[reach][1] = (1 + 2 * reach) * plain.temporal[reach][0];
    }
    apply(gpu_of(backend), &hop, out, in);
}

void gpu_install_dirac(Backend *backend) {
    backend->hop = hop_once;
    backend->hop_by_mu = hop_by_mu;
}
