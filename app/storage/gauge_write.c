#include "app/storage/gauge_format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct GaugeWriter {
    const GaugeHeader *header;
    AtomicFile file;
    Survey survey;
    int64_t filled; // sites of the current slice
    int64_t offset; // at which that slice goes
};

HeadText fixed_width(double mean) {
    HeadText number;
    snprintf(number.text, sizeof number.text, "%.*f", signbit(mean) ? 15 : 16, mean);
    return number;
}

HeadText date_now(void) {
    HeadText date;
    struct tm parts;
    gmtime_r(&(time_t){time(nullptr)}, &parts);
    strftime(date.text, sizeof date.text, "%a %b %e %H:%M:%S %Y UTC", &parts);
    return date;
}

Encoding gauge_encoding(const GaugeHeader *header) {
    switch (header->format) {
    case GAUGE_ILDG:
        return (Encoding){
            .single = header->single, .big_endian = true, .checksum = CHECKSUM_SCIDAC};
    case GAUGE_NERSC:
        return (Encoding){.single = header->single,
                          .two_rows = header->two_rows,
                          .big_endian = true,
                          .checksum = CHECKSUM_NERSC};
    case GAUGE_MILC:
        return (Encoding){.single = true, .checksum = CHECKSUM_MILC};
    default:
        return (Encoding){};
    }
}

// Writes the frame for the totals so far: first to learn where the links go, and again at the end.
static bool write_frame(GaugeWriter *writer, bool last, Error *error) {
    const GaugeHeader *header = writer->header;
    const Totals *totals = &writer->survey.totals;
    AtomicFile *file = &writer->file;
    Frame frame = {};
    bool written = true;
    if (header->format == GAUGE_ILDG)
        ildg_compose(header, file->path, totals, &frame);
    else if (header->format == GAUGE_NERSC)
        nersc_compose(header, totals, &frame);
    else if (header->format == GAUGE_MILC)
        milc_compose(header, totals, &frame);
    else
        written = gauge_hdf5_compose(header, file->path, totals, &frame, error);

    written = written && atomic_write(file, 0, frame.head.data, frame.head.size, error);
    if (last)
        written =
            written && atomic_write(file, writer->offset, frame.tail.data, frame.tail.size, error);
    else
        writer->offset = (int64_t)frame.head.size;
    free(frame.head.data);
    free(frame.tail.data);
    return written;
}

static void free_writer(GaugeWriter *writer) {
    survey_end(&writer->survey);
    free(writer);
}

GaugeWriter *gauge_create(const char *path, const GaugeHeader *header, Overwrite overwrite,
                          Error *error) {
    GaugeWriter *writer = allocate(1, sizeof *writer);
    writer->header = header;
    if (!atomic_begin(&writer->file, path, overwrite, error)) {
        free_writer(writer);
        return nullptr;
    }
    SurveyRequest request = {.lattice = header->lattice,
                             .encoding = gauge_encoding(header),
                             .with_plaquette =
                                 header->format == GAUGE_ILDG || header->format == GAUGE_NERSC,
                             .with_hash = header->format == GAUGE_HDF5};
    if (survey_begin(&writer->survey, request, path, error) && write_frame(writer, false, error))
        return writer;
    gauge_abandon(writer);
    return nullptr;
}

static bool write_slice(GaugeWriter *writer, Error *error) {
    Survey *survey = &writer->survey;
    survey_slice(survey, SLICE_ENCODE);
    if (survey->flaw[0])
        return error_set(error, STATUS_NUMERICS, "%s was not written: %s", writer->file.path,
                         survey->flaw);
    int64_t size = survey->sites * (int64_t)site_size(survey->request.encoding);
    writer->filled = 0;
    writer->offset += size;
    return atomic_write(&writer->file, writer->offset - size, survey->bytes, size, error);
}

static bool wrong_count(const GaugeWriter *writer, Error *error) {
    return error_set(error, STATUS_FAULT, "%s was not written: the links do not make a %s lattice",
                     writer->file.path, lattice_name(&writer->header->lattice).text);
}

static bool is_complete(const GaugeWriter *writer) {
    return writer->survey.time == writer->header->lattice.extent[TIME];
}

bool gauge_append(GaugeWriter *writer, int64_t count, const Matrix *links, Error *error) {
    Survey *survey = &writer->survey;
    while (count > 0) {
        if (is_complete(writer))
            return wrong_count(writer, error);
        int64_t room = survey->sites - writer->filled, taken = count < room ? count : room;
        memcpy(survey->links + DIMENSIONS * writer->filled, links,
               taken * DIMENSIONS * sizeof *links);
        writer->filled += taken;
        links += DIMENSIONS * taken;
        count -= taken;
        if (taken == room && !write_slice(writer, error))
            return false;
    }
    return true;
}

bool gauge_commit(GaugeWriter *writer, Error *error) {
    if (is_complete(writer) ? !write_frame(writer, true, error) : !wrong_count(writer, error)) {
        gauge_abandon(writer);
        return false;
    }
    bool committed = atomic_commit(&writer->file, error);
    free_writer(writer);
    return committed;
}

void gauge_abandon(GaugeWriter *writer) {
    atomic_abandon(&writer->file);
    free_writer(writer);
}

bool gauge_save(const char *path, const GaugeHeader *header, GaugeSource *source, void *context,
                Overwrite overwrite, Error *error) {
    GaugeWriter *writer = gauge_create(path, header, overwrite, error);
    if (!writer)
        return false;
    for (int64_t sites = writer->survey.sites, first = 0; !is_complete(writer); first += sites) {
        const Matrix *links = source(context, first, sites, error);
        if (!links || !gauge_append(writer, sites, links, error)) {
            gauge_abandon(writer);
            return false;
        }
    }
    return gauge_commit(writer, error);
}
