#include "validation/self_test.h"

#include "validation/compare.h"
#include "validation/reference.h"

#include <stdlib.h>

const Lattice SELF_TEST_LATTICE = {{4, 6, 4, 4}};

bool self_test(Backend *device, const Theory *theory, Error *error) {
    Twins twins = {.device = device, .key = 0x0123456789abcdef};
    twins.reference = reference_backend_create(&device->lattice, error);
    if (!twins.reference)
        return false;
    twins_roughen(&twins, USUAL_ROUGHNESS);
    compare_gauge_operations(&twins, theory_gauge_action(theory));
    compare_operators(&twins, theory, 0, 1, 2);
    twins_check_counters(&twins, "kernels");

    const Check *failure = twins_failure(&twins);
    bool passed =
        twins_alive(&twins, error) &&
        (!failure ||
         error_set(
             error, STATUS_FAULT,
             "%s failed its self-test: '%s' differs from the CPU reference by %.2g, where %.2g "
             "is allowed. Its driver or hardware may be faulty: `quarkiln compare` shows more",
             device->name, failure->name, failure->difference, failure->limit));
    twins.reference->destroy(twins.reference);
    free(twins.checks);
    return passed;
}
