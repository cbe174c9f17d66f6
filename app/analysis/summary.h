// The results of an analysis, for programs and for people.
#pragma once

#include "app/analysis/quantities.h"
#include "app/output.h"

// The document of `analyze --json`, health checks included.
json_t *summary_json(const Ensemble *ensemble, const Quantities *quantities);

// That document as tables on standard output.
void summary_print(const json_t *summary);

// "0.59368(24)": the error to two digits.
Phrase error_phrase(double mean, double error);
