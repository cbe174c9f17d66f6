#include "app/storage/observables_file.h"

#include "app/storage/atomic.h"
#include "app/storage/hdf5.h"
#include "app/storage/series.h"
#include "app/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

constexpr int FORMAT_VERSION = 1;
constexpr int DATASET_PATH_SIZE = SERIES_NAME_SIZE + 64;

#define HISTORY "/history/"
#define MEASUREMENTS "/measurements/"

// --- Writing. ---

// Stores `stored`, with the checksum of the same `count` numbers as they are held in `values`.
static hid_t add_checked(Hdf5Draft *draft, const char *path, hid_t type, int rank,
                         const hsize_t *extents, const void *stored, const void *values,
                         int64_t count) {
    hid_t dataset = hdf5_add_array(draft, path, type, rank, extents, stored);
    hdf5_set_integer(draft, dataset, "checksum", H5T_NATIVE_UINT64, XXH3_64bits(values, 8 * count));
    return dataset;
}

static void add_trajectories(Hdf5Draft *draft, const char *path, const int64_t *trajectories,
                             int64_t rows) {
    H5Dclose(add_checked(draft, path, H5T_NATIVE_INT64, 1, &(hsize_t){rows}, trajectories,
                         trajectories, rows));
}

// `order` keeps the series' place in its list, which HDF5 would sort by name.
static void add_values(Hdf5Draft *draft, const char *path, const Series *series, int order) {
    hsize_t extents[1 + SERIES_MAX_RANK] = {series->rows};
    int rank = 1 + series->shape.rank;
    for (int i = 1; i < rank; i++)
        extents[i] = series->shape.extent[i - 1];

    hid_t type;
    int8_t *flags = nullptr;
    if (strcmp(path, HISTORY "polyakov") == 0 && series->width == 2) {
        type = hdf5_complex_type();
        rank = 1;
    } else if (strcmp(path, HISTORY "accepted") == 0 && series->width == 1) {
        type = hdf5_boolean_type();
        flags = allocate(series->rows, 1);
        for (int64_t i = 0; i < series->rows; i++)
            flags[i] = (int8_t)(series->values[i] == 1);
    } else {
        type = H5Tcopy(H5T_NATIVE_DOUBLE);
    }
    const void *stored = flags ? (void *)flags : series->values;
    hid_t dataset = add_checked(draft, path, type, rank, extents, stored, series->values,
                                series->rows * series->width);
    hdf5_set_integer(draft, dataset, "order", H5T_NATIVE_INT64, order);
    H5Dclose(dataset);
    H5Tclose(type);
    free(flags);
}

static void add_history(Hdf5Draft *draft, const Observables *observables) {
    int64_t *trajectories = allocate(observables->rows, sizeof *trajectories);
    for (int64_t i = 0; i < observables->rows; i++)
        trajectories[i] = observables->start + 1 + i;
    add_trajectories(draft, HISTORY "trajectory", trajectories, observables->rows);
    free(trajectories);

    for (int i = 0; i < observables->column_count; i++) {
        char path[DATASET_PATH_SIZE];
        snprintf(path, sizeof path, HISTORY "%s", observables->columns[i].name);
        add_values(draft, path, &observables->columns[i], i);
    }
}

static void add_measurement(Hdf5Draft *draft, const Series *list, int index) {
    const Series *series = &list[index];
    int shapes = 1;
    for (int i = 0; i < index; i++)
        shapes += strcmp(list[i].name, series->name) == 0;
    char suffix[16] = "", path[DATASET_PATH_SIZE];
    if (shapes > 1)
        snprintf(suffix, sizeof suffix, "_%d", shapes);
    snprintf(path, sizeof path, MEASUREMENTS "%s/trajectory%s", series->name, suffix);
    add_trajectories(draft, path, series->trajectory, series->rows);
    snprintf(path, sizeof path, MEASUREMENTS "%s/values%s", series->name, suffix);
    add_values(draft, path, series, index);
}

bool observables_file_write(const char *path, const Observables *observables, Error *error) {
    const RunLabel *label = &observables->label;
    Hdf5Draft draft;
    hdf5_begin(&draft, 2048);
    hdf5_set_integer(&draft, draft.file, "format_version", H5T_NATIVE_INT64, FORMAT_VERSION);
    hdf5_set_integer(&draft, draft.file, "start", H5T_NATIVE_INT64, observables->start);
    hdf5_set_integer(&draft, draft.file, "key", H5T_NATIVE_UINT64, label->key);
    hdf5_set_integer(&draft, draft.file, "thermalisation", H5T_NATIVE_INT64, label->thermalisation);
    hdf5_set_text(&draft, draft.file, "settings", label->settings);
    hdf5_set_text(&draft, draft.file, "program", "quarkiln " QUARKILN_VERSION);
    add_history(&draft, observables);
    for (int i = 0; i < observables->measurement_count; i++)
        add_measurement(&draft, observables->measurements, i);

    bool written = hdf5_finish(&draft, path, error) &&
                   atomic_save(path, (Overwrite){.replace = true}, draft.bytes, draft.size, error);
    free(draft.bytes);
    return written;
}

// --- Reading. ---

typedef struct {
    char path[DATASET_PATH_SIZE];
    int64_t order;
} Listed;

typedef struct {
    InputFile input;
    hid_t file;
    Observables *observables;
    Error *error;
    Listed *listed; // the datasets of values
    int count;
} Reader;

// Reads `count` numbers of eight bytes, and verifies their checksum if they have one.
static bool read_checked(Reader *reader, const char *path, const Hdf5Array *array, hid_t type,
                         void *values, int64_t count) {
    uint64_t stated;
    bool intact = H5Dread(array->dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
                  (!hdf5_get_integer(array->dataset, "checksum", H5T_NATIVE_UINT64, &stated) ||
                   stated == XXH3_64bits(values, 8 * count));
    return intact || input_fail(&reader->input, reader->error,
                                "the file is damaged: %s does not match its checksum", path);
}

// A rising list, for free(). nullptr on failure.
static int64_t *read_trajectories(Reader *reader, const char *path, int64_t *rows) {
    Hdf5Array array;
    if (!hdf5_open_array(&reader->input, reader->file, path, &array, reader->error))
        return nullptr;
    *rows = (int64_t)array.extent[0];
    int64_t *list = allocate(*rows, sizeof *list);
    bool valid =
        array.rank == 1 && read_checked(reader, path, &array, H5T_NATIVE_INT64, list, *rows);
    H5Dclose(array.dataset);
    for (int64_t i = 0; valid && i < *rows; i++)
        valid = list[i] > (i ? list[i - 1] : -1) && list[i] < INT64_MAX / 2;
    if (valid)
        return list;
    input_fail(&reader->input, reader->error, "%s is not a rising list of trajectories", path);
    free(list);
    return nullptr;
}

static bool read_history_range(Reader *reader) {
    Observables *observables = reader->observables;
    int64_t *list = read_trajectories(reader, HISTORY "trajectory", &observables->rows);
    if (!list)
        return false;
    int64_t rows = observables->rows;
    if (rows > 0)
        observables->start = list[0] - 1;
    else
        hdf5_get_integer(reader->file, "start", H5T_NATIVE_INT64, &observables->start);
    bool gapless = rows > 0 ? list[rows - 1] == observables->start + rows
                            : observables->start >= 0 && observables->start < INT64_MAX / 2;
    free(list);
    return gapless || input_fail(&reader->input, reader->error, "its history has a gap");
}

// The new series of that name, or nullptr on failure.
static Series *read_values(Reader *reader, const char *path, bool column, const char *name,
                           int64_t rows) {
    Hdf5Array array;
    if (!hdf5_open_array(&reader->input, reader->file, path, &array, reader->error))
        return nullptr;
    if (array.is_complex && array.rank < H5S_MAX_RANK)
        array.extent[array.rank++] = 2;
    Shape shape = {.rank = array.rank - 1};
    bool fits = shape.rank <= SERIES_MAX_RANK && (int64_t)array.extent[0] == rows;
    for (int i = 0; fits && i < shape.rank; i++) {
        fits = array.extent[i + 1] <= INT_MAX;
        shape.extent[i] = (int)array.extent[i + 1];
    }

    Series *series = fits ? series_for(reader->observables, column, name, shape) : nullptr;
    if (series && !series->values) {
        series_reserve(series, column, rows);
        series->rows = rows;
        hid_t type = array.is_complex ? hdf5_complex_type() : H5Tcopy(H5T_NATIVE_DOUBLE);
        if (!read_checked(reader, path, &array, type, series->values, rows * series->width))
            series = nullptr;
        H5Tclose(type);
    } else {
        input_fail(&reader->input, reader->error, "%s does not have one row a trajectory", path);
        series = nullptr;
    }
    H5Dclose(array.dataset);
    return series;
}

static bool read_measurement(Reader *reader, const char *path) {
    const char *name = path + strlen(MEASUREMENTS), *leaf = strrchr(path, '/');
    char series_name[SERIES_NAME_SIZE], list_path[DATASET_PATH_SIZE + 8];
    snprintf(series_name, sizeof series_name, "%.*s", (int)(leaf - name), name);
    snprintf(list_path, sizeof list_path, "%.*s/trajectory%s", (int)(leaf - path), path,
             leaf + strlen("/values"));

    int64_t rows, *list = read_trajectories(reader, list_path, &rows);
    if (!list)
        return false;
    Series *series = rows > 0 ? read_values(reader, path, false, series_name, rows) : nullptr;
    if (series)
        memcpy(series->trajectory, list, rows * sizeof *list);
    free(list);
    return series || rows == 0;
}

static herr_t list_values(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    Reader *reader = context;
    Listed item = {.order = INT64_MAX};
    if (link->type != H5L_TYPE_HARD ||
        snprintf(item.path, sizeof item.path, "/%s", name) >= (int)sizeof item.path)
        return 0;
    const char *leaf = strrchr(item.path, '/');
    if (starts_with(item.path, HISTORY)
            ? strcmp(item.path, HISTORY "trajectory") == 0
            : !starts_with(item.path, MEASUREMENTS) || leaf < item.path + strlen(MEASUREMENTS) ||
                  !starts_with(leaf, "/values"))
        return 0;

    hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    if (object < 0)
        return -1;
    if (H5Iget_type(object) == H5I_DATASET) {
        hdf5_get_integer(object, "order", H5T_NATIVE_INT64, &item.order);
        reader->listed =
            enlarge(reader->listed, reader->count * sizeof item, (reader->count + 1) * sizeof item);
        int place = reader->count++;
        for (; place > 0 && reader->listed[place - 1].order > item.order; place--)
            reader->listed[place] = reader->listed[place - 1];
        reader->listed[place] = item;
    }
    return H5Oclose(object);
}

static bool read_content(Reader *reader) {
    RunLabel label = {.settings = hdf5_get_text(reader->file, "settings")};
    hdf5_get_integer(reader->file, "key", H5T_NATIVE_UINT64, &label.key);
    hdf5_get_integer(reader->file, "thermalisation", H5T_NATIVE_INT64, &label.thermalisation);
    observables_set_label(reader->observables, label);
    free((char *)label.settings);

    if (!read_history_range(reader))
        return false;
    if (H5Lvisit(reader->file, H5_INDEX_NAME, H5_ITER_INC, list_values, reader) < 0)
        return input_fail(&reader->input, reader->error,
                          "the file is damaged: its datasets cannot be listed");
    for (int i = 0; i < reader->count; i++) {
        const char *path = reader->listed[i].path;
        if (starts_with(path, HISTORY) ? !read_values(reader, path, true, path + strlen(HISTORY),
                                                      reader->observables->rows)
                                       : !read_measurement(reader, path))
            return false;
    }
    return true;
}

bool observables_file_read(const char *path, Observables *observables, Error *error) {
    Reader reader = {.file = -1, .observables = observables, .error = error};
    if (input_open(&reader.input, path, error))
        reader.file = hdf5_open(&reader.input, FORMAT_VERSION, error);
    bool valid = reader.file >= 0 && read_content(&reader);
    if (reader.file >= 0)
        H5Fclose(reader.file);
    input_close(&reader.input);
    free(reader.listed);
    return valid;
}
