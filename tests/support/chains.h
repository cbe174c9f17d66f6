// Small theories and chains for the tests of the algorithm.
#pragma once

#include "physics/chain.h"
#include "tests/support/backends.h"

extern const Lattice SMALLEST_LATTICE;

// Wilson's gauge action with one flavour entry of one-link quarks, or with none if count is 0.
Theory simple_theory(double beta, double count, double mass);

// Uniform in [0, 1), or in the logarithm between two bounds; each call advances `stream`.
double next_uniform(Noise *stream);
double next_between(Noise *stream, double low, double high);

// These fail the test on an error.
Chain *start_chain(Backend *backend, const ChainSettings *settings, const Results *state);
StepRecord step_chain(Chain *chain, int64_t trajectory);

// A ChainSettings.note that appends each line to the Notes given as its context.
typedef struct {
    char text[8192];
} Notes;
void keep_note(void *context, const char *message);

// Whether the links are those of `copy`, from copy_of_links(), bit for bit.
bool links_equal(Backend *backend, const Matrix *copy);

bool states_equal(const Results *a, const Results *b);
