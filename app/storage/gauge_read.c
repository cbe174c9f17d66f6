#include "app/storage/gauge_format.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Headers give six digits or more, of links that may since have been rounded to single precision.
static const double HEADER_TOLERANCE = 5e-6;

static const double MAX_SITES = 1e12;

const char *const GAUGE_EXTENSIONS[GAUGE_FORMATS] = {"h5", "ildg", "nersc", "milc"};

static bool only_space(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return !*text;
}

bool text_to_integer(const char *text, int base, int64_t *value) {
    if (!text)
        return false;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, base);
    return errno == 0 && end != text && only_space(end);
}

bool text_to_word(const char *text, uint32_t *word) {
    int64_t value = 0;
    bool valid = text_to_integer(text, 16, &value) && value >= 0 && value <= UINT32_MAX;
    *word = (uint32_t)value;
    return valid;
}

double text_to_real(const char *text) {
    if (!text)
        return NAN;
    char *end;
    double value = strtod(text, &end);
    return end != text && only_space(end) ? value : NAN;
}

bool reader_set_lattice(GaugeReader *reader, const int64_t extents[DIMENSIONS], Error *error) {
    double sites = 1;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        sites *= extents[mu] >= 1 && extents[mu] <= INT16_MAX ? (double)extents[mu] : INFINITY;
        reader->header.lattice.extent[mu] = (int)extents[mu];
    }
    return sites <= MAX_SITES || input_fail(&reader->input, error,
                                            "its header is damaged: a lattice of size %" PRId64
                                            "x%" PRId64 "x%" PRId64 "x%" PRId64 " is impossible",
                                            extents[0], extents[1], extents[2], extents[3]);
}

bool reader_expect_size(const GaugeReader *reader, int64_t size, Error *error) {
    const Lattice *lattice = &reader->header.lattice;
    int64_t needed = lattice_volume(lattice) * (int64_t)site_size(reader->encoding);
    return size == needed ||
           input_fail(&reader->input, error,
                      "the file is %s, or its header gives the wrong size: a %s lattice in %s "
                      "precision needs %" PRId64 " bytes of links, and it has %" PRId64,
                      size < needed ? "truncated" : "too long", lattice_name(lattice).text,
                      reader->encoding.single ? "single" : "double", needed, size);
}

static bool parse(GaugeReader *reader, const Lattice *fallback, Error *error) {
    const InputFile *input = &reader->input;
    if (input->size == 0)
        return input_fail(input, error, "the file is empty");
    char start[SIGNATURE_SIZE];
    if (!input_read(input, 0, start, sizeof start, error))
        return false;
    if (gauge_hdf5_recognise(start))
        return gauge_hdf5_parse(reader, error);
    if (ildg_recognise(start))
        return ildg_parse(reader, fallback, error);
    if (nersc_recognise(start))
        return nersc_parse(reader, error);
    if (milc_recognise(start))
        return milc_parse(reader, error);
    return input_fail(input, error,
                      "the format is unknown: it does not begin as an HDF5, ILDG, SciDAC, NERSC or "
                      "MILC gauge file does");
}

GaugeReader *gauge_open(const char *path, const Lattice *fallback, Error *error) {
    GaugeReader *reader = allocate(1, sizeof *reader);
    reader->file = reader->links = -1;
    reader->stated.plaquette = reader->stated.link_trace = NAN;
    if (!input_open(&reader->input, path, error) || !parse(reader, fallback, error)) {
        gauge_close(reader);
        return nullptr;
    }
    reader->header.single |= reader->encoding.single;
    reader->header.two_rows = reader->encoding.two_rows;
    reader->exact &= !reader->header.single && !reader->header.two_rows;
    if (reader->header.trajectory < 0 || reader->header.trajectory > INT64_MAX / 2)
        reader->header.trajectory = 0;
    return reader;
}

void gauge_close(GaugeReader *reader) {
    if (!reader)
        return;
    if (reader->links >= 0)
        H5Dclose(reader->links);
    if (reader->file >= 0)
        H5Fclose(reader->file);
    for (int i = 0; i < reader->header.note_count; i++) {
        free((char *)reader->notes[i].name);
        free((char *)reader->notes[i].text);
    }
    free(reader->notes);
    input_close(&reader->input);
    free(reader);
}

const GaugeHeader *gauge_header(const GaugeReader *reader) {
    return &reader->header;
}

const char *gauge_note(const GaugeReader *reader, const char *name) {
    for (int i = 0; i < reader->header.note_count; i++)
        if (strcmp(reader->notes[i].name, name) == 0)
            return reader->notes[i].text;
    return nullptr;
}

static bool check_mean(const GaugeReader *reader, const char *name, double stated, double found,
                       Error *error) {
    return isnan(stated) || fabs(found - stated) <= HEADER_TOLERANCE ||
           input_fail(&reader->input, error,
                      "its header gives a %s of %.9g, but its links have %.9g", name, stated,
                      found);
}

static bool give_verdict(const GaugeReader *reader, const Survey *survey, Error *error) {
    const InputFile *input = &reader->input;
    const Totals *stated = &reader->stated, *found = &survey->totals;
    Checksum want = stated->checksum, have = found->checksum;
    if (reader->encoding.checksum == CHECKSUM_NERSC && want.a != have.a)
        return input_fail(input, error,
                          "the file is corrupt: its checksum is %08x, but its links give %08x",
                          want.a, have.a);
    if (want.a != have.a || want.b != have.b)
        return input_fail(
            input, error,
            "the file is corrupt: its checksums are %08x %08x, but its links give %08x %08x",
            want.a, want.b, have.a, have.b);
    if (reader->hash_is_stated && stated->hash != found->hash)
        return input_fail(input, error,
                          "the file is corrupt: its checksum is %016" PRIx64
                          ", but its links give %016" PRIx64,
                          stated->hash, found->hash);
    // A flawed link spoils the means too, and is the better clue.
    if (survey->flaw[0])
        return input_fail(input, error, "%s", survey->flaw);
    return check_mean(reader, "plaquette", stated->plaquette, found->plaquette, error) &&
           check_mean(reader, "link trace", stated->link_trace, found->link_trace, error);
}

static bool read_slice(const GaugeReader *reader, const Survey *survey, Error *error) {
    if (reader->header.format == GAUGE_HDF5)
        return gauge_hdf5_read_slice(reader, survey->time, survey->bytes, error);
    int64_t size = survey->sites * (int64_t)site_size(reader->encoding);
    return input_read(&reader->input, reader->offset + survey->time * size, survey->bytes, size,
                      error);
}

bool gauge_read(GaugeReader *reader, GaugeSink *sink, void *context, uint64_t *checksum,
                Error *error) {
    SurveyRequest request = {.lattice = reader->header.lattice,
                             .encoding = reader->encoding,
                             .with_plaquette = !isnan(reader->stated.plaquette),
                             .with_hash = checksum || reader->hash_is_stated};
    Survey survey;
    bool good = survey_begin(&survey, request, reader->input.path, error);
    for (int time = 0; good && time < request.lattice.extent[TIME]; time++) {
        good = read_slice(reader, &survey, error);
        if (!good)
            break;
        const Matrix *links = survey_slice(&survey, reader->exact ? SLICE_DECODE : SLICE_PROJECT);
        // After a flaw the reading goes on only to see whether a checksum explains it.
        if (sink && !survey.flaw[0])
            good = sink(context, time * survey.sites, survey.sites, links, error);
    }
    good = good && give_verdict(reader, &survey, error);
    if (good && checksum)
        *checksum = survey.totals.hash;
    survey_end(&survey);
    return good;
}
