#include "validation/checks.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *const PRECISION_WORDS[2] = {[PRECISION_FORCE] = "mixed", [PRECISION_FULL] = "full"};

bool check_passed(const Check *check) {
    return check->difference <= check->limit;
}

void twins_check(Twins *twins, double difference, double limit, const char *name_format, ...) {
    if (!twins_alive(twins, &(Error){}))
        return;
    size_t used = twins->count * sizeof(Check);
    twins->checks = enlarge(twins->checks, used, used + sizeof(Check));
    Check *check = &twins->checks[twins->count++];
    *check = (Check){.difference = difference, .limit = limit};
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(check->name, sizeof check->name, name_format, arguments);
    va_end(arguments);
    if (twins->notify)
        twins->notify(check);
}

bool twins_alive(const Twins *twins, Error *error) {
    for (int side = 0; side < SIDES; side++)
        if (!error_forward(error, &twin(twins, side)->error))
            return false;
    return true;
}

const Check *twins_failure(const Twins *twins) {
    for (int i = 0; i < twins->count; i++)
        if (!check_passed(&twins->checks[i]))
            return &twins->checks[i];
    return nullptr;
}

// Links and momenta cross to the host one time slice at a time.
static int64_t slice_sites(const Twins *twins) {
    const Lattice *lattice = &twins->device->lattice;
    return lattice_volume(lattice) / lattice->extent[TIME];
}

static void copy_links(const Twins *twins, Backend *to, Backend *from) {
    int64_t sites = slice_sites(twins);
    Matrix *links = allocate(DIMENSIONS * sites, sizeof *links);
    for (int t = 0; t < to->lattice.extent[TIME]; t++) {
        from->read_links(from, t * sites, sites, links);
        to->write_links(to, t * sites, sites, links);
    }
    free(links);
}

static void share_links(Twins *twins) {
    copy_links(twins, twins->device, twins->reference);
    twins_check(twins, links_difference(twins), LIMIT_ROUNDING, "links: transfer");
    copy_links(twins, twins->reference, twins->device);
}

void twins_roughen(Twins *twins, double roughness) {
    Backend *reference = twins->reference;
    roughen_links(reference, (Noise){.key = twins->key, .purpose = PURPOSE_HOT_START}, roughness);
    reference->reunitarise(reference);
    share_links(twins);
}

typedef struct {
    double difference, scale;
} Extremes;

static void extremes_add(Extremes *e, const double *device, const double *reference,
                         int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        double difference = fabs(device[i] - reference[i]);
        if (!(difference <= e->difference))
            e->difference = isnan(difference) ? INFINITY : difference;
        if (fabs(reference[i]) > e->scale && isfinite(reference[i]))
            e->scale = fabs(reference[i]);
    }
}

static double extremes_ratio(Extremes e) {
    return e.difference == 0 ? 0 : e.difference / e.scale;
}

double array_difference(const double *device, const double *reference, int64_t count,
                        double floor) {
    Extremes extremes = {.scale = floor};
    extremes_add(&extremes, device, reference, count);
    return extremes_ratio(extremes);
}

// Of the momenta, or of the links if there are none.
static double sliced_difference(const Twins *twins, Momenta *const *p) {
    int64_t sites = slice_sites(twins);
    int64_t reals = DIMENSIONS * sites * (p ? GENERATORS : 2 * COLOURS * COLOURS);
    double *values[SIDES] = {allocate(reals, sizeof(double)), allocate(reals, sizeof(double))};
    Extremes extremes = {};
    for (int t = 0; t < twins->device->lattice.extent[TIME]; t++) {
        for (int side = 0; side < SIDES; side++) {
            Backend *backend = twin(twins, side);
            if (p)
                backend->read_momenta(backend, p[side], t * sites, sites, (Algebra *)values[side]);
            else
                backend->read_links(backend, t * sites, sites, (Matrix *)values[side]);
        }
        extremes_add(&extremes, values[DEVICE], values[REFERENCE], reals);
    }
    free(values[DEVICE]);
    free(values[REFERENCE]);
    return extremes_ratio(extremes);
}

double links_difference(const Twins *twins) {
    return sliced_difference(twins, nullptr);
}

double momenta_difference(const Twins *twins, Momenta *const p[SIDES]) {
    return sliced_difference(twins, p);
}

double quark_difference(const Twins *twins, const QuarkField *device, const QuarkField *reference) {
    int64_t reals = COLOURS * lattice_volume(&twins->device->lattice);
    double *values = allocate(SIDES * reals, sizeof *values);
    twins->device->read_quark(twins->device, device, (Vector *)values);
    twins->reference->read_quark(twins->reference, reference, (Vector *)(values + reals));
    double difference = array_difference(values, values + reals, reals, 0);
    free(values);
    return difference;
}

void twins_check_counters(Twins *twins, const char *stage) {
    Counters device = twins->device->take_counters(twins->device);
    Counters reference = twins->reference->take_counters(twins->reference);
    twins_check(twins, (double)(device.invalid_values + reference.invalid_values), 0,
                "NaNs and overflows in the %s", stage);
}
