#include "validation/compare.h"

#include "physics/dynamics.h"
#include "physics/measure.h"

#include <math.h>
#include <string.h>

static MeasureSettings brief_measurements(const Theory *theory) {
    int quarks = theory->flavour_count > 0;
    return (MeasureSettings){
        .condensate = {.every = quarks, .vectors = 2},
        .number_density = {.every = quarks, .vectors = 1},
        .mesons = {.every = quarks, .source = {1, 2, 3, 1}, .axes = ALONG_T_AND_Z},
        .flow = {.every = 1, .action = FLOW_ZEUTHEN, .until = 0.06, .step = 0.02},
        .wilson_loops = {.every = 1, .max_r = 2, .max_t = 3}};
}

bool compare_measurements(Twins *twins, const Theory *theory, Error *error) {
    MeasureSettings settings = brief_measurements(theory);
    Results results[SIDES] = {};
    bool done = true;
    for (int side = 0; side < SIDES && done; side++)
        done = measure(twin(twins, side), theory, &settings, twins->key, 1, &results[side], error);
    for (int i = 0; i < results[REFERENCE].count && done; i++) {
        const Result *device = &results[DEVICE].items[i], *reference = &results[REFERENCE].items[i];
        if (strcmp(reference->name, "flow/t") == 0 || strcmp(reference->name, "flow/t0") == 0 ||
            strcmp(reference->name, "flow/w0") == 0)
            continue; // computed on the host
        // Noise estimates are solved to 1e-9. The charge is a sum over the lattice, not a mean.
        double limit = strchr(reference->name, '/') && strncmp(reference->name, "flow/", 5) != 0
                           ? 1e-8
                           : 1e-10;
        twins_check(twins, array_difference(device->values, reference->values, reference->size, 1),
                    limit, "observable: %s", reference->name);
    }
    for (int side = 0; side < SIDES; side++)
        results_free(&results[side]);
    return done;
}

bool compare_all(Twins *twins, const Theory *theory, const MdSettings *plan, int steps,
                 Error *error) {
    compare_gauge_operations(twins, theory_gauge_action(theory));
    compare_operators(twins, theory, plan->force_filter, 0.01, MAX_FLAVOURS);
    twins_check_counters(twins, "kernels");
    if (!compare_dynamics(twins, theory, plan, steps, error))
        return false;
    twins_check_counters(twins, "trajectories");
    return compare_measurements(twins, theory, error) && twins_alive(twins, error);
}

Workload compare_workload(const Theory *theory, const MdSettings *plan, const Lattice *lattice) {
    Workload workload = {};
    dynamics_workload(theory, plan, lattice, &workload);
    // The device holds two sets of the dynamics' fields, one with forces at full precision.
    workload.force_precision = PRECISION_FULL;
    workload.momenta = 2 * (workload.momenta + workload.force_momenta) + 1;
    workload.saved_links += 1;
    if (workload.quarks) {
        workload.quark_fields = (int)fmax(2 * workload.quark_fields, COMPARED_POLES + 3);
        workload.force_poles = (int)fmax(workload.force_poles, COMPARED_POLES);
        workload.full_poles = (int)fmax(workload.full_poles, COMPARED_POLES);
    }
    MeasureSettings settings = brief_measurements(theory);
    measure_workload(&settings, theory, &workload);
    return workload;
}
