#include "gpu/dirac.h"

#include "gpu/halo.h"
#include "gpu/links.h"
#include "gpu/operations.h"
#include "gpu/quarks.h"
#include "gpu/shapes.h"
#include "gpu/sums.h"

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
        fill_gauge_halo(gpu, 1);
        links->one_hop = gpu->links;
    } else {
        links->one_hop =
            convert_links(gpu, gpu->links, FORMAT_GAUGE, links->route.one_hop, links->precision, 1);
    }
}

Hop hop_prepare(Gpu *gpu, const Dirac *dirac, Precision precision, const Tape *tape) {
    QuarkLinks *links = &gpu->quark_links;
    links->dirac.imaginary_mu = dirac->imaginary_mu;
    if (on_any_rank(gpu, !links->built || links->precision != precision ||
                             !dirac_equal(&links->dirac, dirac))) {
        forget_quark_links(gpu);
        *links = (QuarkLinks){.dirac = *dirac,
                              .precision = precision,
                              .route = route_links(&dirac->smearing, precision, dirac->coarse),
                              .built = true};
        build_links(gpu, links, tape);
    }
    Hop hop = {.precision = precision,
               .reach = links->route.naik ? 3 : 1,
               .format = links->route.one_hop,
               .args = {.one_hop = links->one_hop,
                        .three_hop = links->three_hop,
                        .weights = hop_weights(dirac)}};
    hop.args.naik_ratio = hop.args.weights.spatial[1] / hop.args.weights.spatial[0];
    // Unused outside a solve, but lavapipe makes a uniform load even in a branch that is not taken.
    for (int r = 0; r < MAX_BATCH; r++)
        hop.args.states[r] = gpu->states;
    return hop;
}

typedef struct {
    HopArgs args;
    int launches;
} HopTrial;

static void try_hop(Gpu *gpu, Kernel kernel, void *context) {
    HopTrial *trial = context;
    trial->args.reversed = trial->launches++ % 2;
    LAUNCH(gpu, kernel, gpu->globals.region.half_volume, trial->args);
}

// A lattice too small to fill the device waits on each site's hops, which are then spread over four
// threads. On a large one, wider groups share more neighbours but need more registers at once.
static Kernel choose_kernel(Gpu *gpu, const Hop *hop, int batch) {
    const Shape spread = {BLOCK, DIMENSIONS}, narrow = {128, 1}, wide = {256, 1};
    Kernel kernel = KERNEL(hop, hop->precision, .options = {hop->format, batch},
                           .width = spread.width, .rows = spread.rows);
    uint32_t sites = gpu->globals.region.half_volume;
    if (sites <= 1 << 13 || !gpu->context.info.hardware)
        return kernel;
    Address scratch = heap_try_take(&gpu->heap, quark_bytes(gpu, hop->precision));
    if (!scratch) { // no room for a trial: this shape is a candidate at every size
        kernel.width = narrow.width;
        kernel.rows = narrow.rows;
        return kernel;
    }
    HopTrial trial = {.args = hop->args};
    trial.args.solving = false;
    for (int r = 0; r < batch; r++)
        trial.args.to[r] = scratch;
    kernel = fastest_shape(gpu, kernel, (Shape[]){narrow, sites <= 1 << 16 ? spread : wide},
                           try_hop, &trial);
    give_back(gpu, &scratch);
    return kernel;
}

void fill_source_halos(Gpu *gpu, const Hop *hop, int batch) {
    fill_quark_halo(
        gpu, (QuarkHalo){hop->args.from, batch, hop->precision, !hop->args.parity, hop->reach});
}

// What a half step sums; a state begins with these.
static SharedSums norms_of(const HopArgs *args, int batch) {
    SharedSums norms = {.count = args->solving ? batch : 0, .words = 2};
    for (int r = 0; r < norms.count; r++)
        norms.places[r] = args->states[r] + (args->step + 2) * sizeof(int64_t[2]);
    return norms;
}

void hop_launch(Gpu *gpu, const Hop *hop, int batch, bool fills_halos) {
    Kernel *kernel = &gpu->hop_kernels[hop->format][batch - 1];
    if (!kernel->shader)
        *kernel = choose_kernel(gpu, hop, batch);
    if (!fills_halos || !gpu->ranks) {
        LAUNCH(gpu, *kernel, gpu->globals.region.half_volume, hop->args);
        return;
    }
    bool overlaps = false;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        Region surface = region_at_surface(&gpu->globals, hop->reach, mu);
        launch_region(gpu, *kernel, surface, overlaps, &hop->args, sizeof hop->args);
        overlaps |= surface.half_volume > 0;
    }
    QuarkHalo halo = {hop->args.to, batch, hop->precision, hop->args.parity, hop->reach};
    HaloTickets tickets = quark_halo_send(gpu, halo);
    launch_region(gpu, *kernel, region_inside(&gpu->globals, hop->reach), true, &hop->args,
                  sizeof hop->args);
    SharedSums norms = norms_of(&hop->args, batch);
    int64_t ticket = share_sums_begin(gpu, norms);
    quark_halo_receive(gpu, halo, tickets);
    share_sums_end(gpu, norms, ticket);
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
    fill_source_halos(gpu, hop, 1);
    hop_launch(gpu, hop, 1, false);
    if (rounded) {
        combine_vectors(gpu, vector_of(out), 0, 1, to);
        give_back(gpu, &to.address);
        give_back(gpu, &from.address);
    }
}

static void hop_once(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in,
                     Precision precision) {
    Hop hop = hop_prepare(gpu_of(backend), dirac, precision, nullptr);
    apply(gpu_of(backend), &hop, out, in);
}

static void hop_by_mu(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in) {
    Hop hop = hop_prepare(gpu_of(backend), dirac, PRECISION_FULL, nullptr);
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
