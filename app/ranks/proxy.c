// The back-end interface on rank 0. Its handles are those of rank 0's own part.
#include "app/ranks/order.h"

#include <string.h>

// An order with these members, and the two fields (or nullptr) that it concerns.
#define ORDER(backend, a, b, ...) ask(backend, a, b, (Order){.task = __VA_ARGS__}, (Arrays){})

static Answer ask(Backend *backend, const void *a, const void *b, Order order, Arrays arrays) {
    Part *part = (Part *)backend;
    order.fields[0] = handles_number(&part->fields, a);
    order.fields[1] = handles_number(&part->fields, b);
    return team_order(part, order, arrays);
}

static void destroy(Backend *backend) {
    ORDER(backend, nullptr, nullptr, DESTROY);
}

static void finish(Backend *backend) {
    ORDER(backend, nullptr, nullptr, FINISH);
}

static Counters take_counters(Backend *backend) {
    return ORDER(backend, nullptr, nullptr, TAKE_COUNTERS).counters;
}

// --- Links. ---

static void write_links(Backend *backend, int64_t first, int64_t count, const Matrix *links) {
    ask(backend, nullptr, nullptr, (Order){WRITE_LINKS, .sites = {first, count}},
        (Arrays){.in = links});
}

static void read_links(Backend *backend, int64_t first, int64_t count, Matrix *links) {
    ask(backend, nullptr, nullptr, (Order){READ_LINKS, .sites = {first, count}},
        (Arrays){.out = links});
}

static SavedLinks *save_links(Backend *backend) {
    return ORDER(backend, nullptr, nullptr, SAVE_LINKS).handle;
}

static void restore_links(Backend *backend, const SavedLinks *links) {
    ORDER(backend, links, nullptr, RESTORE_LINKS);
}

static void free_links(Backend *backend, SavedLinks *links) {
    ORDER(backend, links, nullptr, FREE_LINKS);
}

static double reunitarise(Backend *backend) {
    return ORDER(backend, nullptr, nullptr, REUNITARISE).real;
}

static Loops loops(Backend *backend, bool with_parallelogram) {
    return ORDER(backend, nullptr, nullptr, LOOPS, .integers = {with_parallelogram}).loops;
}

static Clover clover(Backend *backend) {
    return ORDER(backend, nullptr, nullptr, CLOVER).clover;
}

static void wilson_loops(Backend *backend, int max_r, int max_t, double *means) {
    ask(backend, nullptr, nullptr, (Order){WILSON_LOOPS, .integers = {max_r, max_t}},
        (Arrays){.out = means});
}

// --- Momenta. ---

static Momenta *new_momenta(Backend *backend) {
    return ORDER(backend, nullptr, nullptr, NEW_MOMENTA).handle;
}

static void free_momenta(Backend *backend, Momenta *p) {
    ORDER(backend, p, nullptr, FREE_MOMENTA);
}

static void draw_momenta(Backend *backend, Momenta *p, Noise noise) {
    ORDER(backend, p, nullptr, DRAW_MOMENTA, .noise = noise);
}

static void read_momenta(Backend *backend, const Momenta *p, int64_t first, int64_t count,
                         Algebra *values) {
    ask(backend, p, nullptr, (Order){READ_MOMENTA, .sites = {first, count}},
        (Arrays){.out = values});
}

static void combine_momenta(Backend *backend, Momenta *p, double keep, double add,
                            const Momenta *q) {
    ORDER(backend, p, q, COMBINE_MOMENTA, .reals = {keep, add});
}

static void add_laplacian(Backend *backend, Momenta *p, double add, const Momenta *q) {
    ORDER(backend, p, q, ADD_LAPLACIAN, .reals = {add});
}

static double kinetic_energy(Backend *backend, const Momenta *p) {
    return ORDER(backend, p, nullptr, KINETIC_ENERGY).real;
}

static double largest_momentum(Backend *backend, const Momenta *p) {
    return ORDER(backend, p, nullptr, LARGEST_MOMENTUM).real;
}

static void drift(Backend *backend, const Momenta *p, double step) {
    ORDER(backend, p, nullptr, DRIFT, .reals = {step});
}

static void kick_gauge(Backend *backend, Momenta *p, GaugeAction action, double step,
                       Precision precision) {
    ORDER(backend, p, nullptr, KICK_GAUGE, .reals = {step}, .precision = precision,
          .action = action);
}

static void kick_quarks(Backend *backend, Momenta *p, Solve *solves, int count,
                        Precision precision) {
    ask(backend, p, nullptr, (Order){KICK_QUARKS, .integers = {count}, .precision = precision},
        (Arrays){.out = solves});
}

// --- Quark fields. ---

static QuarkField *new_quark(Backend *backend, Parity parity) {
    return ORDER(backend, nullptr, nullptr, NEW_QUARK, .integers = {(int)parity}).handle;
}

static void free_quark(Backend *backend, QuarkField *field) {
    ORDER(backend, field, nullptr, FREE_QUARK);
}

static void fill_quark(Backend *backend, QuarkField *field, const Source *source) {
    ORDER(backend, field, nullptr, FILL_QUARK, .source = *source);
}

static void write_quark(Backend *backend, QuarkField *field, const Vector *values) {
    Range all = {0, lattice_volume(&backend->lattice)};
    ask(backend, field, nullptr, (Order){WRITE_QUARK, .sites = all}, (Arrays){.in = values});
}

static void read_quark(Backend *backend, const QuarkField *field, Vector *values) {
    Range all = {0, lattice_volume(&backend->lattice)};
    ask(backend, field, nullptr, (Order){READ_QUARK, .sites = all}, (Arrays){.out = values});
}

static void combine_quarks(Backend *backend, QuarkField *a, double keep, double add,
                           const QuarkField *b) {
    ORDER(backend, a, b, COMBINE_QUARKS, .reals = {keep, add});
}

static double complex dot(Backend *backend, const QuarkField *a, const QuarkField *b) {
    return ORDER(backend, a, b, DOT).product;
}

static void slice_norms(Backend *backend, const QuarkField *a, int axis, double *sums) {
    ask(backend, a, nullptr, (Order){SLICE_NORMS, .integers = {axis}}, (Arrays){.out = sums});
}

static void hop(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in,
                Precision precision) {
    ORDER(backend, out, in, HOP, .precision = precision, .dirac = *dirac);
}

static void hop_by_mu(Backend *backend, QuarkField *out, const Dirac *dirac, const QuarkField *in) {
    ORDER(backend, out, in, HOP_BY_MU, .dirac = *dirac);
}

static void solve(Backend *backend, Solve *solves, int count, Precision precision) {
    ask(backend, nullptr, nullptr, (Order){SOLVE, .integers = {count}, .precision = precision},
        (Arrays){.out = solves});
}

void proxy_install(Part *part) {
    // By position, so that the compiler finds an operation that is missing.
    // clang-format off
    part->proxy = (Backend){
        part->own->lattice, "", {}, destroy, finish, take_counters,
        write_links, read_links, save_links, restore_links, free_links, reunitarise,
        loops, clover, wilson_loops,
        new_momenta, free_momenta, draw_momenta, read_momenta, combine_momenta, add_laplacian,
        kinetic_energy, largest_momentum, drift, kick_gauge, kick_quarks,
        new_quark, free_quark, fill_quark, write_quark, read_quark, combine_quarks, dot,
        slice_norms, hop, hop_by_mu, solve};
    // clang-format on
    memcpy(part->proxy.name, part->own->name, sizeof part->proxy.name);
}
