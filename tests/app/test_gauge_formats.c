// Headers as other programs write them, and broken ones: edited copies of the fuzz seeds, which all
// hold one field of two sites.
#include "app/storage/gauge_format.h"
#include "tests/support/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEEDS QUARKILN_SOURCE_DIR "/tests/fuzz/seeds/"

static const Lattice TWO_SITES = {{1, 1, 1, 2}};

typedef struct {
    const char *seed, *old, *new;
    const char *message; // a part of it; nullptr if the file is good
} Edit;

static void write_edited(Edit edit) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, SEEDS "%s", edit.seed);
    size_t size;
    char *bytes = read_text(path, &size), *at = memmem(bytes, size, edit.old, strlen(edit.old));
    assert_non_null(at);
    char *rest = at + strlen(edit.old);
    FILE *file = fopen("field", "wb");
    assert_non_null(file);
    fwrite(bytes, 1, at - bytes, file);
    fputs(edit.new, file);
    fwrite(rest, 1, bytes + size - rest, file);
    assert_int_equal(fclose(file), 0);
    free(bytes);
}

static bool keep_links(void *kept, int64_t first, int64_t count, const Matrix *links, Error *) {
    memcpy((Matrix *)kept + DIMENSIONS * first, links, count * DIMENSIONS * sizeof *links);
    return true;
}

static Error read_links(const char *path, const Lattice *fallback, Matrix links[8]) {
    Error error = {};
    GaugeReader *reader = gauge_open(path, fallback, &error);
    if (reader)
        gauge_read(reader, keep_links, links, nullptr, &error);
    gauge_close(reader);
    return error;
}

// Checks the file "field".
static void assert_outcome(const Lattice *fallback, const char *message) {
    Matrix expected[8] = {}, links[8] = {};
    assert_int_equal(read_links(SEEDS "hdf5/gauge_v1.h5", nullptr, expected).status, STATUS_OK);
    Error error = read_links("field", fallback, links);
    if (message) {
        assert_contains(error.message, message);
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        return;
    }
    assert_string_equal(error.message, "");
    for (int i = 0; i < 8 * 9; i++)
        assert_near(cabs(links[i / 9].e[i / 3 % 3][i % 3] - expected[i / 9].e[i / 3 % 3][i % 3]), 0,
                    2e-7);
}

static void check_edits(const Edit *edits, int count) {
    for (int i = 0; i < count; i++) {
        write_edited(edits[i]);
        assert_outcome(nullptr, edits[i].message);
    }
}

static void nersc_headers(void **) {
    const char *seed = "nersc/double.nersc";
    const Edit edits[] = {
        {"nersc/sparse.nersc", "", "", nullptr},
        {seed, "IEEE64BIG", "IEEE64", nullptr},
        {seed, "BIG\nEND_HEADER\n", "BIG \r\n\r\nEND_HEADER\r\n", nullptr},
        {seed, "DIMENSION_4 = 2", "\tDIMENSION_4=2\nDIMENSION_4 = 6\nnote", nullptr},
        {seed, "CHECKSUM = ", "CHECKSUM = 0x", nullptr},
        {seed, "CHECKSUM = ", "CHECKSUM =\nOLD = ", nullptr},
        {seed, "CHECKSUM = ", "CHECKSUM = 1\nOLD = ", "its checksum is 00000001"},
        {seed, "CHECKSUM = ", "CHECKSUM = z", "not a hexadecimal checksum"},
        {seed, "PLAQUETTE = ", "PLAQUETTE = 0.5\nOLD = ", "a plaquette of 0.5,"},
        {seed, "PLAQUETTE = ", "PLAQUETTE = nan\nOLD = ", "not a number"},
        {seed, "LINK_TRACE = ", "LINK_TRACE = 0.5\nOLD = ", "a link trace of 0.5,"},
        {seed, "IEEE64BIG", "IEEE64LITTLE", "checksum"},
        {seed, "IEEE64BIG", "IEEE32BIG", "too long"},
        {seed, "IEEE64BIG", "VAX\x1b", "FLOATING_POINT = VAX?,"},
        {seed, "4D_SU3_GAUGE_3x3", "4D_SU2_GAUGE", "DATATYPE = 4D_SU2_GAUGE"},
        {seed, "DIMENSION_2 = 1\n", "", "no DIMENSION_2"},
        {seed, "DIMENSION_4 = 2", "DIMENSION_4 = 30000", "truncated"},
        {seed, "DIMENSION_4 = 2", "DIMENSION_4 = -2", "impossible"},
        {seed, "DIMENSION_4 = 2", "DIMENSION_4 = 4294967298", "impossible"},
        {seed, "END_HEADER", "END", "no END_HEADER"},
        {seed, "BEGIN_HEADER", "lattice: [4, 4, 4, 4]", "format is unknown"},
    };
    check_edits(edits, COUNT_OF(edits));
}

// Each edit keeps its record's length.
static void lime_records(void **) {
    const char *seed = "ildg/double.ildg", *scidac = "ildg/scidac.lime", *grid = "ildg/grid.lime";
    const Edit edits[] = {
        {scidac, "", "", nullptr},
        {seed, "scidac-checksum", "unknown-record!", nullptr},
        {seed, "ildg-format", "ildg-other!", nullptr},
        {seed, "<version>1.0</version><field>su3gauge<", "                  <field>\n su3gauge \n<",
         nullptr},
        {seed, "<usqcdInfo>", "not XML &  ", nullptr},
        {seed, "su3gauge", "su2gauge", "su3gauge as the field"},
        {seed, "<precision>64", "<precision>16", "single or double precision"},
        {seed, "<version>1.0</version><field>su3gauge</field><precision>64",
         "               <field>su3gauge</field><precision>IEEE64BIG", nullptr},
        {seed, "<lt>2", "<lt>4", "wrong size"},
        {seed, "<lt>2", "<lt>x", "the lattice size"},
        {seed, "<suma>", "<sumc>", "two hexadecimal checksums"},
        {seed, "ildg-binary-data", "some-binary-data", "no ildg-binary-data"},
        {scidac, "<volfmt>0", "<volfmt>2", "several files"},
        {scidac, "1 1 1 2 <", "1 1 2   <", "four dimensions"},
        {scidac, "<precision>F", "<precision>D", "wrong size"},
        {grid, "", "", nullptr},
        {grid, "<elem>2", "<elem>4", "wrong size"},
        {grid, "<elem>2</elem>", "              ", "four dimensions"},
        {grid, "<dimension>\n    <elem>1</elem>\n    <elem>1</elem>\n    ",
         "<dimension><elem>1</elem><elem>1</elem><elem>1</elem> ", "four dimensions"},
        {"ildg/bare.lime", "", "", "does not state its lattice size"},
    };
    check_edits(edits, COUNT_OF(edits));
    assert_outcome(&TWO_SITES, nullptr);
    assert_outcome(&(Lattice){{1, 1, 1, 3}}, "neither single nor double");
    assert_outcome(&(Lattice){{1, 1, 1, 1}}, "not unitary");

    assert_status(shell("cat '%s%s' '%s%s' > field", SEEDS, seed, SEEDS, seed), 0);
    assert_outcome(nullptr, "more than one field");
    assert_status(shell("(cat '%s%s'; head -c 200 /dev/zero) > field", SEEDS, seed), 0);
    assert_outcome(nullptr, "no LIME record at byte");
}

// SIMULATeQCD refuses any other spelling.
static void lime_checksums_are_written_without_leading_zeros(void **) {
    Frame frame = {};
    ildg_compose(&(GaugeHeader){.format = GAUGE_ILDG, .lattice = TWO_SITES}, "field",
                 &(Totals){.checksum = {0x0abcdef0, 0x1f}}, &frame);
    const char wanted[] = "<suma>abcdef0</suma><sumb>1f</sumb>";
    assert_non_null(memmem(frame.tail.data, frame.tail.size, wanted, strlen(wanted)));
    free(frame.head.data);
    free(frame.tail.data);
}

static void milc_headers(void **) {
    const Edit edits[] = {
        {"milc/little.milc", "", "", nullptr},
        {"milc/big.milc", "", "", nullptr},
        {"milc/little.milc", "\x02", "\x04", "truncated"},
    };
    check_edits(edits, COUNT_OF(edits));
    assert_status(shell("printf '\\1' | dd of=field bs=1 seek=84 conv=notrunc"), 0);
    assert_outcome(nullptr, "natural order");
}

static void edit_with_h5py(const char *statements, const char *message) {
    assert_status(shell("cp '%shdf5/gauge_v1.h5' field && chmod u+w field && /usr/bin/python3 -c \""
                        "import h5py; f = h5py.File('field', 'r+'); u = f['links'][:]; %s\"",
                        SEEDS, statements),
                  0);
    assert_outcome(nullptr, message);
}

#define FOREIGN "f.attrs.clear(); del f['links']; "

static void hdf5_files(void **) {
    if (shell("/usr/bin/python3 -c 'import h5py'").status != 0)
        skip();
    edit_with_h5py("f.attrs['comment'] = 'mine'", nullptr);
    edit_with_h5py("f.attrs['trajectory'] = 111", "attributes do not match");
    edit_with_h5py("f.attrs['format_version'] = 2", "newer quarkiln");
    edit_with_h5py("f['links'][1] = 0 * u[1]", "checksum");
    edit_with_h5py(FOREIGN "f.create_dataset('links', data=u.astype('c8'), compression='gzip')",
                   nullptr);
    edit_with_h5py(FOREIGN "u[1, 0, 0, 0, 2] *= 1.001; f['links'] = u",
                   "the z link at site (0, 0, 0, 1) is not unitary");
    edit_with_h5py(FOREIGN "u[0, 0, 0, 0, 3] *= 1j; f['links'] = u", "misses SU(3)");
    edit_with_h5py(FOREIGN "u[0, 0, 0, 0, 0, 2, 1] = 1e999; f['links'] = u", "not finite");
    edit_with_h5py(FOREIGN "f['links'] = u.real", "not a complex array");
    edit_with_h5py(FOREIGN "f.create_dataset('links', (200,) * 4 + (4, 3, 3), 'c16')",
                   "cannot hold");
    edit_with_h5py(FOREIGN, "/links is missing");
}

static void what_is_no_gauge_file(void **) {
    assert_outcome(nullptr, "cannot read field: No such file");
    assert_status(shell("touch field"), 0);
    assert_outcome(nullptr, "empty");
    assert_status(shell("rm field && mkfifo field"), 0);
    assert_outcome(nullptr, "a pipe");
    assert_status(shell("rm field && mkdir field"), 0);
    assert_outcome(nullptr, "a folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(nersc_headers),
        scratch_test(lime_records),
        scratch_test(milc_headers),
        scratch_test(hdf5_files),
        scratch_test(what_is_no_gauge_file),
        cmocka_unit_test(lime_checksums_are_written_without_leading_zeros),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
