// An order becomes the operation again, on one rank's part of the lattice.
#include "app/ranks/order.h"

#include <stdlib.h>
#include <xxhash.h>

static void absorb(uint64_t *digest, const void *bytes, size_t size) {
    *digest = XXH3_64bits_withSeed(bytes, size, *digest);
}

// --- Solves. ---

// What a Solve points to, by value and by number.
typedef struct {
    Solve solve;
    Rational function;
    int source, result, solutions[MAX_POLES];
    QuarkField *own_solutions[MAX_POLES];
} SentSolve;

static void pack_solve(const Handles *fields, const Solve *solve, SentSolve *sent) {
    *sent = (SentSolve){.solve = *solve,
                        .function = *solve->function,
                        .source = handles_number(fields, solve->source),
                        .result = handles_number(fields, solve->result)};
    for (int i = 0; solve->solutions && i < solve->function->pole_count; i++)
        sent->solutions[i] = handles_number(fields, solve->solutions[i]);
}

static Solve unpack_solve(const Handles *fields, SentSolve *sent) {
    Solve solve = sent->solve;
    solve.function = &sent->function;
    solve.source = handles_at(fields, sent->source);
    solve.result = handles_at(fields, sent->result);
    solve.solutions = solve.solutions ? sent->own_solutions : nullptr;
    for (int i = 0; i < sent->function.pole_count; i++)
        sent->own_solutions[i] = handles_at(fields, sent->solutions[i]);
    return solve;
}

// `callers` is rank 0's array, and nullptr elsewhere.
static void run_solves(Part *part, const Order *order, Solve *callers, uint64_t *digest) {
    int count = order->integers[0];
    SentSolve *sent = allocate(count, sizeof *sent);
    for (int i = 0; callers && i < count; i++)
        pack_solve(&part->fields, &callers[i], &sent[i]);
    part->world->broadcast(sent, count * (int)sizeof *sent, 0);
    Solve *solves = callers ? callers : allocate(count, sizeof *solves);
    for (int i = 0; !callers && i < count; i++)
        solves[i] = unpack_solve(&part->fields, &sent[i]);

    Backend *own = part->own;
    if (order->task == SOLVE)
        own->solve(own, solves, count, order->precision);
    else
        own->kick_quarks(own, handles_at(&part->fields, order->fields[0]), solves, count,
                         order->precision);
    for (const Solve *s = solves; s < solves + count; s++) {
        double outcome[] = {s->form, s->iterations, s->converged, s->above_range};
        absorb(digest, outcome, sizeof outcome);
    }
    if (!callers)
        free(solves);
    free(sent);
}

// --- The others. ---

// `callers` is rank 0's array, and nullptr elsewhere.
static void fill_array(Part *part, const Order *order, double *callers, uint64_t *digest) {
    Backend *own = part->own;
    const int *n = order->integers;
    int count = order->task == WILSON_LOOPS ? n[0] * n[1] : 8 * own->lattice.extent[n[0]];
    double *values = callers ? callers : allocate(count, sizeof *values);
    if (order->task == WILSON_LOOPS)
        own->wilson_loops(own, n[0], n[1], values);
    else
        own->slice_norms(own, handles_at(&part->fields, order->fields[0]), n[0], values);
    absorb(digest, values, count * sizeof *values);
    if (!callers)
        free(values);
}

// Makes an operation that returns no number. Returns the handle that it made, if any.
static void *act(Part *part, const Order *order) {
    Backend *own = part->own;
    Handles *fields = &part->fields;
    void *a = handles_at(fields, order->fields[0]), *b = handles_at(fields, order->fields[1]);
    const double *x = order->reals;
    switch (order->task) {
    case SAVE_LINKS:
        return handles_add(fields, own->save_links(own));
    case NEW_MOMENTA:
        return handles_add(fields, own->new_momenta(own));
    case NEW_QUARK:
        return handles_add(fields, own->new_quark(own, (Parity)order->integers[0]));
    case FREE_LINKS:
        own->free_links(own, handles_remove(fields, order->fields[0]));
        break;
    case FREE_MOMENTA:
        own->free_momenta(own, handles_remove(fields, order->fields[0]));
        break;
    case FREE_QUARK:
        own->free_quark(own, handles_remove(fields, order->fields[0]));
        break;
    case FINISH:
        own->finish(own);
        break;
    case RESTORE_LINKS:
        own->restore_links(own, a);
        break;
    case DRAW_MOMENTA:
        own->draw_momenta(own, a, order->noise);
        break;
    case COMBINE_MOMENTA:
        own->combine_momenta(own, a, x[0], x[1], b);
        break;
    case ADD_LAPLACIAN:
        own->add_laplacian(own, a, x[0], b);
        break;
    case DRIFT:
        own->drift(own, a, x[0]);
        break;
    case KICK_GAUGE:
        own->kick_gauge(own, a, order->action, x[0], order->precision);
        break;
    case FILL_QUARK:
        own->fill_quark(own, a, &order->source);
        break;
    case COMBINE_QUARKS:
        own->combine_quarks(own, a, x[0], x[1], b);
        break;
    case HOP:
        own->hop(own, a, &order->dirac, b, order->precision);
        break;
    case HOP_BY_MU:
        own->hop_by_mu(own, a, &order->dirac, b);
        break;
    default:
        error_set(&own->error, STATUS_FAULT, "an unknown order; do all ranks run the same build?");
    }
    return nullptr;
}

Answer part_operate(Part *part, const Order *order, Arrays arrays, uint64_t *digest) {
    Backend *own = part->own;
    const void *a = handles_at(&part->fields, order->fields[0]);
    const void *b = handles_at(&part->fields, order->fields[1]);
    Answer answer = {};
    switch (order->task) {
    case TAKE_COUNTERS:
        answer.counters = own->take_counters(own);
        break;
    case REUNITARISE:
        answer.real = own->reunitarise(own);
        break;
    case LOOPS:
        answer.loops = own->loops(own, order->integers[0]);
        break;
    case CLOVER:
        answer.clover = own->clover(own);
        break;
    case KINETIC_ENERGY:
        answer.real = own->kinetic_energy(own, a);
        break;
    case LARGEST_MOMENTUM:
        answer.real = own->largest_momentum(own, a);
        break;
    case DOT:
        answer.product = own->dot(own, a, b);
        break;
    case WILSON_LOOPS:
    case SLICE_NORMS:
        fill_array(part, order, arrays.out, digest);
        break;
    case KICK_QUARKS:
    case SOLVE:
        run_solves(part, order, arrays.out, digest);
        break;
    case WRITE_LINKS:
    case READ_LINKS:
    case READ_MOMENTA:
    case WRITE_QUARK:
    case READ_QUARK:
        part_transfer(part, order, arrays);
        break;
    default:
        return (Answer){.handle = act(part, order)};
    }
    absorb(digest, &answer, sizeof answer);
    return answer;
}
