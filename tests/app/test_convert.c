#include "app/storage/gauge.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

static int enter(void **state) {
    return scratch_enter(state) ||
           shell("cp '%s/tests/app/fixtures/gauge_v1.h5' in.h5", QUARKILN_SOURCE_DIR).status;
}

static uint64_t checksum_of(const char *path) {
    Error error = {};
    uint64_t checksum = 0;
    GaugeReader *reader = gauge_open(path, nullptr, &error);
    if (reader)
        gauge_read(reader, nullptr, nullptr, &checksum, &error);
    gauge_close(reader);
    assert_string_equal(error.message, "");
    return checksum;
}

static void a_round_trip_keeps_every_bit(void **) {
    assert_status(shell("quarkiln convert in.h5 'a β.ILDG' && mv 'a β.ILDG' unnamed && "
                        "quarkiln convert unnamed b.nersc"),
                  0);
    json_t *report = parse_output(assert_status(quarkiln("convert b.nersc c.h5 --json"), 0));
    assert_int_equal(json_integer_value(json_object_get(report, "trajectory")), 110);
    json_decref(report);
    assert_int_equal(checksum_of("c.h5"), checksum_of("in.h5"));
}

static void options_shape_the_output(void **) {
    assert_status(quarkiln("convert in.h5 a.nersc --two-rows --precision single --trajectory 7"),
                  0);
    char *text = read_text("a.nersc", nullptr);
    assert_contains(text, "DATATYPE = 4D_SU3_GAUGE\n");
    assert_contains(text, "SEQUENCE_NUMBER = 7\n");
    assert_contains(text, "FLOATING_POINT = IEEE32BIG\n");
    free(text);
    assert_status(shell("quarkiln convert in.h5 a.ildg --lfn 'lfn://a/<b>' && "
                        "grep -q 'lfn://a/<b>' a.ildg"),
                  0);
    assert_status(quarkiln("convert '%s/tests/fuzz/seeds/ildg/bare.lime' a.milc --lattice 1,1,1,2",
                           QUARKILN_SOURCE_DIR),
                  0);
}

static void refusals_touch_nothing(void **) {
    write_text("mine.ildg", "mine");
    assert_status(shell("cp in.h5 bad.h5 && printf x | dd of=bad.h5 bs=1 seek=9800 conv=notrunc"),
                  0);
    const struct {
        const char *arguments, *message;
        int status;
    } cases[] = {
        {"in.h5 mine.ildg", "already exists", 2},
        {"in.h5 in.h5", "already exists", 2},
        {"absent out.h5", "No such file", 2},
        {"bad.h5 out.nersc", "checksum", 2},
        {"in.h5 out.txt", "must end in", 2},
        {"in.h5 out.milc --precision double", "single precision only", 2},
        {"in.h5 out.h5 --precision single", "double precision only", 2},
        {"in.h5 out.ildg --precision half", "single or double", 2},
        {"in.h5 out.ildg --two-rows", "NERSC", 2},
        {"in.h5 out.ildg --trajectory -1", "whole number", 2},
        {"in.h5 out.ildg --lattice 4,4,4", "four extents", 2},
        {"in.h5 out.ildg --lattice 4x4x4x4", "1x1x1x2, but --lattice", 2},
        {"in.h5 absent/out.ildg", "cannot write absent/out.ildg", 74},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_contains(
            assert_status(quarkiln("convert %s", cases[i].arguments), cases[i].status).err,
            cases[i].message);
    assert_contains(assert_status(shell("ulimit -f 4; exec quarkiln convert in.h5 out.h5"), 74).err,
                    "File too large");
    assert_string_equal(shell("ls; cat mine.ildg").out, "bad.h5\nin.h5\nmine.ildg\nmine");
}

// Enough sites a slice for several threads; the long test also passes 4 GiB.
static void large_fields_stream_alike_on_any_number_of_threads(void **) {
    GaugeHeader header = {.format = GAUGE_ILDG,
                          .lattice = long_tests() ? (Lattice){{48, 48, 48, 70}}
                                                  : (Lattice){{16, 32, 16, 2}}};
    Error error = {};
    GaugeWriter *writer = gauge_create("a.ildg", &header, (Overwrite){}, &error);
    assert_non_null(writer);
    for (int64_t site = 0; site < lattice_volume(&header.lattice); site++) {
        double complex phase = cexp(I * (double)site);
        Matrix link = {{{0, phase, 0}, {0, 0, conj(phase)}, {1, 0, 0}}};
        assert_true(gauge_append(writer, 1, (Matrix[]){link, link, link, link}, &error));
    }
    assert_true(gauge_commit(writer, &error));
    uint64_t checksum = checksum_of("a.ildg");

    assert_status(shell("OMP_NUM_THREADS=3 quarkiln convert a.ildg b.nersc && rm a.ildg && "
                        "OMP_NUM_THREADS=2 quarkiln convert b.nersc c.h5"),
                  0);
    assert_int_equal(checksum_of("c.h5"), checksum);
}

#define convert_test(test) cmocka_unit_test_setup_teardown(test, enter, scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        convert_test(a_round_trip_keeps_every_bit),
        convert_test(options_shape_the_output),
        convert_test(refusals_touch_nothing),
        convert_test(large_fields_stream_alike_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
