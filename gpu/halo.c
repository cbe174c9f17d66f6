#include "gpu/halo.h"

#include "gpu/sums.h"

// Fields of one kind, and the directions along which their halos are filled at once.
typedef struct {
    HaloArgs args; // all but the layer and its place in host memory
    int rows, site_bytes, depth;
    int first_direction, last_direction;
    bool corners; // with the halos of the directions before
} Exchange;

typedef enum { LOWER, UPPER } End;

int64_t halo_bytes(const Globals *layout) {
    int64_t sites = 0, volume = (int64_t)layout->stride[TIME] * layout->extent[TIME];
    for (int mu = 0; mu < DIMENSIONS; mu++)
        sites += is_split_along(layout, mu) ? volume / layout->extent[mu] * 2 * HALO_DEPTH : 0;
    return sites * link_bytes(FORMAT_MATRIX, PRECISION_FULL); // more than a batch of quark fields
}

// At one end along mu: one of the box's own layers, or of the halo beyond them.
static HaloArgs layer_at(const Gpu *gpu, const Exchange *exchange, int mu, End end, int layer,
                         bool own) {
    const Globals *layout = &gpu->globals;
    HaloArgs args = exchange->args;
    int depth = exchange->depth;
    args.count = args.parities;
    for (int nu = 0; nu < DIMENSIONS; nu++) {
        int margin = exchange->corners && nu < mu && is_split_along(layout, nu) ? depth : 0;
        args.first[nu] = layout->extent[nu] - margin;
        args.span[nu] = nu == mu ? 1 : layout->box[nu] + 2 * margin;
        args.count *= args.span[nu];
    }
    args.count /= 2;
    args.first[mu] =
        end == UPPER ? layout->box[mu] - (own ? depth : 0) : layout->extent[mu] - (own ? 0 : depth);
    args.first[mu] += layer;
    return args;
}

// The data that leaves by one end of the box, and arrives at the neighbour's other end.
typedef struct {
    int mu;
    End end;
    int layer;
    int64_t at, bytes; // in the two buffers
} Parcel;

static int list_parcels(const Gpu *gpu, const Exchange *exchange, int layer,
                        Parcel parcels[MAX_SHIFTS]) {
    int count = 0;
    int64_t at = 0;
    for (int mu = exchange->first_direction; mu <= exchange->last_direction; mu++)
        for (End end = LOWER; end <= UPPER && is_split_along(&gpu->globals, mu); end++) {
            int64_t sites = layer_at(gpu, exchange, mu, end, layer, true).count;
            int64_t bytes = sites * exchange->rows * exchange->site_bytes;
            parcels[count++] = (Parcel){mu, end, layer, at + layer * bytes, bytes};
            at += exchange->depth * bytes;
        }
    return count;
}

static void copy_parcel(Gpu *gpu, const Exchange *exchange, Parcel parcel, bool out) {
    HaloArgs args =
        layer_at(gpu, exchange, parcel.mu, out ? parcel.end : !parcel.end, parcel.layer, out);
    args.host = (out ? gpu->outgoing : gpu->incoming).address + parcel.at;
    Kernel kernel = KERNEL(halo, PRECISION_FULL, .width = 64, .rows = exchange->rows,
                           .options = {out, exchange->site_bytes / 8});
    launch_threads(gpu, kernel, args.count, !out || parcel.at > 0, &args, sizeof args);
}

// Each layer travels by itself, so that the network carries one while the device copies others.
static HaloTickets send(Gpu *gpu, const Exchange *exchange) {
    HaloTickets tickets = {};
    for (int layer = 0; layer < exchange->depth; layer++) {
        Parcel parcels[MAX_SHIFTS];
        int count = list_parcels(gpu, exchange, layer, parcels);
        for (int i = 0; i < count; i++)
            copy_parcel(gpu, exchange, parcels[i], true);
        tickets.of_layer[layer] = count > 0 ? stream_flush(&gpu->stream) : 0;
    }
    return tickets;
}

static void receive_layer(Gpu *gpu, const Exchange *exchange, int layer, int64_t ticket) {
    Parcel parcels[MAX_SHIFTS];
    Shift shifts[MAX_SHIFTS];
    int count = list_parcels(gpu, exchange, layer, parcels);
    if (count == 0)
        return;
    stream_flush(&gpu->stream);
    stream_wait(&gpu->stream, ticket);
    const Ranks *ranks = sound_ranks(gpu);
    for (int i = 0; i < count; i++) {
        int mu = parcels[i].mu, way = parcels[i].end == UPPER ? 1 : -1;
        shifts[i] = (Shift){.to = grid_neighbour(ranks->grid, ranks->rank, mu, way),
                            .from = grid_neighbour(ranks->grid, ranks->rank, mu, -way),
                            .sent = (char *)gpu->outgoing.mapped + parcels[i].at,
                            .received = (char *)gpu->incoming.mapped + parcels[i].at,
                            .bytes = parcels[i].bytes};
    }
    ranks->shift(ranks, shifts, count);
    for (int i = 0; i < count; i++)
        copy_parcel(gpu, exchange, parcels[i], false);
}

static void receive(Gpu *gpu, const Exchange *exchange, HaloTickets tickets) {
    for (int layer = 0; layer < exchange->depth; layer++)
        receive_layer(gpu, exchange, layer, tickets.of_layer[layer]);
}

// One direction after the other, so that each passes on the corners of those before.
static void fill_links(Gpu *gpu, Address links, int site_bytes, int element_words, int depth) {
    Exchange exchange = {.args = {{{links}}, .element_words = element_words, .parities = 2},
                         .rows = 1,
                         .site_bytes = site_bytes,
                         .depth = depth,
                         .corners = true};
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        exchange.first_direction = exchange.last_direction = mu;
        receive(gpu, &exchange, send(gpu, &exchange));
    }
}

static int complex_words(Precision precision) {
    return precision == PRECISION_FULL ? 2 : 1;
}

void fill_direction_halo(Gpu *gpu, Address matrices, int format, Precision precision, int depth) {
    fill_links(gpu, matrices, link_bytes(format, precision), complex_words(precision), depth);
}

void fill_field_halo(Gpu *gpu, Field field, int format, Precision precision, int depth) {
    for (int mu = 0; mu < DIMENSIONS; mu++)
        fill_direction_halo(gpu, field.along[mu], format, precision, depth);
}

void fill_momenta_halo(Gpu *gpu, Field momenta, int depth) {
    for (int mu = 0; mu < DIMENSIONS; mu++)
        fill_links(gpu, momenta.along[mu], MOMENTUM_BYTES, 1, depth);
}

void fill_gauge_halo(Gpu *gpu, int depth) {
    // A transfer may have changed the links of some ranks only.
    if (!on_any_rank(gpu, gpu->gauge_halo < depth))
        return;
    fill_field_halo(gpu, gpu->links, FORMAT_GAUGE, PRECISION_FULL, depth);
    gpu->gauge_halo = depth;
}

static Exchange quark_exchange(QuarkHalo halo) {
    Exchange exchange = {.args = {.element_words = complex_words(halo.precision),
                                  .parities = 1,
                                  .parity = halo.parity},
                         .rows = halo.count,
                         .site_bytes = vector_bytes(halo.precision),
                         .depth = halo.depth,
                         .last_direction = TIME};
    for (int r = 0; r < halo.count; r++)
        exchange.args.fields.along[r] = halo.vectors[r];
    return exchange;
}

HaloTickets quark_halo_send(Gpu *gpu, QuarkHalo halo) {
    Exchange exchange = quark_exchange(halo);
    return send(gpu, &exchange);
}

void quark_halo_receive(Gpu *gpu, QuarkHalo halo, HaloTickets tickets) {
    Exchange exchange = quark_exchange(halo);
    receive(gpu, &exchange, tickets);
}

void fill_quark_halo(Gpu *gpu, QuarkHalo halo) {
    quark_halo_receive(gpu, halo, quark_halo_send(gpu, halo));
}
