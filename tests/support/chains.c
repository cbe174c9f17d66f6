#include "tests/support/chains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const Lattice SMALLEST_LATTICE = {{4, 4, 4, 4}};

Theory simple_theory(double beta, double count, double mass) {
    return (Theory){.gauge = GAUGE_WILSON,
                    .beta = beta,
                    .flavour_count = count > 0,
                    .flavours = {{.name = "quark", .count = count, .mass = mass}}};
}

double next_uniform(Noise *stream) {
    stream->trajectory++;
    return noise_uniform(*stream);
}

double next_between(Noise *stream, double low, double high) {
    return low * pow(high / low, next_uniform(stream));
}

Chain *start_chain(Backend *backend, const ChainSettings *settings, const Results *state) {
    Error error = {};
    Chain *chain = nullptr;
    if (theory_check(&settings->theory, &error) &&
        md_check(&settings->md, &settings->theory, &error))
        chain = chain_create(backend, settings, state, &error);
    if (!chain)
        fail_msg("%s", error.message);
    return chain;
}

StepRecord step_chain(Chain *chain, int64_t trajectory) {
    Error error = {};
    StepRecord record;
    if (!chain_step(chain, trajectory, &record, &error))
        fail_msg("%s", error.message);
    return record;
}

void keep_note(void *context, const char *message) {
    Notes *notes = context;
    size_t used = strlen(notes->text);
    snprintf(notes->text + used, sizeof notes->text - used, "%s\n", message);
}

bool links_equal(Backend *backend, const Matrix *copy) {
    Matrix *links = copy_of_links(backend);
    size_t bytes = DIMENSIONS * lattice_volume(&backend->lattice) * sizeof *links;
    bool equal = memcmp((const void *)links, (const void *)copy, bytes) == 0;
    free(links);
    return equal;
}

bool states_equal(const Results *a, const Results *b) {
    bool equal = a->count == b->count;
    for (int i = 0; equal && i < a->count; i++) {
        const Result *one = &a->items[i], *other = results_find(b, one->name);
        equal = other && other->size == one->size;
        for (int k = 0; equal && k < one->size; k++)
            equal = one->values[k] == other->values[k];
    }
    return equal;
}
