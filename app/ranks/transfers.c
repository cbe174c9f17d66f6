// Fields between an array on rank 0, in the global order, and the ranks' boxes.
#include "app/ranks/order.h"

#include <stdlib.h>

// No rank needs room for more than these sites, whatever the caller's range: 38 MB of links.
constexpr int PIECE_SITES = 1 << 16;

typedef struct {
    Part *part;
    Task task;
    void *field;
    size_t site_bytes;
    Range piece;
    void *buffer; // for one box's sites of the piece
} Transfer;

static Box box_of(const Transfer *transfer, int rank) {
    return grid_box(&transfer->part->own->lattice, transfer->part->ranks.grid, rank);
}

static Range range_of(const Transfer *transfer, int rank) {
    Box box = box_of(transfer, rank);
    return box_range(&transfer->part->own->lattice, &box, transfer->piece);
}

static int64_t bytes_of(const Transfer *transfer, int rank) {
    return range_of(transfer, rank).count * (int64_t)transfer->site_bytes;
}

// Between the buffer and this rank's box. It is made also for no sites, since new links anywhere
// outdate what every rank has derived from them.
static void move_own(const Transfer *transfer) {
    Backend *own = transfer->part->own;
    Range range = range_of(transfer, transfer->part->ranks.rank);
    if (transfer->task == WRITE_LINKS)
        own->write_links(own, range.first, range.count, transfer->buffer);
    else if (transfer->task == READ_LINKS)
        own->read_links(own, range.first, range.count, transfer->buffer);
    else if (transfer->task == READ_MOMENTA)
        own->read_momenta(own, transfer->field, range.first, range.count, transfer->buffer);
    else if (transfer->task == WRITE_QUARK)
        own->write_quark(own, transfer->field, transfer->buffer);
    else
        own->read_quark(own, transfer->field, transfer->buffer);
}

static void scatter(const Transfer *transfer, const char *whole) {
    const Part *part = transfer->part;
    if (part->ranks.rank > 0)
        part->world->receive(transfer->buffer, bytes_of(transfer, part->ranks.rank), 0);
    for (int rank = part->ranks.count - 1; part->ranks.rank == 0 && rank >= 0; rank--) {
        Box box = box_of(transfer, rank);
        box_extract(&part->own->lattice, &box, transfer->piece, transfer->site_bytes, whole,
                    transfer->buffer);
        if (rank > 0)
            part->world->send(transfer->buffer, bytes_of(transfer, rank), rank);
    }
    move_own(transfer);
}

static void gather(const Transfer *transfer, char *whole) {
    const Part *part = transfer->part;
    move_own(transfer);
    if (part->ranks.rank > 0)
        part->world->send(transfer->buffer, bytes_of(transfer, part->ranks.rank), 0);
    for (int rank = 0; part->ranks.rank == 0 && rank < part->ranks.count; rank++) {
        if (rank > 0)
            part->world->receive(transfer->buffer, bytes_of(transfer, rank), rank);
        Box box = box_of(transfer, rank);
        box_insert(&part->own->lattice, &box, transfer->piece, transfer->site_bytes,
                   transfer->buffer, whole);
    }
}

void part_transfer(Part *part, const Order *order, Arrays arrays) {
    // A quark field moves whole, and has one vector for each pair of sites. No box cuts a pair.
    bool quark = order->task == WRITE_QUARK || order->task == READ_QUARK;
    Transfer transfer = {.part = part,
                         .task = order->task,
                         .field = handles_at(&part->fields, order->fields[0]),
                         .site_bytes = quark                         ? sizeof(Vector) / 2
                                       : order->task == READ_MOMENTA ? DIMENSIONS * sizeof(Algebra)
                                                                     : DIMENSIONS * sizeof(Matrix)};
    Range all = order->sites;
    int64_t step = quark || all.count < PIECE_SITES ? all.count : PIECE_SITES;
    Box box = box_of(&transfer, 0);
    transfer.buffer = allocate(quark ? lattice_volume(&box.shape) : step, transfer.site_bytes);
    for (int64_t done = 0; done < all.count; done += step) {
        transfer.piece =
            (Range){all.first + done, all.count - done < step ? all.count - done : step};
        size_t offset = done * transfer.site_bytes;
        if (order->task == WRITE_LINKS || order->task == WRITE_QUARK)
            scatter(&transfer, arrays.in ? (const char *)arrays.in + offset : nullptr);
        else
            gather(&transfer, arrays.out ? (char *)arrays.out + offset : nullptr);
    }
    free(transfer.buffer);
}
