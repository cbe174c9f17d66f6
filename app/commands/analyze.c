#include "app/analysis/export.h"
#include "app/analysis/summary.h"
#include "app/analysis/text_file.h"
#include "app/command.h"
#include "app/text.h"

#include <math.h>
#include <stdlib.h>

// An export replaces an earlier one, so its suffix keeps a slip from replacing a run's files.
static const struct {
    const char *option, *suffix, *other_suffix;
    void (*write)(const Analysis *analysis, gzFile out);
} exports[] = {
    {"report", ".html", ".htm", export_report},
    {"csv", ".csv", ".csv.gz", export_estimates_csv},
    {"history", ".csv", ".csv.gz", export_history_csv},
    {"pyerrors", ".json.gz", ".json", export_pyerrors},
};

static bool check_export_names(const Arguments *arguments, Error *error) {
    for (int i = 0; i < COUNT_OF(exports); i++) {
        const char *path = option_value(arguments, exports[i].option);
        if (path && !has_suffix(path, exports[i].suffix) &&
            !has_suffix(path, exports[i].other_suffix))
            return error_set(error, STATUS_BAD_INPUT,
                             "--%s needs a file name that ends in %s or %s, not '%s'",
                             exports[i].option, exports[i].suffix, exports[i].other_suffix, path);
    }
    return true;
}

static void write_exports(const Arguments *arguments, const Analysis *analysis, Error *error) {
    for (int i = 0; i < COUNT_OF(exports); i++) {
        const char *path = option_value(arguments, exports[i].option);
        TextFile text;
        if (!path || !text_file_open(&text, path, error))
            continue;
        exports[i].write(analysis, text.stream);
        if (text_file_close(&text, error))
            log_line("Wrote %s", path);
    }
}

// Leaves `value` alone if the option was not given.
static bool count_option(const Arguments *arguments, const char *name, int minimum, int *value,
                         Error *error) {
    const char *text = option_value(arguments, name);
    if (!text)
        return true;
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= minimum && number <= INT_MAX) || number != floor(number))
        return error_set(error, STATUS_BAD_INPUT, "--%s needs a whole number from %d on, not '%s'",
                         name, minimum, text);
    *value = (int)number;
    return true;
}

static void analyze(const Arguments *arguments, Error *error) {
    int cut = CUT_AS_RECORDED, fit_from = 0;
    if (arguments->overrides[0]) {
        error_set(error, STATUS_BAD_INPUT,
                  "--set does not apply to analyze; --thermalisation N moves the cut");
        return;
    }
    if (!count_option(arguments, "thermalisation", 0, &cut, error) ||
        !count_option(arguments, "fit-from", 1, &fit_from, error) ||
        !check_export_names(arguments, error))
        return;

    Ensemble ensemble;
    if (ensemble_read((const char *const *)arguments->operands, arguments->operand_count, cut,
                      &ensemble, error)) {
        if (cut == CUT_AS_RECORDED)
            ensemble_preview(&ensemble);
        if (ensemble.provisional)
            log_line("Warning: thermalisation has not ended, so these results are provisional.");
        Quantities quantities = quantities_estimate(&ensemble, fit_from);
        json_t *summary = summary_json(&ensemble, &quantities);
        if (arguments->json)
            json_print(json_incref(summary));
        else
            summary_print(summary);
        write_exports(arguments, &(Analysis){&ensemble, &quantities, summary}, error);
        json_decref(summary);
        quantities_free(&quantities);
    }
    ensemble_free(&ensemble);
}

const Command analyze_command = {
    .name = "analyze",
    .operands = "DIR...",
    .summary = "Means, errors, autocorrelation times and health checks of a run or its replicas",
    .min_operands = 1,
    .max_operands = -1,
    .options =
        {
            {"thermalisation", "N",
             "leave out the trajectories up to N, not those of the run file"},
            {"fit-from", "DISTANCE", "start the mass fits here, not where they level off"},
            {"report", "FILE.html", "write a page with plots"},
            {"csv", "FILE.csv", "write the means and errors, arrays included"},
            {"history", "FILE.csv", "write a row for each trajectory"},
            {"pyerrors", "FILE.json.gz", "write the samples for pyerrors"},
        },
    .execute = analyze,
};
