// Our own gauge files. One without our checksums is read as another program's.
#include "app/storage/gauge_format.h"

#include <stdlib.h>
#include <string.h>

constexpr int FORMAT_VERSION = 1;
constexpr int RANK = DIMENSIONS + 3;

bool gauge_hdf5_recognise(const char *start) {
    return memcmp(start, "\x89HDF\r\n\x1a\n", 8) == 0;
}

// Of all but the links. The order of the notes does not count, since HDF5 does not keep it.
static uint64_t header_checksum(const GaugeHeader *header) {
    uint64_t sum = XXH3_64bits_withSeed(&header->lattice, sizeof(Lattice), header->trajectory);
    for (int i = 0; i < header->note_count; i++) {
        const GaugeNote *note = &header->notes[i];
        sum += XXH3_64bits_withSeed(note->text, strlen(note->text),
                                    XXH3_64bits(note->name, strlen(note->name)));
    }
    return sum;
}

static void array_extents(const Lattice *lattice, hsize_t extents[RANK]) {
    for (int mu = 0; mu < DIMENSIONS; mu++)
        extents[TIME - mu] = lattice->extent[mu];
    extents[DIMENSIONS] = DIMENSIONS;
    extents[DIMENSIONS + 1] = extents[DIMENSIONS + 2] = COLOURS;
}

bool gauge_hdf5_compose(const GaugeHeader *header, const char *path, const Totals *totals,
                        Frame *frame, Error *error) {
    size_t reserve = 8192;
    for (int i = 0; i < header->note_count; i++)
        reserve += 2 * (256 + strlen(header->notes[i].name) + strlen(header->notes[i].text));
    Hdf5Draft draft;
    hdf5_begin(&draft, reserve);
    hid_t root = draft.file;
    hdf5_set_integer(&draft, root, "format_version", H5T_NATIVE_INT64, FORMAT_VERSION);
    hdf5_set_integer(&draft, root, "trajectory", H5T_NATIVE_INT64, header->trajectory);
    hdf5_set_integer(&draft, root, "checksum", H5T_NATIVE_UINT64, totals->hash);
    hdf5_set_integer(&draft, root, "header_checksum", H5T_NATIVE_UINT64, header_checksum(header));
    for (int i = 0; i < header->note_count; i++)
        hdf5_set_text(&draft, root, header->notes[i].name, header->notes[i].text);

    hsize_t extents[RANK];
    array_extents(&header->lattice, extents);
    hid_t type = hdf5_complex_type();
    hid_t links = hdf5_add_array(&draft, "links", type, RANK, extents, nullptr);
    haddr_t offset = H5Dget_offset(links);
    H5Dclose(links);
    H5Tclose(type);

    bool composed = hdf5_finish(&draft, path, error) &&
                    (draft.size <= offset ||
                     error_set(error, STATUS_FAULT,
                               "cannot write %s: HDF5 put its structure after the links", path));
    if (composed) {
        frame->head = (Bytes){enlarge(draft.bytes, draft.size, offset), offset, offset};
        return true;
    }
    free(draft.bytes);
    return false;
}

static herr_t take_note(hid_t root, const char *name, const H5A_info_t *, void *context) {
    GaugeReader *reader = context;
    char *text = hdf5_get_text(root, name);
    if (!text)
        return 0;
    Bytes copy = {};
    bytes_print(&copy, "%s", name);
    size_t size = reader->header.note_count * sizeof(GaugeNote);
    reader->header.notes = reader->notes = enlarge(reader->notes, size, size + sizeof(GaugeNote));
    reader->notes[reader->header.note_count++] = (GaugeNote){copy.data, text};
    return 0;
}

static bool open_links(GaugeReader *reader, Error *error) {
    Hdf5Array array;
    if (!hdf5_open_array(&reader->input, reader->file, "/links", &array, error))
        return false;
    reader->links = array.dataset;
    const hsize_t *n = array.extent;
    if (!array.is_complex || array.rank != RANK || n[4] != DIMENSIONS || n[5] != COLOURS ||
        n[6] != COLOURS)
        return input_fail(&reader->input, error,
                          "/links is not a complex array of shape [t, z, y, x, 4, 3, 3]");
    reader->header.single = array.element_size < sizeof(double complex);
    return reader_set_lattice(
        reader, (int64_t[]){(int64_t)n[3], (int64_t)n[2], (int64_t)n[1], (int64_t)n[0]}, error);
}

bool gauge_hdf5_parse(GaugeReader *reader, Error *error) {
    GaugeHeader *header = &reader->header;
    header->format = GAUGE_HDF5;
    hid_t root = reader->file = hdf5_open(&reader->input, FORMAT_VERSION, error);
    if (root < 0 || !open_links(reader, error))
        return false;

    hdf5_get_integer(root, "trajectory", H5T_NATIVE_INT64, &header->trajectory);
    uint64_t stated = 0;
    reader->hash_is_stated = reader->exact =
        hdf5_get_integer(root, "checksum", H5T_NATIVE_UINT64, &reader->stated.hash);
    hdf5_get_integer(root, "header_checksum", H5T_NATIVE_UINT64, &stated);
    if (H5Aiterate2(root, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, take_note, reader) < 0)
        return input_fail(&reader->input, error,
                          "the file is damaged: its attributes cannot be read");
    return !reader->exact || stated == header_checksum(header) ||
           input_fail(&reader->input, error,
                      "the file is corrupt: its attributes do not match their checksum");
}

bool gauge_hdf5_read_slice(const GaugeReader *reader, int time, char *bytes, Error *error) {
    hsize_t start[RANK] = {time}, count[RANK];
    array_extents(&reader->header.lattice, count);
    count[0] = 1;
    hid_t type = hdf5_complex_type(), in_memory = H5Screate_simple(RANK, count, nullptr);
    hid_t in_file = H5Dget_space(reader->links);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, nullptr, count, nullptr) >= 0 &&
                H5Dread(reader->links, type, in_memory, in_file, H5P_DEFAULT, bytes) >= 0;
    H5Sclose(in_file);
    H5Sclose(in_memory);
    H5Tclose(type);
    return read || input_fail(&reader->input, error,
                              "the file is damaged: /links cannot be read at t = %d", time);
}
