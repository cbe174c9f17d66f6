// The CPU reference: the back-end interface as textbook formulas in double precision.
#pragma once

#include "physics/backend.h"

// nullptr on failure.
Backend *reference_backend_create(const Lattice *lattice, Error *error);

// The host memory in which that work runs.
int64_t reference_bytes_needed(const Workload *workload);
