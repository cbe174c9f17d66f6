// Gauge files: our own HDF5, ILDG, SciDAC (read only), NERSC and MILC. All are streamed, so memory
// is needed for a few time slices at most. Use HDF5 from one thread at a time: not every build of
// the library is safe otherwise.
//
// A missing or damaged file is STATUS_BAD_INPUT and a failed write STATUS_FAULT. Messages name the
// file.
#pragma once

#include "app/storage/atomic.h"
#include "physics/backend.h"

typedef enum { GAUGE_HDF5, GAUGE_ILDG, GAUGE_NERSC, GAUGE_MILC, GAUGE_FORMATS } GaugeFormat;

// "h5", "ildg", "nersc" and "milc": the formats' names, and their files' extensions.
extern const char *const GAUGE_EXTENSIONS[GAUGE_FORMATS];

// A named text, such as a checkpoint's settings. In HDF5 it is a root attribute, of any length and
// under the checksum; the other formats leave it out.
typedef struct {
    const char *name, *text;
} GaugeNote;

typedef struct {
    GaugeFormat format;
    Lattice lattice;
    int64_t trajectory;       // 0 if the file does not say
    bool single;              // 32-bit reals. Writers ignore it for HDF5 (never) and MILC (always)
    bool two_rows;            // the third is left out. Of the writers, only NERSC's heeds it
    const char *logical_name; // optional, for writing ILDG
    const GaugeNote *notes;
    int note_count;
} GaugeHeader;

// --- Reading. ---

typedef struct GaugeReader GaugeReader;

// Recognises the file by its content and checks all but the links, which it does not read yet.
// `fallback` (optional) gives the extents of a file that states none. nullptr on failure.
GaugeReader *gauge_open(const char *path, const Lattice *fallback, Error *error);
void gauge_close(GaugeReader *reader); // nullptr is allowed

// These live until gauge_close(). A note that is absent is nullptr.
const GaugeHeader *gauge_header(const GaugeReader *reader);
const char *gauge_note(const GaugeReader *reader, const char *name);

// Takes `count` sites from the global index `first`, four matrices each; false stops the reading.
typedef bool GaugeSink(void *context, int64_t first, int64_t count, const Matrix *links,
                       Error *error);

// Passes all links to `sink` (optional) in order, a time slice at a time: ours bit for bit, those
// of other programs re-unitarised. Verifies every checksum, then finiteness, unitarity and the
// header's plaquette. The verdict comes last, so after a failure discard what the sink was given.
// `checksum` (optional) receives a hash of the links as passed on, whatever the format.
bool gauge_read(GaugeReader *reader, GaugeSink *sink, void *context, uint64_t *checksum,
                Error *error);

// The file must have the extents of `lattice` or, with `tile`, extents that divide them.
bool gauge_fits(const GaugeReader *reader, const Lattice *lattice, bool tile, Error *error);

// gauge_fits(), then gauge_read() into the back end, whose links are undefined after a failure.
bool gauge_read_into(GaugeReader *reader, Backend *backend, bool tile, uint64_t *checksum,
                     Error *error);

// The same from a path.
bool gauge_load(const char *path, Backend *backend, bool tile, uint64_t *checksum, Error *error);

// --- Writing. ---

typedef struct GaugeWriter GaugeWriter;

// `header` and all that it points to must outlive the writer. nullptr on failure; otherwise exactly
// one of gauge_commit() and gauge_abandon() must follow, which frees the writer.
GaugeWriter *gauge_create(const char *path, const GaugeHeader *header, Overwrite overwrite,
                          Error *error);
// The next `count` sites, any number of them, four matrices each. A link that no reader would
// accept is STATUS_NUMERICS.
bool gauge_append(GaugeWriter *writer, int64_t count, const Matrix *links, Error *error);
bool gauge_commit(GaugeWriter *writer, Error *error);
void gauge_abandon(GaugeWriter *writer);

// Gives `count` sites from the global index `first`, valid until the next call; nullptr on failure.
typedef const Matrix *GaugeSource(void *context, int64_t first, int64_t count, Error *error);

// All of that, for the links of `source`, a time slice at a time.
bool gauge_save(const char *path, const GaugeHeader *header, GaugeSource *source, void *context,
                Overwrite overwrite, Error *error);
