#include "app/command.h"
#include "app/output.h"
#include "app/storage/gauge.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool format_of(const char *path, GaugeFormat *format, Error *error) {
    const char *dot = strrchr(path, '.');
    for (int i = 0; dot && i < GAUGE_FORMATS; i++)
        if (strcasecmp(dot + 1, GAUGE_EXTENSIONS[i]) == 0) {
            *format = i;
            return true;
        }
    return error_set(
        error, STATUS_BAD_INPUT,
        "%s: the name must end in .h5, .ildg, .nersc or .milc, which chooses the format", path);
}

// Digits alone, then one of `separators` or, if that is empty, the end. Moves past both.
static bool take_number(const char **text, const char *separators, int64_t limit, int64_t *value) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *value = strtoll(*text, &end, 10);
    *text = end + 1;
    return *value <= limit && (*separators ? *end && strchr(separators, *end) : !*end);
}

static bool parse_lattice(const char *text, Lattice *lattice, Error *error) {
    const char *rest = text;
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        int64_t extent;
        if (!take_number(&rest, mu < TIME ? ",x" : "", INT16_MAX, &extent) || extent < 1)
            return error_set(error, STATUS_BAD_INPUT,
                             "--lattice takes four extents, such as 32,32,32,8, and not '%s'",
                             text);
        lattice->extent[mu] = (int)extent;
    }
    return true;
}

// All of the output's header that the options decide. The trajectory is -1 if they do not.
static bool read_options(const Arguments *arguments, GaugeHeader *header, Error *error) {
    const char *precision = option_value(arguments, "precision");
    const char *trajectory = option_value(arguments, "trajectory");
    *header = (GaugeHeader){.trajectory = -1,
                            .two_rows = option_value(arguments, "two-rows"),
                            .logical_name = option_value(arguments, "lfn")};
    if (!format_of(arguments->operands[1], &header->format, error))
        return false;
    header->single = precision ? strcmp(precision, "single") == 0 : header->format == GAUGE_MILC;

    const char *problem = nullptr;
    if (precision && !header->single && strcmp(precision, "double") != 0)
        problem = "--precision is single or double";
    else if (header->format == GAUGE_MILC && !header->single)
        problem = "the MILC format has single precision only";
    else if (header->format == GAUGE_HDF5 && header->single)
        problem = "an .h5 file has double precision only";
    else if (header->two_rows && header->format != GAUGE_NERSC)
        problem = "--two-rows is for NERSC files only";
    else if (header->logical_name && (header->format != GAUGE_ILDG || !*header->logical_name))
        problem = "--lfn takes a name, and is for ILDG files only";
    else if (trajectory && !take_number(&trajectory, "", INT32_MAX, &header->trajectory))
        problem = "--trajectory takes a whole number from 0 to 2147483647";
    else if (arguments->overrides[0])
        problem = "`convert` reads no run file, so --set does not apply: see its --help";
    return !problem || error_set(error, STATUS_BAD_INPUT, "%s", problem);
}

static volatile sig_atomic_t caught_signal;

static void on_signal(int number) {
    caught_signal = number;
}

static bool pass_on(void *writer, int64_t, int64_t count, const Matrix *links, Error *error) {
    if (caught_signal)
        return error_set(error, STATUS_STOPPED, "interrupted: nothing was written");
    return gauge_append(writer, count, links, error);
}

static bool copy_links(GaugeReader *reader, const char *path, const GaugeHeader *header,
                       Error *error) {
    // Each would otherwise end the program with a large temporary file left behind.
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    GaugeWriter *writer = gauge_create(path, header, (Overwrite){}, error);
    if (!writer)
        return false;
    if (gauge_read(reader, pass_on, writer, nullptr, error))
        return gauge_commit(writer, error);
    gauge_abandon(writer);
    return false;
}

static json_t *describe(const char *path, const GaugeHeader *header) {
    return json_pack("{s:o, s:s, s:s, s:i}", "path", json_text(path), "format",
                     GAUGE_EXTENSIONS[header->format], "precision",
                     header->single ? "single" : "double", "rows", header->two_rows ? 2 : COLOURS);
}

static void report(const Arguments *arguments, const GaugeHeader *in, const GaugeHeader *out) {
    char *const *paths = arguments->operands;
    const int *n = out->lattice.extent;
    if (arguments->json)
        json_print(json_pack("{s:o, s:o, s:[iiii], s:I}", "input", describe(paths[0], in), "output",
                             describe(paths[1], out), "lattice", n[0], n[1], n[2], n[3],
                             "trajectory", (json_int_t)out->trajectory));
    else
        printf("%s (%s, %s precision) -> %s (%s precision), %s sites\n", paths[0],
               GAUGE_EXTENSIONS[in->format], in->single ? "single" : "double", paths[1],
               out->single ? "single" : "double", lattice_name(&out->lattice).text);
}

static void convert(const Arguments *arguments, Error *error) {
    const char *source = arguments->operands[0], *extents = option_value(arguments, "lattice");
    GaugeHeader out;
    Lattice lattice;
    if (!read_options(arguments, &out, error) ||
        (extents && !parse_lattice(extents, &lattice, error)))
        return;
    GaugeReader *reader = gauge_open(source, extents ? &lattice : nullptr, error);
    if (!reader)
        return;

    const GaugeHeader *in = gauge_header(reader);
    const GaugeNote origin[] = {{"program", "quarkiln " QUARKILN_VERSION},
                                {"converted_from", source}};
    out.lattice = in->lattice;
    out.trajectory = out.trajectory < 0 ? in->trajectory : out.trajectory;
    out.notes = in->note_count ? in->notes : origin;
    out.note_count = in->note_count ? in->note_count : COUNT_OF(origin);
    if (extents && memcmp(&lattice, &in->lattice, sizeof lattice) != 0)
        error_set(error, STATUS_BAD_INPUT,
                  "%s: its lattice has the size %s, but --lattice gives %s", source,
                  lattice_name(&in->lattice).text, lattice_name(&lattice).text);
    else if (copy_links(reader, arguments->operands[1], &out, error))
        report(arguments, in, &out);
    gauge_close(reader);
}

const Command convert_command = {
    .name = "convert",
    .operands = "IN OUT",
    .summary = "Convert a gauge file to .h5, .ildg, .nersc or .milc",
    .min_operands = 2,
    .max_operands = 2,
    .options = {{"precision", "single|double", "of the output; double if its format has that"},
                {"two-rows", nullptr, "NERSC: leave out the third row of each link"},
                {"lfn", "NAME", "ILDG: the logical file name"},
                {"trajectory", "N", "the number to record, in place of the input's"},
                {"lattice", "X,Y,Z,T", "the extents of an input that does not state them"}},
    .execute = convert,
};
