// Indices, counters and file offsets of 192^3 x 384, which has more than 2^31 sites and files of
// 1.6 TB. Nothing here holds a field: the files are sparse.
#include "app/storage/gauge_format.h"
#include "tests/support/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Lattice HUGE_LATTICE = {{192, 192, 192, 384}};
static const Site LAST_SITE = {{191, 191, 191, 383}};
static const int64_t VOLUME = 2717908992;

static void indices_and_neighbours_are_exact(void **) {
    assert_int_equal(lattice_volume(&HUGE_LATTICE), VOLUME);
    assert_int_equal(site_index(&HUGE_LATTICE, LAST_SITE), VOLUME - 1);
    Site last = site_at(&HUGE_LATTICE, VOLUME - 1);
    assert_memory_equal(&last, &LAST_SITE, sizeof last);
    assert_int_equal(site_index(&HUGE_LATTICE, site_shift(&HUGE_LATTICE, last, TIME, -3)),
                     VOLUME - 1 - 3 * 192 * 192 * 192);
    Box box = grid_box(&HUGE_LATTICE, (Grid){{4, 4, 4, 8}}, 511);
    assert_memory_equal(&box, (&(Box){{{48, 48, 48, 48}}, {{144, 144, 144, 336}}}), sizeof box);
}

static void every_bit_of_a_site_counts_in_its_noise(void **) {
    Noise noise = {.key = 1, .purpose = PURPOSE_TEST};
    uint32_t words[4], others[4];
    noise_words(noise, VOLUME - 1, 0, words);
    for (int bit = 0; bit < 48; bit++) {
        noise_words(noise, (VOLUME - 1) ^ INT64_C(1) << bit, 0, others);
        assert_memory_not_equal(words, others, sizeof words);
    }
}

// The checksums that depend on a site's place repeat after 29 * 31 sites.
static void checksums_know_the_place_of_the_last_site(void **) {
    char bytes[DIMENSIONS * sizeof(Matrix)];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i * i / 7);
    const GaugeFormat formats[] = {GAUGE_ILDG, GAUGE_MILC};
    for (int i = 0; i < COUNT_OF(formats); i++) {
        Encoding encoding = gauge_encoding(&(GaugeHeader){.format = formats[i]});
        Checksum last = payload_checksum(encoding, bytes, VOLUME - 1, 1);
        Checksum early = payload_checksum(encoding, bytes, (VOLUME - 1) % (29 * 31), 1);
        Checksum before = payload_checksum(encoding, bytes, VOLUME - 2, 1);
        assert_memory_equal(&last, &early, sizeof last);
        assert_memory_not_equal(&last, &before, sizeof last);
    }
}

static const double complex MARK = 0.25 - 0.5 * I;

// The frame around a hole, whose last bytes are MARK. Returns the size of the head.
static int64_t write_hollow_file(GaugeFormat format) {
    GaugeHeader header = {.format = format, .lattice = HUGE_LATTICE};
    Frame frame = {};
    if (format == GAUGE_ILDG)
        ildg_compose(&header, "field", &(Totals){}, &frame);
    else if (format == GAUGE_NERSC)
        nersc_compose(&header, &(Totals){}, &frame);
    else if (format == GAUGE_MILC)
        milc_compose(&header, &(Totals){}, &frame);
    else
        assert_true(gauge_hdf5_compose(&header, "field", &(Totals){}, &frame, &(Error){}));

    int64_t head = (int64_t)frame.head.size;
    int64_t end = head + VOLUME * (format == GAUGE_MILC ? 288 : 576);
    int file = open("field", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    bool written = write_at(file, 0, frame.head.data, head) &&
                   write_at(file, end - (int64_t)sizeof MARK, &MARK, sizeof MARK) &&
                   write_at(file, end, frame.tail.data, frame.tail.size);
    close(file);
    free(frame.head.data);
    free(frame.tail.data);
    if (!written) // the file system, or a limit on file sizes
        skip();
    return head;
}

static double complex last_entry(const GaugeReader *reader) {
    double complex entry = 0;
    if (reader->header.format != GAUGE_HDF5) {
        int64_t end = reader->offset + VOLUME * (int64_t)site_size(reader->encoding);
        input_read(&reader->input, end - (int64_t)sizeof entry, &entry, sizeof entry, &(Error){});
        return entry;
    }
    hid_t type = hdf5_complex_type(), one = H5Screate(H5S_SCALAR);
    hid_t all = H5Dget_space(reader->links);
    H5Sselect_elements(all, H5S_SELECT_SET, 1, (hsize_t[]){383, 191, 191, 191, 3, 2, 2});
    H5Dread(reader->links, type, one, all, H5P_DEFAULT, &entry);
    H5Sclose(all);
    H5Sclose(one);
    H5Tclose(type);
    return entry;
}

static void each_format_finds_its_last_link(void **) {
    for (GaugeFormat format = 0; format < GAUGE_FORMATS; format++) {
        int64_t head = write_hollow_file(format);
        Error error = {};
        GaugeReader *reader = gauge_open("field", nullptr, &error);
        assert_string_equal(error.message, "");
        assert_true(gauge_fits(reader, &HUGE_LATTICE, false, &error));
        assert_true(format == GAUGE_HDF5 || reader->offset == head);
        assert_true(last_entry(reader) == MARK);
        gauge_close(reader);

        assert_int_equal(truncate("field", head + VOLUME * 288 - (INT64_C(1) << 32)), 0);
        assert_null(gauge_open("field", nullptr, &error));
        assert_contains(error.message, "truncated");
    }
}

static void check_plans_the_run(void **) {
    Finished finished =
        assert_status(quarkiln("check " QUARKILN_SOURCE_DIR "/runs/milc-2+1+1.yaml --ranks 512 "
                               "--set 'lattice=[192, 192, 192, 384]'"),
                      0);
    assert_contains(finished.out, "512 ranks, as 4x4x4x8 boxes of 48x48x48x48");
    assert_contains(finished.out, "A checkpoint takes 1.57 TB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_and_neighbours_are_exact),
        cmocka_unit_test(every_bit_of_a_site_counts_in_its_noise),
        cmocka_unit_test(checksums_know_the_place_of_the_last_site),
        scratch_test(each_format_finds_its_last_link),
        scratch_test(check_plans_the_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
