#include "app/run/saver.h"

#include "app/output.h"
#include "app/run/folder.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// NOLINTBEGIN(readability-redundant-casting): GCC warns of comparing two kinds of enum
static_assert((int)SAVE_ILDG == GAUGE_ILDG && (int)SAVE_NERSC == GAUGE_NERSC &&
                  (int)SAVE_MILC == GAUGE_MILC,
              "the formats are numbered alike");
// NOLINTEND(readability-redundant-casting)

struct Saver {
    const char *folder;
    bool streaming;
    Matrix *links; // a time slice if `streaming`, or else all
    int64_t volume;
    _Atomic double slowest; // seconds; 0 before the first save

    // While `busy`, the rest is the thread's.
    atomic_bool busy;
    bool joinable;
    pthread_t thread;
    double began;
    Backend *backend; // if `streaming`
    GaugeNote notes[CHECKPOINT_NOTES];
    GaugeHeader checkpoint, kept;
    bool keep;
    Error error;
};

Saver *saver_create(const char *folder, const Lattice *lattice, bool streaming, Error *error) {
    int64_t volume = lattice_volume(lattice);
    int64_t sites = streaming ? volume / lattice->extent[TIME] : volume;
    int64_t bytes = sites * DIMENSIONS * (int64_t)sizeof(Matrix);
    Matrix *links = malloc(bytes);
    if (!links) {
        error_set(error, STATUS_BAD_INPUT,
                  "not enough host memory for the copy of the links that a checkpoint needs: %s",
                  bytes_phrase(bytes).text);
        return nullptr;
    }
    Saver *saver = allocate(1, sizeof *saver);
    saver->folder = folder;
    saver->streaming = streaming;
    saver->links = links;
    saver->volume = volume;
    return saver;
}

void saver_free(Saver *saver) {
    if (!saver)
        return;
    saver_wait(saver, &(Error){});
    free(saver->links);
    free(saver);
}

static bool copy_links(Saver *saver, Backend *backend, int64_t first, int64_t count, Error *error) {
    backend->read_links(backend, first, count, saver->links);
    return error_forward(error, &backend->error);
}

static const Matrix *slice_at(void *context, int64_t first, int64_t count, Error *error) {
    Saver *saver = context;
    if (!saver->streaming)
        return saver->links + DIMENSIONS * first;
    return copy_links(saver, saver->backend, first, count, error) ? saver->links : nullptr;
}

// To single precision, which is all that some formats keep.
static bool same_links(void *context, int64_t first, int64_t count, const Matrix *links,
                       Error *error) {
    const Matrix *ours = slice_at(context, first, count, error);
    if (!ours)
        return false;
    for (int64_t link = 0; link < DIMENSIONS * count; link++)
        for (int row = 0; row < COLOURS; row++)
            for (int column = 0; column < COLOURS; column++)
                if (!(cabs(links[link].e[row][column] - ours[link].e[row][column]) < 1e-6))
                    return error_set(error, STATUS_BAD_INPUT, "another field");
    return true;
}

static bool holds_this_field(Saver *saver, const char *path) {
    Error ignored = {};
    GaugeReader *reader = gauge_open(path, nullptr, &ignored);
    bool same = reader && gauge_fits(reader, &saver->kept.lattice, false, &ignored) &&
                gauge_read(reader, same_links, saver, nullptr, &ignored);
    gauge_close(reader);
    return same;
}

// The file may be there already: from before a crash, or the user's own.
static bool keep_field(Saver *saver, Error *error) {
    const GaugeHeader *header = &saver->kept;
    Path path = path_in(saver->folder, "configs/%06" PRId64 ".%s", header->trajectory,
                        GAUGE_EXTENSIONS[header->format]);
    if (path_exists(path.text)) {
        if (holds_this_field(saver, path.text))
            return true;
        Path kept;
        if (!set_aside(path.text, "other", &kept, error))
            return false;
        folder_event(saver->folder, header->trajectory,
                     "%s did not hold this chain's field, and is now %s", path.text, kept.text);
    }
    return folder_create(path_in(saver->folder, "configs").text, error) &&
           gauge_save(path.text, header, slice_at, saver, (Overwrite){.replace = true}, error);
}

static void *save(void *context) {
    Saver *saver = context;
    Path previous = path_in(saver->folder, PREVIOUS_CHECKPOINT_NAME);
    if (!saver->keep || keep_field(saver, &saver->error))
        gauge_save(path_in(saver->folder, CHECKPOINT_NAME).text, &saver->checkpoint, slice_at,
                   saver, (Overwrite){.replace = true, .previous = previous.text}, &saver->error);
    for (int i = 0; i < CHECKPOINT_NOTES; i++)
        free((char *)saver->notes[i].text);
    saver->slowest = fmax(saver->slowest, seconds_now() - saver->began);
    saver->busy = false;
    return nullptr;
}

bool saver_start(Saver *saver, Backend *backend, const Checkpoint *checkpoint, bool keep,
                 Error *error) {
    saver->began = seconds_now();
    saver->backend = saver->streaming ? backend : nullptr;
    if (!saver->streaming && !copy_links(saver, backend, 0, saver->volume, error))
        return false;
    checkpoint_notes(checkpoint, saver->notes);
    saver->kept = saver->checkpoint = (GaugeHeader){.format = GAUGE_HDF5,
                                                    .lattice = backend->lattice,
                                                    .trajectory = checkpoint->trajectory,
                                                    .notes = saver->notes,
                                                    .note_count = CHECKPOINT_NOTES};
    saver->kept.format = (GaugeFormat)checkpoint->file.run.save_format;
    saver->kept.single = checkpoint->file.run.save_precision == SAVE_SINGLE;
    saver->keep = keep;
    saver->busy = true;
    saver->joinable =
        !saver->streaming && pthread_create(&saver->thread, nullptr, save, saver) == 0;
    if (!saver->joinable)
        save(saver);
    return true;
}

bool saver_busy(const Saver *saver) {
    return saver->busy;
}

bool saver_wait(Saver *saver, Error *error) {
    if (saver->joinable)
        pthread_join(saver->thread, nullptr);
    saver->joinable = false;
    return error_forward(error, &saver->error);
}

double saver_seconds(const Saver *saver) {
    const double slow_disk = 200e6; // bytes a second
    double slowest = saver->slowest;
    return slowest > 0 ? slowest : (double)saver->volume * DIMENSIONS * sizeof(Matrix) / slow_disk;
}
