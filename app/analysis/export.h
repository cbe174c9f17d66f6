// An analysis in formats that other programs read. Each function writes the whole document.
#pragma once

#include "app/analysis/quantities.h"

#include <zlib.h>

typedef struct {
    const Ensemble *ensemble;
    const Quantities *quantities;
    const json_t *summary;
} Analysis;

// A row for each number and for each element of an array, with its mean, error and tau_int.
void export_estimates_csv(const Analysis *analysis, gzFile out);

// A row for each trajectory, thermalisation included, with each number that was recorded.
void export_history_csv(const Analysis *analysis, gzFile out);

// The samples after the cut in pyerrors' format 1.1, as a dictionary for its load_json_dict().
void export_pyerrors(const Analysis *analysis, gzFile out);

// One HTML page with the summary and plots, which needs no other file and no network.
void export_report(const Analysis *analysis, gzFile out);
