// The NERSC archive format: lines of KEY = value, then the links.
#include "app/storage/gauge_format.h"

#include "app/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int MAX_HEADER_SIZE = 1 << 18;

#define CREATOR "quarkiln"

// clang-format off
enum {
    DIMENSION_1, DIMENSION_2, DIMENSION_3, DIMENSION_4, DATATYPE, FLOATING_POINT,
    CHECKSUM, PLAQUETTE, LINK_TRACE, SEQUENCE_NUMBER, CREATOR_KEY, KEYS
};
static const char *const KEY_NAMES[KEYS] = {
    "DIMENSION_1", "DIMENSION_2", "DIMENSION_3", "DIMENSION_4", "DATATYPE", "FLOATING_POINT",
    "CHECKSUM", "PLAQUETTE", "LINK_TRACE", "SEQUENCE_NUMBER", "CREATOR"
};
// clang-format on

bool nersc_recognise(const char *start) {
    return memcmp(start, "BEGIN_HEADER", strlen("BEGIN_HEADER")) == 0;
}

// Ends the text at `end`, and takes the white space off both sides.
static char *trim(char *start, char *end) {
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return start;
}

// Points `values` into the text; the first value of a key counts. Returns the header's size, or 0
// if it has no end.
static int64_t split_header(char *text, size_t size, const char *values[KEYS]) {
    for (char *line = text, *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
        char *equals = memchr(line, '=', end - line);
        const char *key = trim(line, equals ? equals : end);
        if (!equals && strcmp(key, "END_HEADER") == 0)
            return end + 1 - text;
        const char *value = equals ? trim(equals + 1, end) : "";
        for (int i = 0; i < KEYS; i++)
            if (*value && !values[i] && strcmp(key, KEY_NAMES[i]) == 0)
                values[i] = value;
    }
    return 0;
}

static bool bad_value(const GaugeReader *reader, const char *const values[KEYS], int key,
                      const char *expected, Error *error) {
    if (!values[key])
        return input_fail(&reader->input, error, "its header has no %s", KEY_NAMES[key]);
    char shown[41];
    snprintf(shown, sizeof shown, "%s", values[key]);
    for (char *c = shown; *c; c++)
        *c = isprint((unsigned char)*c) ? *c : '?';
    return input_fail(&reader->input, error, "its header has %s = %s, which is not %s",
                      KEY_NAMES[key], shown, expected);
}

// Programs disagree on what a bare IEEE32 or IEEE64 means. Only one byte order gives unitary links,
// and the checksum then confirms it.
static bool find_byte_order(GaugeReader *reader, Error *error) {
    Matrix links[DIMENSIONS];
    char bytes[sizeof links];
    Encoding encoding = reader->encoding;
    if (!input_read(&reader->input, reader->offset, bytes, site_size(encoding), error))
        return false;
    encoding.big_endian = false;
    payload_decode(encoding, bytes, 1, links);
    reader->encoding.big_endian = !(link_reunitarise(&links[0]) < 1e-3);
    return true;
}

static bool read_encoding(GaugeReader *reader, const char *const values[KEYS], Error *error) {
    const char *type = values[DATATYPE] ? values[DATATYPE] : "";
    reader->encoding.two_rows = strcasecmp(type, "4D_SU3_GAUGE") == 0;
    if (!reader->encoding.two_rows && strcasecmp(type, "4D_SU3_GAUGE_3x3") != 0)
        return bad_value(reader, values, DATATYPE, "4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3", error);

    const char *reals = values[FLOATING_POINT] ? values[FLOATING_POINT] : "IEEE32";
    reader->encoding.single = starts_with(reals, "IEEE32");
    const char *order = reader->encoding.single || starts_with(reals, "IEEE64") ? reals + 6 : "?";
    reader->encoding.big_endian = strcmp(order, "BIG") == 0;
    if (*order && !reader->encoding.big_endian && strcmp(order, "LITTLE") != 0)
        return bad_value(reader, values, FLOATING_POINT,
                         "IEEE32 or IEEE64, with BIG, LITTLE or nothing after it", error);
    return reader_expect_size(reader, reader->input.size - reader->offset, error) &&
           (*order || find_byte_order(reader, error));
}

static bool read_values(GaugeReader *reader, const char *const values[KEYS], Error *error) {
    int64_t extents[DIMENSIONS];
    for (int mu = 0; mu < DIMENSIONS; mu++)
        if (!text_to_integer(values[DIMENSION_1 + mu], 10, &extents[mu]))
            return bad_value(reader, values, DIMENSION_1 + mu, "a lattice size", error);

    Totals *stated = &reader->stated;
    if (values[CHECKSUM] && !text_to_word(values[CHECKSUM], &stated->checksum.a))
        return bad_value(reader, values, CHECKSUM, "a hexadecimal checksum", error);
    reader->encoding.checksum = values[CHECKSUM] ? CHECKSUM_NERSC : CHECKSUM_NONE;
    stated->plaquette = text_to_real(values[PLAQUETTE]);
    stated->link_trace = text_to_real(values[LINK_TRACE]);
    if (values[PLAQUETTE] && isnan(stated->plaquette))
        return bad_value(reader, values, PLAQUETTE, "a number", error);
    if (values[LINK_TRACE] && isnan(stated->link_trace))
        return bad_value(reader, values, LINK_TRACE, "a number", error);

    if (!text_to_integer(values[SEQUENCE_NUMBER], 10, &reader->header.trajectory))
        reader->header.trajectory = 0;
    reader->exact = values[CREATOR_KEY] && strcmp(values[CREATOR_KEY], CREATOR) == 0;
    return reader_set_lattice(reader, extents, error) && read_encoding(reader, values, error);
}

bool nersc_parse(GaugeReader *reader, Error *error) {
    reader->header.format = GAUGE_NERSC;
    size_t size = reader->input.size < MAX_HEADER_SIZE ? reader->input.size : MAX_HEADER_SIZE;
    char *text = allocate(size, 1);
    const char *values[KEYS] = {};
    bool valid = input_read(&reader->input, 0, text, size, error);
    reader->offset = valid ? split_header(text, size, values) : 0;
    if (valid && !reader->offset)
        valid = input_fail(&reader->input, error,
                           "the file is truncated or damaged: its header has no END_HEADER");
    valid = valid && read_values(reader, values, error);
    free(text);
    return valid;
}

void nersc_compose(const GaugeHeader *header, const Totals *totals, Frame *frame) {
    Bytes *head = &frame->head;
    bytes_print(head, "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = %s\nSTORAGE_FORMAT = 1.0\n",
                header->two_rows ? "4D_SU3_GAUGE" : "4D_SU3_GAUGE_3x3");
    for (int mu = 0; mu < DIMENSIONS; mu++)
        bytes_print(head, "DIMENSION_%d = %d\n", mu + 1, header->lattice.extent[mu]);
    bytes_print(head, "LINK_TRACE = %s\nPLAQUETTE = %s\n", fixed_width(totals->link_trace).text,
                fixed_width(totals->plaquette).text);
    for (int mu = 0; mu < DIMENSIONS; mu++)
        bytes_print(head, "BOUNDARY_%d = PERIODIC\n", mu + 1);
    HeadText date = date_now();
    bytes_print(head,
                "CHECKSUM = %08x\n"
                "ENSEMBLE_ID = " CREATOR "\n"
                "ENSEMBLE_LABEL = %s\n"
                "SEQUENCE_NUMBER = %" PRId64 "\n"
                "CREATOR = " CREATOR "\n"
                "CREATOR_HARDWARE = unknown\n"
                "CREATION_DATE = %s\n"
                "ARCHIVE_DATE = %s\n"
                "FLOATING_POINT = IEEE%dBIG\n"
                "END_HEADER\n",
                totals->checksum.a, lattice_name(&header->lattice).text, header->trajectory,
                date.text, date.text, header->single ? 32 : 64);
}
