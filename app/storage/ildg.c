// ILDG and SciDAC files: LIME records, of which one holds the links and others describe them in
// XML.
#include "app/storage/gauge_format.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <libxml/parser.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int LIME_MAGIC = 0x456789ab;
constexpr int MESSAGE_BEGIN = 0x8000;
constexpr int MESSAGE_END = 0x4000;
constexpr int MAX_XML_SIZE = 1 << 20;

// All big-endian. The data follows, padded to a multiple of eight bytes.
typedef struct {
    uint32_t magic;
    uint16_t version, flags;
    uint64_t size;
    char type[128];
} LimeHeader;

typedef enum {
    PRIVATE_FILE,
    USER_FILE,
    PRIVATE_RECORD,
    USER_RECORD,
    ILDG_FORMAT,
    GRID_FORMAT,
    SCIDAC_CHECKSUM,
    XML_RECORDS,
    LOGICAL_NAME = XML_RECORDS,
    ILDG_LINKS,
    SCIDAC_LINKS,
    RECORD_TYPES
} RecordType;

static const char *const TYPE_NAMES[RECORD_TYPES] = {
    [PRIVATE_FILE] = "scidac-private-file-xml",
    [USER_FILE] = "scidac-file-xml",
    [PRIVATE_RECORD] = "scidac-private-record-xml",
    [USER_RECORD] = "scidac-record-xml",
    [ILDG_FORMAT] = "ildg-format",
    [GRID_FORMAT] = "grid-format",
    [SCIDAC_CHECKSUM] = "scidac-checksum",
    [LOGICAL_NAME] = "ildg-data-lfn",
    [ILDG_LINKS] = "ildg-binary-data",
    [SCIDAC_LINKS] = "scidac-binary-data",
};

static int64_t padded(int64_t size) {
    return (size + 7) / 8 * 8;
}

// --- Reading. ---

bool ildg_recognise(const char *start) {
    return memcmp(start, &(uint32_t){htobe32(LIME_MAGIC)}, sizeof(uint32_t)) == 0;
}

typedef struct {
    bool present[XML_RECORDS];
    xmlDoc *xml[XML_RECORDS]; // nullptr if the record is not XML, as the user's need not be
    int64_t links_size;
} Records;

static bool read_xml(const InputFile *input, int64_t offset, int64_t size, xmlDoc **xml,
                     Error *error) {
    if (size > MAX_XML_SIZE)
        return true;
    char *text = allocate(size + 1, 1);
    bool read = input_read(input, offset, text, size, error);
    // Writers put white space before the declaration, and a NUL at the end. A document type could
    // only bring entities, which none needs.
    const char *start = text + strspn(text, " \t\r\n");
    if (read && !strstr(start, "<!DOCTYPE"))
        *xml = xmlReadMemory(start, (int)strlen(start), nullptr, "ISO-8859-1",
                             XML_PARSE_RECOVER | XML_PARSE_NONET | XML_PARSE_IGNORE_ENC |
                                 XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    free(text);
    return read;
}

static bool take_record(GaugeReader *reader, Records *records, const char *name, int64_t offset,
                        int64_t size, Error *error) {
    int type = 0;
    while (type < RECORD_TYPES && strcmp(name, TYPE_NAMES[type]) != 0)
        type++;
    if (type == ILDG_LINKS || type == SCIDAC_LINKS) {
        if (reader->offset)
            return input_fail(&reader->input, error,
                              "it holds more than one field: extract the gauge field's records");
        reader->offset = offset;
        records->links_size = size;
    } else if (type < XML_RECORDS && !records->present[type]) {
        records->present[type] = true;
        return read_xml(&reader->input, offset, size, &records->xml[type], error);
    }
    return true;
}

static bool read_records(GaugeReader *reader, Records *records, Error *error) {
    const InputFile *input = &reader->input;
    for (int64_t offset = 0; offset < input->size;) {
        LimeHeader lime;
        if (!input_read(input, offset, &lime, sizeof lime, error))
            return false;
        if (be32toh(lime.magic) != LIME_MAGIC)
            return input_fail(input, error,
                              "the file is corrupt: there is no LIME record at byte %" PRId64,
                              offset);
        lime.type[sizeof lime.type - 1] = '\0';
        for (char *c = lime.type; *c; c++)
            *c = isprint((unsigned char)*c) ? *c : '?';
        offset += sizeof lime;
        uint64_t size = be64toh(lime.size), left = input->size - offset;
        if (size > left || (uint64_t)padded((int64_t)size) > left)
            return input_fail(input, error,
                              "the file is truncated: its record %s has a size of %" PRIu64
                              " bytes before padding, but only %" PRIu64 " follow",
                              lime.type, size, left);
        if (!take_record(reader, records, lime.type, offset, (int64_t)size, error))
            return false;
        offset += padded((int64_t)size);
    }
    return reader->offset || input_fail(input, error, "it has no %s or %s record: is it truncated?",
                                        TYPE_NAMES[ILDG_LINKS], TYPE_NAMES[SCIDAC_LINKS]);
}

static const xmlNode *find_element(const xmlNode *node, const char *name) {
    const xmlNode *found = nullptr;
    for (; node && !found; node = node->next)
        if (node->type == XML_ELEMENT_NODE)
            found =
                xmlStrEqual(node->name, BAD_CAST name) ? node : find_element(node->children, name);
    return found;
}

static const xmlNode *record_element(const Records *records, RecordType type, const char *name) {
    const xmlDoc *xml = records->xml[type];
    return xml ? find_element(xml->children, name) : nullptr;
}

static const char *text_of(const xmlNode *element) {
    const xmlNode *text = element ? element->children : nullptr;
    return text && text->type == XML_TEXT_NODE ? (const char *)text->content : nullptr;
}

// The text in the first element of that name, or nullptr.
static const char *field(const Records *records, RecordType type, const char *name) {
    return text_of(record_element(records, type, name));
}

static bool field_is(const Records *records, RecordType type, const char *name, const char *word) {
    const char *text = field(records, type, name);
    char found[32];
    return text && sscanf(text, "%31s", found) == 1 && strcmp(found, word) == 0;
}

static bool bad_record(const GaugeReader *reader, RecordType type, const char *lack, Error *error) {
    return input_fail(&reader->input, error, "its record %s does not give %s", TYPE_NAMES[type],
                      lack);
}

// ILDG's records should give bits and SciDAC's a letter, but some writers use NERSC's names.
static bool read_precision(GaugeReader *reader, const Records *records, RecordType type,
                           Error *error) {
    static const char *const names[] = {"32", "F", "IEEE32BIG", "64", "D", "IEEE64BIG"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (field_is(records, type, "precision", names[i])) {
            reader->encoding.single = i < COUNT_OF(names) / 2;
            return true;
        }
    return bad_record(reader, type, "single or double precision", error);
}

static bool read_ildg_format(GaugeReader *reader, const Records *records, Error *error) {
    int64_t extents[DIMENSIONS];
    for (int mu = 0; mu < DIMENSIONS; mu++)
        if (!text_to_integer(field(records, ILDG_FORMAT, (char[]){'l', "xyzt"[mu], 0}), 10,
                             &extents[mu]))
            return bad_record(reader, ILDG_FORMAT, "the lattice size", error);
    if (!field_is(records, ILDG_FORMAT, "field", "su3gauge"))
        return bad_record(reader, ILDG_FORMAT, "su3gauge as the field", error);
    reader->encoding.two_rows = field_is(records, ILDG_FORMAT, "rows", "2");
    return read_precision(reader, records, ILDG_FORMAT, error) &&
           reader_set_lattice(reader, extents, error);
}

static bool read_scidac_format(GaugeReader *reader, const Records *records, Error *error) {
    const char *text = field(records, PRIVATE_FILE, "dims");
    int64_t extents[DIMENSIONS];
    for (int mu = 0; text && mu < DIMENSIONS; mu++) {
        char *end;
        extents[mu] = strtoll(text, &end, 10);
        text = end == text ? nullptr : end;
    }
    if (!text || text[strspn(text, " \t\r\n")])
        return bad_record(reader, PRIVATE_FILE, "a lattice size in four dimensions", error);
    if (field(records, PRIVATE_FILE, "volfmt") && !field_is(records, PRIVATE_FILE, "volfmt", "0"))
        return input_fail(&reader->input, error,
                          "it is one part of a field in several files: join them with QIO first");
    return read_precision(reader, records, PRIVATE_RECORD, error) &&
           reader_set_lattice(reader, extents, error);
}

// Grid's SciDAC checkpoints have no file record.
static bool read_grid_format(GaugeReader *reader, const Records *records, Error *error) {
    const xmlNode *list = record_element(records, GRID_FORMAT, "dimension");
    const xmlNode *item = list ? find_element(list->children, "elem") : nullptr;
    int64_t extents[DIMENSIONS];
    int count = 0;
    while (item && count < DIMENSIONS && text_to_integer(text_of(item), 10, &extents[count])) {
        item = find_element(item->next, "elem");
        count++;
    }
    if (count < DIMENSIONS || item)
        return bad_record(reader, GRID_FORMAT, "a lattice size in four dimensions", error);
    return read_precision(reader, records, PRIVATE_RECORD, error) &&
           reader_set_lattice(reader, extents, error);
}

// The precision follows from the size of the links.
static bool assume_format(GaugeReader *reader, const Records *records, const Lattice *fallback,
                          Error *error) {
    if (!fallback)
        return input_fail(&reader->input, error,
                          "it does not state its lattice size: give that to `convert` as "
                          "--lattice X,Y,Z,T, or in a run file to other commands");
    const int *n = fallback->extent;
    if (!reader_set_lattice(reader, (int64_t[]){n[0], n[1], n[2], n[3]}, error))
        return false;
    int64_t in_double = lattice_volume(fallback) * (int64_t)site_size(reader->encoding);
    reader->encoding.single = records->links_size == in_double / 2;
    return reader->encoding.single || records->links_size == in_double ||
           input_fail(&reader->input, error,
                      "it does not state its lattice size, and its %" PRId64
                      " bytes of links fit %s in neither single nor double precision",
                      records->links_size, lattice_name(fallback).text);
}

static bool read_claims(GaugeReader *reader, const Records *records, Error *error) {
    Totals *stated = &reader->stated;
    if (records->present[SCIDAC_CHECKSUM]) {
        reader->encoding.checksum = CHECKSUM_SCIDAC;
        if (!text_to_word(field(records, SCIDAC_CHECKSUM, "suma"), &stated->checksum.a) ||
            !text_to_word(field(records, SCIDAC_CHECKSUM, "sumb"), &stated->checksum.b))
            return bad_record(reader, SCIDAC_CHECKSUM, "two hexadecimal checksums", error);
    }
    // Writers that have not computed these leave them empty or zero.
    double plaquette = text_to_real(field(records, USER_RECORD, "plaq"));
    double link_trace = text_to_real(field(records, USER_RECORD, "linktr"));
    stated->plaquette = plaquette != 0 ? plaquette : NAN;
    stated->link_trace = link_trace != 0 ? link_trace : NAN;

    reader->exact = field_is(records, USER_FILE, "creator", "quarkiln");
    const char *number = field(records, reader->exact ? USER_FILE : GRID_FORMAT, "sequence_number");
    if (!text_to_integer(number, 10, &reader->header.trajectory))
        reader->header.trajectory = 0;
    return true;
}

bool ildg_parse(GaugeReader *reader, const Lattice *fallback, Error *error) {
    reader->header.format = GAUGE_ILDG;
    reader->encoding.big_endian = true;
    Records records = {};
    bool valid =
        read_records(reader, &records, error) &&
        (records.present[ILDG_FORMAT]    ? read_ildg_format(reader, &records, error)
         : records.present[PRIVATE_FILE] ? read_scidac_format(reader, &records, error)
         : records.present[GRID_FORMAT]  ? read_grid_format(reader, &records, error)
                                         : assume_format(reader, &records, fallback, error)) &&
        reader_expect_size(reader, records.links_size, error) &&
        read_claims(reader, &records, error);
    for (int type = 0; type < XML_RECORDS; type++)
        xmlFreeDoc(records.xml[type]);
    return valid;
}

// --- Writing: the records of QIO, in its order. ---

static void add_header(Bytes *out, RecordType type, uint16_t flags, int64_t size) {
    LimeHeader lime = {htobe32(LIME_MAGIC), htobe16(1), htobe16(flags), htobe64(size), ""};
    snprintf(lime.type, sizeof lime.type, "%s", TYPE_NAMES[type]);
    bytes_add(out, &lime, sizeof lime);
}

// Takes the text, and leaves it empty for the next.
static void add_text(Bytes *out, RecordType type, uint16_t flags, Bytes *text) {
    int64_t size = (int64_t)text->size;
    add_header(out, type, flags, size);
    bytes_add(out, text->data, size);
    bytes_add(out, (char[8]){}, padded(size) - size);
    text->size = 0;
}

#define XML "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

void ildg_compose(const GaugeHeader *header, const char *path, const Totals *totals, Frame *frame) {
    const int *n = header->lattice.extent;
    char precision = header->single ? 'F' : 'D';
    int64_t size = (int64_t)site_size(gauge_encoding(header));
    Bytes text = {}, *head = &frame->head;

    bytes_print(&text,
                XML "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                    "<dims>%d %d %d %d </dims><volfmt>0</volfmt></scidacFile>",
                n[0], n[1], n[2], n[3]);
    add_text(head, PRIVATE_FILE, MESSAGE_BEGIN, &text);
    bytes_print(&text,
                XML "<info><creator>quarkiln " QUARKILN_VERSION "</creator>"
                    "<sequence_number>%" PRId64 "</sequence_number></info>",
                header->trajectory);
    add_text(head, USER_FILE, MESSAGE_END, &text);

    bytes_print(&text,
                XML "<scidacRecord><version>1.1</version><date>%s</date><recordtype>0</recordtype>"
                    "<datatype>USQCD_%c3_ColorMatrix</datatype><precision>%c</precision>"
                    "<colors>3</colors><spins>1</spins><typesize>%" PRId64 "</typesize>"
                    "<datacount>4</datacount></scidacRecord>",
                date_now().text, precision, precision, size / DIMENSIONS);
    add_text(head, PRIVATE_RECORD, MESSAGE_BEGIN, &text);
    bytes_print(&text,
                XML "<usqcdInfo><version>1.0</version><plaq>%s</plaq><linktr>%s</linktr>"
                    "<info>quarkiln</info></usqcdInfo>",
                fixed_width(totals->plaquette).text, fixed_width(totals->link_trace).text);
    add_text(head, USER_RECORD, 0, &text);
    bytes_print(&text,
                XML "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\" "
                    "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                    "xsi:schemaLocation=\"http://www.lqcd.org/ildg/filefmt.xsd\">"
                    "<version>1.0</version><field>su3gauge</field><precision>%d</precision>"
                    "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
                header->single ? 32 : 64, n[0], n[1], n[2], n[3]);
    add_text(head, ILDG_FORMAT, 0, &text);
    if (header->logical_name)
        bytes_print(&text, "%s", header->logical_name);
    else
        bytes_print(&text, "lfn://quarkiln/%s", strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    add_text(head, LOGICAL_NAME, 0, &text);
    add_header(head, ILDG_LINKS, 0, size * lattice_volume(&header->lattice));

    // No leading zeros, as in QIO: SIMULATeQCD compares the checksums as text.
    bytes_print(&text,
                XML "<scidacChecksum><version>1.0</version><suma>%x</suma><sumb>%x</sumb>"
                    "</scidacChecksum>",
                totals->checksum.a, totals->checksum.b);
    add_text(&frame->tail, SCIDAC_CHECKSUM, MESSAGE_END, &text);
    free(text.data);
}
