// Gauge files that we write, read back whole and damaged.
#include "app/storage/gauge.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"

#include <fcntl.h>
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Lattice UNEVEN = {{4, 6, 4, 8}}, SMALL = {{4, 4, 4, 4}};
static const Overwrite REPLACE = {.replace = true};

static Backend *rough_field(Lattice lattice) {
    Backend *backend = open_backend(ON_REFERENCE, lattice);
    set_rough_links(backend, 5, 0.35);
    return backend;
}

static const Matrix *from_memory(void *links, int64_t first, int64_t, Error *) {
    return (const Matrix *)links + DIMENSIONS * first;
}

static void save(const char *path, Backend *backend, GaugeHeader header) {
    Error error = {};
    Matrix *links = copy_of_links(backend);
    header.lattice = backend->lattice;
    gauge_save(path, &header, from_memory, links, REPLACE, &error);
    free(links);
    assert_string_equal(error.message, "");
}

static double largest_difference(Backend *one, Backend *other) {
    double *a = (double *)copy_of_links(one), *b = (double *)copy_of_links(other), largest = 0;
    for (int64_t i = 0; i < lattice_volume(&one->lattice) * DIMENSIONS * 18; i++)
        largest = fmax(largest, fabs(a[i] - b[i]));
    free(a);
    free(b);
    return largest;
}

static void every_format_returns_the_field(void **) {
    const struct {
        GaugeHeader header;
        double tolerance;
    } cases[] = {
        {{.format = GAUGE_HDF5}, 0},
        {{.format = GAUGE_ILDG}, 0},
        {{.format = GAUGE_NERSC}, 0},
        {{.format = GAUGE_NERSC, .two_rows = true}, 1e-14},
        {{.format = GAUGE_NERSC, .two_rows = true, .single = true}, 2e-7},
        {{.format = GAUGE_ILDG, .single = true}, 2e-7},
        {{.format = GAUGE_MILC}, 2e-7},
    };
    Backend *original = rough_field(UNEVEN), *copy = open_backend(ON_REFERENCE, UNEVEN);
    uint64_t checksums[COUNT_OF(cases)] = {};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        GaugeHeader header = cases[i].header;
        header.trajectory = 5000000000;
        save("field", original, header);
        set_rough_links(copy, 6, 1);

        Error error = {};
        GaugeReader *reader = gauge_open("field", nullptr, &error);
        assert_true(reader && gauge_read_into(reader, copy, false, &checksums[i], &error));
        const GaugeHeader *read = gauge_header(reader);
        assert_int_equal(read->format, header.format);
        assert_int_equal(read->single, cases[i].tolerance > 1e-10);
        assert_int_equal(read->trajectory, header.format == GAUGE_MILC ? 0 : header.trajectory);
        gauge_close(reader);
        assert_near(largest_difference(original, copy), 0, cases[i].tolerance);
        assert_int_equal(checksums[i] == checksums[0], cases[i].tolerance == 0);
        assert_near(copy->reunitarise(copy), 0, 1e-14);
    }
}

static void a_nersc_header_has_the_back_ends_means(void **) {
    Backend *backend = rough_field(UNEVEN);
    Loops loops = backend->loops(backend, false);
    save("field", backend, (GaugeHeader){.format = GAUGE_NERSC});
    char *text = read_text("field", nullptr);
    assert_near(strtod(strstr(text, "PLAQUETTE =") + 11, nullptr), mean_plaquette(loops), 1e-13);
    assert_near(strtod(strstr(text, "LINK_TRACE =") + 12, nullptr), loops.link_trace, 1e-13);
    free(text);
}

static void notes_of_any_length_return(void **) {
    constexpr int LONG = 300000;
    char *text = memset(allocate(LONG + 1, 1), 'x', LONG);
    const GaugeNote notes[] = {{"settings", "β: 6\n"}, {"state", text}, {"empty", ""}, {"a", text}};
    for (int count = 0; count <= COUNT_OF(notes); count++) {
        save("field", rough_field(SMALL), (GaugeHeader){.notes = notes, .note_count = count});
        GaugeReader *reader = gauge_open("field", nullptr, &(Error){});
        assert_true(reader && gauge_read(reader, nullptr, nullptr, nullptr, &(Error){}));
        for (int i = 0; i < count; i++)
            assert_string_equal(gauge_note(reader, notes[i].name), notes[i].text);
        assert_null(gauge_note(reader, "absent"));
        gauge_close(reader);
    }
    free(text);
}

static void tiling_repeats_the_field(void **) {
    Backend *small = rough_field(UNEVEN),
            *large = open_backend(ON_REFERENCE, (Lattice){{8, 12, 8, 16}});
    save("field", small, (GaugeHeader){});
    Error error = {};
    assert_true(gauge_load("field", large, true, nullptr, &error));
    Matrix *tile = copy_of_links(small), *all = copy_of_links(large);
    for (int64_t i = 0; i < lattice_volume(&large->lattice); i++) {
        Site site = site_at(&large->lattice, i);
        for (int mu = 0; mu < DIMENSIONS; mu++)
            site.x[mu] %= UNEVEN.extent[mu];
        assert_memory_equal(all + 4 * i, tile + 4 * site_index(&UNEVEN, site), 4 * sizeof *all);
    }
    free(tile);
    free(all);

    assert_false(gauge_load("field", large, false, nullptr, &error));
    assert_contains(error.message, "size 4x6x4x8, but the run file's is 8x12x8x16");
    error = (Error){};
    assert_false(gauge_load("field", open_backend(ON_REFERENCE, SMALL), true, nullptr, &error));
    assert_contains(error.message, "must divide");
}

static void a_spoilt_field_does_not_replace_a_good_file(void **) {
    Backend *backend = rough_field(SMALL);
    save("field", backend, (GaugeHeader){});
    Matrix *links = copy_of_links(backend);
    links[4 * 255 + 1].e[2][0] = NAN;
    Error error = {};
    assert_false(
        gauge_save("field", &(GaugeHeader){.lattice = SMALL}, from_memory, links, REPLACE, &error));
    free(links);
    assert_int_equal(error.status, STATUS_NUMERICS);
    assert_contains(error.message, "the y link at site (3, 3, 3, 3) is not finite");
    assert_true(gauge_load("field", backend, false, nullptr, &(Error){}));
    assert_string_equal(shell("ls").out, "field\n");
}

// The checksum of its links, trajectory and note, or 0 if it is refused.
static uint64_t content_of(const char *path, Error *error) {
    *error = (Error){};
    uint64_t checksum = 0;
    GaugeReader *reader = gauge_open(path, nullptr, error);
    if (reader && gauge_read(reader, nullptr, nullptr, &checksum, error) &&
        gauge_header(reader)->format == GAUGE_HDF5) {
        assert_int_equal(gauge_header(reader)->trajectory, 110);
        assert_string_equal(gauge_note(reader, "settings"), "{}");
    }
    gauge_close(reader);
    assert_int_equal(error->status, checksum ? STATUS_OK : STATUS_BAD_INPUT);
    return checksum;
}

static void save_sample(GaugeFormat format) {
    save("field", rough_field(SMALL),
         (GaugeHeader){.format = format,
                       .trajectory = 110,
                       .notes = &(GaugeNote){"settings", "{}"},
                       .note_count = 1});
}

static void no_flipped_bit_changes_the_field(void **) {
    for (int format = 0; format < GAUGE_FORMATS; format++) {
        save_sample(format);
        Error error;
        Backend *saved = open_backend(ON_REFERENCE, SMALL),
                *read = open_backend(ON_REFERENCE, SMALL);
        assert_true(gauge_load("field", saved, false, nullptr, &(Error){}));
        size_t size;
        char *bytes = read_text("field", &size);
        int file = open("field", O_WRONLY);
        for (size_t at = 0; at < size; at += at > 2000 ? 997 : long_tests() ? 1 : 13) {
            assert_true(write_at(file, (int64_t)at, &(char){(char)(bytes[at] ^ 1 << at % 8)}, 1));
            uint64_t found = content_of("field", &error);
            if (at > size / 4 && at < size - 300)
                assert_contains(error.message, "checksum");
            // Not bit for bit: a file that has lost our name is re-unitarised.
            if (found && gauge_load("field", read, false, nullptr, &error))
                assert_near(largest_difference(saved, read), 0, 1e-14);
            assert_true(write_at(file, (int64_t)at, bytes + at, 1));
        }
        close(file);
        free(bytes);
    }
}

static void every_truncation_is_named(void **) {
    for (int format = 0; format < GAUGE_FORMATS; format++) {
        save_sample(format);
        size_t size;
        free(read_text("field", &size));
        for (off_t cut = (off_t)size - 1; cut > 0; cut = cut * 2 / 3) {
            assert_int_equal(truncate("field", cut), 0);
            Error error = {};
            assert_null(gauge_open("field", nullptr, &error));
            assert_contains(error.message,
                            format == GAUGE_HDF5 && cut < 96 ? "field: " : "truncated");
        }
    }
}

static void reads_version_1(void **) {
    Error error;
    assert_int_equal(content_of(QUARKILN_SOURCE_DIR "/tests/app/fixtures/gauge_v1.h5", &error),
                     0x973d33f192e50e4d);
}

static int leave(void **state) {
    return close_backends(state) | scratch_leave(state) |
           (H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL & ~H5F_OBJ_DATATYPE) != 0);
}

#define field_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        field_test(every_format_returns_the_field),
        field_test(a_nersc_header_has_the_back_ends_means),
        field_test(notes_of_any_length_return),
        field_test(tiling_repeats_the_field),
        field_test(a_spoilt_field_does_not_replace_a_good_file),
        field_test(no_flipped_bit_changes_the_field),
        field_test(every_truncation_is_named),
        field_test(reads_version_1),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
