// The statistical comparison of two runs, behind `compare DIR DIR`.
#pragma once

#include "physics/error.h"

// Prints the means, errors and pulls of everything that both output folders have measured, as a
// table or as JSON. Fails with STATUS_NUMERICS if they disagree, and with STATUS_BAD_INPUT if they
// cannot be read or are too short to compare.
bool compare_runs(const char *first_folder, const char *second_folder, bool json, Error *error);
