#include "validation/compare.h"

#include <math.h>

static void compare_loops(Twins *twins) {
    static const char *const NAMES[] = {"spatial plaquette", "temporal plaquette", "rectangle",
                                        "parallelogram",     "link trace",         "Polyakov loop"};
    Loops a = twins->device->loops(twins->device, true);
    Loops b = twins->reference->loops(twins->reference, true);
    const double complex differences[] = {a.plaquette_spatial - b.plaquette_spatial,
                                          a.plaquette_temporal - b.plaquette_temporal,
                                          a.rectangle - b.rectangle,
                                          a.parallelogram - b.parallelogram,
                                          a.link_trace - b.link_trace,
                                          a.polyakov - b.polyakov};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        twins_check(twins, cabs(differences[i]), LIMIT_ROUNDING, "loops: %s", NAMES[i]);
}

static void compare_momenta(Twins *twins, Momenta *const p[SIDES]) {
    double energy[SIDES], largest[SIDES];
    for (int side = 0; side < SIDES; side++) {
        Backend *backend = twin(twins, side);
        backend->draw_momenta(backend, p[side], (Noise){twins->key, 7, PURPOSE_TEST, 3});
        energy[side] = backend->kinetic_energy(backend, p[side]);
        largest[side] = backend->largest_momentum(backend, p[side]);
    }
    twins_check(twins, momenta_difference(twins, p), LIMIT_ROUNDING, "Gaussians: momenta");
    twins_check(twins, fabs(energy[DEVICE] / energy[REFERENCE] - 1), LIMIT_ROUNDING,
                "energy: kinetic");
    twins_check(twins, fabs(largest[DEVICE] / largest[REFERENCE] - 1), LIMIT_MIXED_KERNEL,
                "largest momentum");
}

static void compare_drift(Twins *twins, Momenta *const p[SIDES], double step) {
    Backend *device = twins->device, *reference = twins->reference;
    SavedLinks *start[SIDES] = {device->save_links(device), reference->save_links(reference)};
    device->drift(device, p[DEVICE], step);
    reference->drift(reference, p[REFERENCE], step);
    twins_check(twins, links_difference(twins), LIMIT_ROUNDING, "drift by %g", step);

    device->drift(device, p[DEVICE], -step);
    reference->restore_links(reference, start[REFERENCE]);
    twins_check(twins, links_difference(twins), 0, "reversal: drift by %g", step);

    double change = device->reunitarise(device);
    twins_check(twins, fmax(links_difference(twins), change), LIMIT_ROUNDING,
                "unitarity after a drift by %g", step);
    device->restore_links(device, start[DEVICE]);
    for (int side = 0; side < SIDES; side++)
        twin(twins, side)->free_links(twin(twins, side), start[side]);
}

static void compare_gauge_force(Twins *twins, Momenta *const p[SIDES], GaugeAction action) {
    Backend *device = twins->device, *reference = twins->reference;
    reference->combine_momenta(reference, p[REFERENCE], 0, 0, nullptr);
    reference->kick_gauge(reference, p[REFERENCE], action, 0.25, PRECISION_FULL);
    for (Precision precision = PRECISION_FORCE; precision <= PRECISION_FULL; precision++) {
        device->combine_momenta(device, p[DEVICE], 0, 0, nullptr);
        device->kick_gauge(device, p[DEVICE], action, 0.25, precision);
        twins_check(twins, momenta_difference(twins, p),
                    precision == PRECISION_FULL ? LIMIT_ROUNDING : LIMIT_MIXED_KERNEL,
                    "gauge force, %s", PRECISION_WORDS[precision]);
    }
}

void compare_gauge_operations(Twins *twins, GaugeAction action) {
    Momenta *p[SIDES];
    for (int side = 0; side < SIDES; side++)
        p[side] = twin(twins, side)->new_momenta(twin(twins, side));
    compare_loops(twins);
    compare_momenta(twins, p);
    compare_drift(twins, p, 0.05);
    compare_drift(twins, p, 1.5);
    compare_gauge_force(twins, p, action);
    for (int side = 0; side < SIDES; side++)
        twin(twins, side)->free_momenta(twin(twins, side), p[side]);
}
