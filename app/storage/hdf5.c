#include "app/storage/hdf5.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_COMPRESSION = 1100; // a little more than deflate can reach

// Failures reach the user through Error alone. The library keeps this setting for each thread.
static void silence(void) {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

hid_t hdf5_complex_type(void) {
    hid_t type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double));
    H5Tinsert(type, "r", 0, H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "i", sizeof(double), H5T_NATIVE_DOUBLE);
    return type;
}

hid_t hdf5_boolean_type(void) {
    hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

// --- Composing. The draft owns the memory of the library's in-memory driver. ---

static void *resize_image(void *bytes, size_t size, H5FD_file_image_op_t, void *context) {
    Hdf5Draft *draft = context;
    char *resized = realloc(bytes, size);
    if (resized) {
        draft->bytes = resized;
        draft->size = size;
    }
    return resized;
}

static herr_t keep_image(void *, H5FD_file_image_op_t, void *) {
    return 0;
}

static void *share_context(void *context) {
    return context;
}

static herr_t keep_context(void *) {
    return 0;
}

void hdf5_begin(Hdf5Draft *draft, size_t reserve) {
    silence();
    *draft = (Hdf5Draft){};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1, false);
    H5Pset_file_image_callbacks(access,
                                &(H5FD_file_image_callbacks_t){.image_realloc = resize_image,
                                                               .image_free = keep_image,
                                                               .udata_copy = share_context,
                                                               .udata_free = keep_context,
                                                               .udata = draft});
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_meta_block_size(access, reserve);
    // The library wants a name that no other open file has, and that no file on disk can have.
    char name[64];
    snprintf(name, sizeof name, "/dev/null/%p", (void *)draft);
    draft->file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
}

bool hdf5_finish(Hdf5Draft *draft, const char *path, Error *error) {
    if (H5Fclose(draft->file) < 0 || draft->failed)
        return error_set(error, STATUS_FAULT,
                         "cannot write %s: HDF5 could not lay it out (is host memory short?)",
                         path);
    return true;
}

static void set_attribute(Hdf5Draft *draft, hid_t object, const char *name, hid_t type,
                          const void *value) {
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    draft->failed |= H5Awrite(attribute, type, value) < 0;
    H5Aclose(attribute);
    H5Sclose(space);
}

void hdf5_set_integer(Hdf5Draft *draft, hid_t object, const char *name, hid_t type,
                      uint64_t value) {
    set_attribute(draft, object, name, type, &value);
}

// Of fixed length: the others live in a heap without checksums, where damage can hang a reader.
void hdf5_set_text(Hdf5Draft *draft, hid_t object, const char *name, const char *text) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    H5Tset_cset(type, H5T_CSET_UTF8);
    set_attribute(draft, object, name, type, text);
    H5Tclose(type);
}

hid_t hdf5_add_array(Hdf5Draft *draft, const char *path, hid_t type, int rank,
                     const hsize_t *extents, const void *data) {
    hid_t linking = H5Pcreate(H5P_LINK_CREATE), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(linking, true);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    hid_t space = H5Screate_simple(rank, extents, nullptr);
    hid_t dataset = H5Dcreate2(draft->file, path, type, space, linking, creation, H5P_DEFAULT);
    draft->failed |=
        dataset < 0 || (data && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0);
    H5Sclose(space);
    H5Pclose(creation);
    H5Pclose(linking);
    return dataset;
}

// --- Reading. ---

constexpr int CAUSE_SIZE = 200;

static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *cause) {
    if (depth == 0 && entry->desc)
        snprintf(cause, CAUSE_SIZE, "%s", entry->desc);
    return 0;
}

hid_t hdf5_open(const InputFile *input, int version, Error *error) {
    silence();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(input->path, H5F_ACC_RDONLY, access);
    char cause[CAUSE_SIZE] = "";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, cause);
    H5Pclose(access);
    if (file < 0) {
        input_fail(input, error, "the file is damaged: HDF5 cannot open it (%s)", cause);
        return -1;
    }

    int64_t stated = 0;
    htri_t versioned = H5Aexists(file, "format_version");
    if (versioned < 0 ||
        (versioned && !hdf5_get_integer(file, "format_version", H5T_NATIVE_INT64, &stated)))
        input_fail(input, error, "the file is damaged: its attributes cannot be read");
    else if (stated > version)
        input_fail(input, error,
                   "its format_version is %" PRId64 ", and this release reads up to %d: "
                   "use a newer quarkiln",
                   stated, version);
    else
        return file;
    H5Fclose(file);
    return -1;
}

// Negative unless it holds one value of that class. `size` receives the bytes of that value.
static hid_t open_scalar(hid_t object, const char *name, H5T_class_t class, size_t *size) {
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (attribute < 0)
        return -1;
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    bool suitable = H5Tget_class(type) == class && H5Tis_variable_str(type) <= 0 &&
                    H5Sget_simple_extent_npoints(space) == 1;
    *size = H5Tget_size(type);
    H5Sclose(space);
    H5Tclose(type);
    if (suitable)
        return attribute;
    H5Aclose(attribute);
    return -1;
}

bool hdf5_get_integer(hid_t object, const char *name, hid_t type, void *value) {
    size_t size;
    hid_t attribute = open_scalar(object, name, H5T_INTEGER, &size);
    if (attribute < 0)
        return false;
    bool found = size <= sizeof(int64_t) && H5Aread(attribute, type, value) >= 0;
    H5Aclose(attribute);
    return found;
}

char *hdf5_get_text(hid_t object, const char *name) {
    size_t size;
    hid_t attribute = open_scalar(object, name, H5T_STRING, &size);
    if (attribute < 0)
        return nullptr;
    hid_t type = H5Aget_type(attribute);
    char *text = calloc(size + 1, 1);
    if (text && H5Aread(attribute, type, text) < 0) {
        free(text);
        text = nullptr;
    }
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}

static bool holds_numbers(Hdf5Array *array) {
    hid_t type = H5Dget_type(array->dataset);
    H5T_class_t class = H5Tget_class(type);
    array->element_size = H5Tget_size(type);
    array->is_complex = class == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
                        H5Tget_member_index(type, "r") == 0 && H5Tget_member_index(type, "i") == 1;
    H5Tclose(type);
    return array->is_complex || class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
}

bool hdf5_open_array(const InputFile *input, hid_t file, const char *path, Hdf5Array *array,
                     Error *error) {
    *array = (Hdf5Array){.dataset = H5Dopen2(file, path, H5P_DEFAULT)};
    if (array->dataset < 0)
        return input_fail(input, error, "the dataset %s is missing or damaged", path);
    hid_t space = H5Dget_space(array->dataset);
    array->rank = H5Sget_simple_extent_dims(space, array->extent, nullptr);
    H5Sclose(space);

    double elements = 1;
    for (int i = 0; i < array->rank; i++)
        elements *= array->extent[i] ? (double)array->extent[i] : 1;
    if (array->rank < 1 || !holds_numbers(array))
        input_fail(input, error, "the dataset %s is not an array of numbers", path);
    else if (elements * (double)array->element_size > MAX_COMPRESSION * (double)input->size)
        input_fail(input, error, "the dataset %s claims a size that the file cannot hold", path);
    else
        return true;
    H5Dclose(array->dataset);
    array->dataset = -1;
    return false;
}
