// What each gauge format gives to the shared reader and writer: how to parse and how to compose
// what surrounds the links.
#pragma once

#include "app/storage/bytes.h"
#include "app/storage/gauge.h"
#include "app/storage/hdf5.h"
#include "app/storage/survey.h"

// --- Reading. ---

struct GaugeReader {
    InputFile input;
    GaugeHeader header;
    Encoding encoding;
    int64_t offset; // of the links
    bool exact;     // our own, in full precision: not to be re-unitarised

    Totals stated; // the checksum counts if the encoding has one; NaN for a mean that is not stated
    bool hash_is_stated;

    hid_t file, links; // of an HDF5 file, else negative
    GaugeNote *notes;
};

// Each fills in the reader from its open file, whose size it checks.
bool gauge_hdf5_parse(GaugeReader *reader, Error *error);
bool ildg_parse(GaugeReader *reader, const Lattice *fallback, Error *error);
bool nersc_parse(GaugeReader *reader, Error *error);
bool milc_parse(GaugeReader *reader, Error *error);

// Whether a file that begins with these bytes claims to be of that format.
constexpr int SIGNATURE_SIZE = 16;
bool gauge_hdf5_recognise(const char *start);
bool ildg_recognise(const char *start);
bool nersc_recognise(const char *start);
bool milc_recognise(const char *start);

// As complex128, however it is stored.
bool gauge_hdf5_read_slice(const GaugeReader *reader, int time, char *bytes, Error *error);

// For the parsers. The first refuses extents whose field could not be addressed; the second, any
// other number of bytes than the lattice and the encoding need.
bool reader_set_lattice(GaugeReader *reader, const int64_t extents[DIMENSIONS], Error *error);
bool reader_expect_size(const GaugeReader *reader, int64_t size, Error *error);

// The whole text, but for white space around it, as a number. nullptr is none.
bool text_to_integer(const char *text, int base, int64_t *value);
bool text_to_word(const char *text, uint32_t *word); // hexadecimal
double text_to_real(const char *text);               // NaN if it is none

// --- Writing. ---

// What comes before the links and after them. The size of `head` does not depend on `totals`.
typedef struct {
    Bytes head, tail;
} Frame;

void ildg_compose(const GaugeHeader *header, const char *path, const Totals *totals, Frame *frame);
void nersc_compose(const GaugeHeader *header, const Totals *totals, Frame *frame);
void milc_compose(const GaugeHeader *header, const Totals *totals, Frame *frame);
bool gauge_hdf5_compose(const GaugeHeader *header, const char *path, const Totals *totals,
                        Frame *frame, Error *error);

Encoding gauge_encoding(const GaugeHeader *header); // that in which it will be written

// Texts for a head, each always of one length.
typedef struct {
    char text[32];
} HeadText;
HeadText date_now(void);
HeadText fixed_width(double mean); // of a number between -1 and 1
