// A device beside the CPU reference, and the table of differences between them.
#pragma once

#include "physics/backend.h"

typedef struct {
    char name[160];
    double difference, limit;
} Check;

// A NaN never passes.
bool check_passed(const Check *check);

// Two back ends on one lattice. The rest starts zeroed.
typedef struct {
    Backend *device, *reference;
    uint64_t key;                  // of the random numbers
    void (*notify)(const Check *); // optional: hears of each check as it is made
    Check *checks;                 // for free()
    int count;
} Twins;

enum { DEVICE, REFERENCE, SIDES };

static inline Backend *twin(const Twins *twins, int side) {
    return side == DEVICE ? twins->device : twins->reference;
}

// What a difference may be, relative to the field's largest entry, after one operation in double
// precision or at PRECISION_FORCE, and after a force or a solve at that precision.
constexpr double LIMIT_ROUNDING = 1e-12;
constexpr double LIMIT_MIXED_KERNEL = 1e-5;
constexpr double LIMIT_MIXED_SOLVE = 1e-4;
// The last two with a coarse Dirac operator, whose links are rounded 100 times as much.
constexpr double LIMIT_COARSE_KERNEL = 1e-3;
constexpr double LIMIT_COARSE_SOLVE = 1e-2;
// A double-precision solve to TIGHT_TOLERANCE, which may stop an iteration apart on the two sides.
constexpr double TIGHT_TOLERANCE = 1e-11;
constexpr double LIMIT_TIGHT_SOLVE = 1e-9;

extern const char *const PRECISION_WORDS[2]; // by Precision, as in run files

// Appends a check, unless a back end has a fault, after which numbers mean nothing.
[[gnu::format(printf, 4, 5)]]
void twins_check(Twins *twins, double difference, double limit, const char *name_format, ...);

// Takes both sides' counters, and checks that they hold no invalid value.
void twins_check_counters(Twins *twins, const char *stage);

// False, with the error set, if a back end has a fault.
bool twins_alive(const Twins *twins, Error *error);

// The first check that failed, or nullptr.
const Check *twins_failure(const Twins *twins);

// Roughens the reference's links, and gives them to both sides as the device rounds them.
void twins_roughen(Twins *twins, double roughness);

// The largest difference of an entry, over the largest entry on the reference's side or `floor`,
// whichever is greater. Infinite if there is a NaN.
double array_difference(const double *device, const double *reference, int64_t count, double floor);
double links_difference(const Twins *twins);
double momenta_difference(const Twins *twins, Momenta *const p[SIDES]);
double quark_difference(const Twins *twins, const QuarkField *device, const QuarkField *reference);
