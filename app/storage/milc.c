// MILC's version 5 format: a binary header, then single-precision links, in either byte order.
#include "app/storage/gauge_format.h"

#include <byteswap.h>
#include <stdio.h>
#include <string.h>

constexpr int MAGIC = 20103;

typedef struct {
    uint32_t magic, extent[DIMENSIONS];
    char date[64];
    uint32_t site_list; // 0 if the sites are in their natural order
    Checksum checksum;
} MilcHeader;

bool milc_recognise(const char *start) {
    uint32_t magic;
    memcpy(&magic, start, sizeof magic);
    return magic == MAGIC || bswap_32(magic) == MAGIC;
}

static uint32_t native(const MilcHeader *header, uint32_t word) {
    return header->magic == MAGIC ? word : bswap_32(word);
}

bool milc_parse(GaugeReader *reader, Error *error) {
    MilcHeader milc;
    if (!input_read(&reader->input, 0, &milc, sizeof milc, error))
        return false;
    if (milc.site_list != 0)
        return input_fail(&reader->input, error,
                          "its sites are not in their natural order (MILC's save_checkpoint): "
                          "have MILC write it again with save_serial or save_parallel");
    reader->header.format = GAUGE_MILC;
    reader->offset = sizeof milc;
    reader->encoding =
        (Encoding){.single = true, .big_endian = milc.magic != MAGIC, .checksum = CHECKSUM_MILC};
    reader->stated.checksum =
        (Checksum){native(&milc, milc.checksum.a), native(&milc, milc.checksum.b)};
    int64_t extents[DIMENSIONS];
    for (int mu = 0; mu < DIMENSIONS; mu++)
        extents[mu] = (int32_t)native(&milc, milc.extent[mu]);
    return reader_set_lattice(reader, extents, error) &&
           reader_expect_size(reader, reader->input.size - reader->offset, error);
}

void milc_compose(const GaugeHeader *header, const Totals *totals, Frame *frame) {
    MilcHeader milc = {.magic = MAGIC, .checksum = totals->checksum};
    for (int mu = 0; mu < DIMENSIONS; mu++)
        milc.extent[mu] = header->lattice.extent[mu];
    snprintf(milc.date, sizeof milc.date, "%s", date_now().text);
    bytes_add(&frame->head, &milc, sizeof milc);
}
