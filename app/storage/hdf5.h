// The little of HDF5 that our files need.
//
// Files are composed in memory and stored by atomic.h, since the library neither syncs a file nor
// survives a failed write. Their structure is that of HDF5 1.8, which has checksums throughout.
#pragma once

#include "app/storage/input.h"

#include <hdf5.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checksums are of little-endian bytes");

// A file being composed. It must not move until it is finished.
typedef struct {
    hid_t file;
    bool failed; // any call below may set it, so that callers look only once
    char *bytes;
    size_t size;
} Hdf5Draft;

// The structure of the file, as far as it fits in `reserve` bytes, precedes all its data.
void hdf5_begin(Hdf5Draft *draft, size_t reserve);
// Leaves the file in `bytes`, for free() in any case. `path` is for the message.
bool hdf5_finish(Hdf5Draft *draft, const char *path, Error *error);

// Attributes of `object`.
void hdf5_set_integer(Hdf5Draft *draft, hid_t object, const char *name, hid_t type, uint64_t value);
void hdf5_set_text(Hdf5Draft *draft, hid_t object, const char *name, const char *text);

// A dataset, with the groups on its path, for H5Dclose(). If `data` is nullptr it gets a place in
// the file but none in memory.
hid_t hdf5_add_array(Hdf5Draft *draft, const char *path, hid_t type, int rank,
                     const hsize_t *extents, const void *data);

// Takes no lock. Refuses a format_version above `version`. Negative on failure.
hid_t hdf5_open(const InputFile *input, int version, Error *error);

// False or nullptr if the attribute is absent or of another kind. The text is for free().
bool hdf5_get_integer(hid_t object, const char *name, hid_t type, void *value);
char *hdf5_get_text(hid_t object, const char *name);

typedef struct {
    hid_t dataset; // for H5Dclose(); negative if there is none
    int rank;
    hsize_t extent[H5S_MAX_RANK];
    bool is_complex;
    size_t element_size;
} Hdf5Array;

// Fails unless there is a dataset of numbers, of a size that the file can hold.
bool hdf5_open_array(const InputFile *input, hid_t file, const char *path, Hdf5Array *array,
                     Error *error);

// What h5py reads as complex128 and bool. Both are for H5Tclose().
hid_t hdf5_complex_type(void);
hid_t hdf5_boolean_type(void);
