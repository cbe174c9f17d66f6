// Signs that an ensemble, or its errors, should not be trusted.
#pragma once

#include "app/analysis/quantities.h"

// A list of {name, passed, message}. A check that the data do not allow is left out.
json_t *health_check(const Ensemble *ensemble, const Quantities *quantities);
