// A quick check at start-up that a device computes what the CPU reference does, so that a faulty
// driver stops a run before it spoils an ensemble.
#pragma once

#include "physics/backend.h"
#include "physics/theory.h"

// Small, with unequal extents.
extern const Lattice SELF_TEST_LATTICE;

// Runs each kernel of that theory's Markov step once on a rough field. `device` is a back end of
// its own on SELF_TEST_LATTICE, whose links are overwritten. A disagreement is STATUS_FAULT, and
// the message names the operation.
bool self_test(Backend *device, const Theory *theory, Error *error);
