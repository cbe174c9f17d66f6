#include "gpu/solver.h"

#include "gpu/operations.h"
#include "gpu/quarks.h"
#include "gpu/sums.h"
#include "physics/interrupt.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

constexpr int MAX_VECTORS_HELD = 1 + RING + 2 * POLE_LIMIT;

// A place in the batch.
typedef struct {
    Solve *solve; // nullptr while it is free
    Address state;
    int rounds;  // launched so far
    bool summed; // one vector takes all the solutions
    Address held[MAX_VECTORS_HELD];
    int held_count;
    Address opposite, ring[RING]; // the Krylov vectors of the other parity and of the source's
    Solutions vectors;            // zeroed if the form is all that is wanted
} Place;

typedef struct {
    Gpu *gpu;
    const SolverJob *job;
    Hop hop;
    Parity parity; // of the sources
    Place places[MAX_BATCH];
    Solve **waiting;
    int waiting_count, running_count;
} Batch;

int solver_vectors(int poles, bool every_solution) {
    return 1 + RING + poles + (every_solution ? poles : 1);
}

static volatile SolveReport *report_of(const Batch *batch, const Place *place) {
    return (SolveReport *)batch->gpu->reports.mapped + (place - batch->places);
}

static Address weights_of(const Place *place) {
    return place->state + SOLVE_STATE_BYTES - (Address)2 * POLE_LIMIT * WEIGHT_ROW_BYTES;
}

static void release(Batch *batch, Place *place) {
    while (place->held_count > 0)
        give_back(batch->gpu, &place->held[--place->held_count]);
}

// Sharing the links is worth some memory, but not all that a large device has.
static bool worth_holding(const Batch *batch, int vectors) {
    const int64_t modest = (int64_t)6 << 30, per_site = 1300;
    for (int i = 0; i < MAX_BATCH; i++)
        vectors += batch->places[i].held_count;
    int64_t bytes = vectors * quark_bytes(batch->gpu, batch->job->precision);
    return bytes <= modest || bytes <= per_site * batch->gpu->stored_sites;
}

// The first solve must have its memory; others wait if there is none.
static bool hold(Batch *batch, Place *place, int count) {
    Gpu *gpu = batch->gpu;
    bool alone = batch->running_count == 0;
    if (!alone && !worth_holding(batch, count))
        return false;
    int64_t bytes = quark_bytes(gpu, batch->job->precision);
    for (; place->held_count < count; place->held_count++) {
        Address vector = (alone ? heap_take : heap_try_take)(&gpu->heap, bytes);
        if (!vector)
            break;
        place->held[place->held_count] = vector;
    }
    bool lacking = on_any_rank(gpu, place->held_count < count);
    if (lacking)
        release(batch, place);
    return !lacking;
}

static bool admit(Batch *batch, Place *place, Solve *solve) {
    Gpu *gpu = batch->gpu;
    int poles = solve->function->pole_count;
    bool every = batch->job->every_solution || solve->solutions;
    bool vectors = every || solve->result;
    *place = (Place){.state = gpu->states + (place - batch->places) * SOLVE_STATE_BYTES,
                     .summed = !every};
    if (!hold(batch, place, vectors ? solver_vectors(poles, every) : 2))
        return false;

    place->solve = solve;
    place->opposite = place->held[0];
    for (int k = 0; k < RING; k++)
        place->ring[k] = place->held[1 + (vectors ? k : 0)];
    for (int pole = 0; vectors && pole < poles; pole++) {
        place->vectors.solve = solve;
        place->vectors.spare[pole] = place->held[1 + RING + pole];
        place->vectors.solutions[pole] = place->held[1 + RING + poles + (every ? pole : 0)];
    }

    Precision precision = batch->job->precision;
    report_of(batch, place)->rounds = 0;
    copy_bytes(gpu, place->state, 0, sizeof(SolveState));
    copy_bytes(gpu, place->opposite, 0, quark_bytes(gpu, precision));
    normalise_into(gpu, (QuarkVector){place->ring[RING - 1], precision}, solve->source,
                   place->state + offsetof(SolveState, source_norm));
    return true;
}

static void admit_waiting(Batch *batch) {
    for (int i = 0; i < MAX_BATCH && batch->waiting_count > 0; i++) {
        if (batch->places[i].solve)
            continue;
        if (!admit(batch, &batch->places[i], *batch->waiting))
            return;
        batch->waiting++;
        batch->waiting_count--;
        batch->running_count++;
    }
}

// Even steps make the ring's next vector, and odd steps the one of the other parity.
static void half_step(Batch *batch, int step) {
    HopArgs *args = &batch->hop.args;
    int k = step / 2, count = 0;
    bool to_ring = step % 2 == 0;
    args->solving = true;
    args->step = step;
    args->parity = to_ring ? batch->parity : !batch->parity;
    args->reversed = to_ring; // so that it starts on the links that are still in the cache
    args->starting = 0;
    for (const Place *place = batch->places; place < batch->places + MAX_BATCH; place++) {
        if (!place->solve)
            continue;
        args->to[count] = to_ring ? place->ring[k] : place->opposite;
        args->from[count] = to_ring ? place->opposite : place->ring[k];
        args->previous[count] = to_ring ? place->ring[(k + RING - 1) % RING] : place->opposite;
        args->states[count] = place->state;
        args->starting |= (uint32_t)(step == 0 && place->rounds == 0) << count++;
    }
    hop_launch(batch->gpu, &batch->hop, count, true);
}

// Looking for convergence within a round saves a few iterations, once: that pays only for a solve
// that is short compared with the lattice's size.
static bool looks_after(const Batch *batch, const Place *place, int iterations) {
    const uint32_t sites_a_round = 1 << 15;
    return iterations == RING ||
           (iterations % 4 == 0 &&
            place->rounds < (int)(batch->gpu->globals.region.half_volume / sites_a_round));
}

static void recur(Batch *batch, int available) {
    bool overlaps = false;
    for (const Place *place = batch->places; place < batch->places + MAX_BATCH; place++) {
        if (!place->solve || !looks_after(batch, place, available))
            continue;
        const Rational *function = place->solve->function;
        RecurrenceArgs args = {.state = place->state,
                               .source_norm = place->state + offsetof(SolveState, source_norm),
                               .weights = weights_of(place),
                               .report = batch->gpu->reports.address +
                                         (place - batch->places) * sizeof(SolveReport),
                               .constant = function->constant,
                               .upper = isfinite(function->upper) ? function->upper : 0,
                               .round = place->rounds,
                               .max_iterations = place->solve->max_iterations,
                               .available = available,
                               .pole_count = function->pole_count,
                               .summed = place->summed,
                               .full = batch->job->precision == PRECISION_FULL};
        for (int i = 0; i < function->pole_count; i++) {
            const Pole *pole = &function->poles[i];
            args.poles[i] = (PoleArgs){pole->shift, pole->residue, pole->tolerance};
        }
        launch_threads(batch->gpu, KERNEL(recurrence, PRECISION_FULL, .width = POLE_LIMIT + BLOCK),
                       1, overlaps, &args,
                       offsetof(RecurrenceArgs, poles) + function->pole_count * sizeof(PoleArgs));
        overlaps = true;
    }
}

static void update(Batch *batch) {
    Precision precision = batch->job->precision;
    bool overlaps = false;
    for (const Place *place = batch->places; place < batch->places + MAX_BATCH; place++) {
        if (!place->solve || !place->vectors.solve)
            continue;
        UpdateArgs args = {.state = place->state,
                           .weights = weights_of(place),
                           .count = (uint32_t)(used_quark_bytes(batch->gpu, precision) / 16),
                           .pole_count = place->solve->function->pole_count,
                           .first_round = place->rounds == 0,
                           .summed = place->summed};
        for (int k = 0; k < RING; k++)
            args.ring[k] = place->ring[k];
        for (uint32_t pole = 0; pole < args.pole_count; pole++) {
            args.solutions[pole] = place->vectors.solutions[pole];
            args.directions[pole] = place->vectors.spare[pole];
        }
        launch_threads(batch->gpu, KERNEL(update, precision, .width = 128), args.count, overlaps,
                       &args, sizeof args);
        overlaps = true;
    }
}

static void launch_round(Batch *batch) {
    for (int iteration = 1; iteration <= RING; iteration++) {
        half_step(batch, 2 * iteration - 2);
        half_step(batch, 2 * iteration - 1);
        recur(batch, iteration);
    }
    update(batch);
    for (int i = 0; i < MAX_BATCH; i++)
        batch->places[i].rounds++;
}

// Every round but the last `in_flight` has been waited for.
static void retire_finished(Batch *batch, int in_flight) {
    for (Place *place = batch->places; place < batch->places + MAX_BATCH; place++) {
        int rounds = (int)report_of(batch, place)->rounds;
        if (!place->solve || rounds == 0 || rounds > place->rounds - in_flight)
            continue;
        SolveReport report = *report_of(batch, place);
        place->solve->form = report.form;
        place->solve->iterations = report.iterations;
        place->solve->converged = report.converged;
        place->solve->above_range = report.above_range;
        if (place->vectors.solve)
            batch->job->harvest(batch->gpu, &batch->hop, &place->vectors, batch->job->context);
        release(batch, place);
        place->solve = nullptr;
        batch->running_count--;
    }
}

static void run_batch(Batch *batch) {
    Gpu *gpu = batch->gpu;
    // A software device shares the processor with the host, so nothing is gained by running ahead.
    // On a split lattice the host takes part in every step anyway.
    int in_flight = gpu->context.info.hardware && !gpu->ranks;
    int64_t previous = 0;
    while (batch->waiting_count + batch->running_count > 0 && !gpu_failed(gpu) &&
           !on_any_rank(gpu, interrupted())) {
        admit_waiting(batch);
        if (batch->running_count == 0)
            break;
        launch_round(batch);
        int64_t ticket = stream_flush(&gpu->stream);
        stream_wait(&gpu->stream, in_flight ? previous : ticket);
        previous = ticket;
        retire_finished(batch, in_flight);
    }
    if (batch->running_count > 0) // abandoned solves must not report into later ones' places
        stream_finish(&gpu->stream);
    for (int i = 0; i < MAX_BATCH; i++)
        release(batch, &batch->places[i]);
}

static int by_smallest_shift(const void *a, const void *b) {
    double first = (*(Solve *const *)a)->function->poles[0].shift;
    double second = (*(Solve *const *)b)->function->poles[0].shift;
    return (first > second) - (first < second);
}

// Double-float has the range of a float.
static void check_range(Gpu *gpu, const Solve *solve) {
    const double smallest = 1e-36;
    for (int i = 0; i < solve->function->pole_count; i++)
        if (gpu->context.route.arithmetic == ARITHMETIC_DOUBLE_FLOAT &&
            solve->function->poles[i].tolerance < smallest)
            error_set(
                &gpu->backend.error, STATUS_BAD_INPUT,
                "a propagator of so heavy a quark over so long a distance needs a residual of "
                "%.0e, and double-float ends at %.0e: use device.arithmetic: fp64, or --device cpu",
                solve->function->poles[i].tolerance, smallest);
}

void solver_run(Gpu *gpu, Solve *solves, int count, const SolverJob *job) {
    Solve **order = allocate(count, sizeof(Solve *));
    for (int i = 0; i < count; i++) {
        order[i] = &solves[i];
        check_range(gpu, &solves[i]);
        solves[i].form = solves[i].iterations = 0;
        solves[i].converged = solves[i].above_range = false;
    }
    for (int first = 0, end; first < count; first = end) {
        const Solve *lead = order[first];
        end = first + 1;
        for (int i = end; i < count; i++) {
            Solve *solve = order[i];
            if (dirac_equal(&solve->dirac, &lead->dirac) &&
                solve->source->parity == lead->source->parity) {
                order[i] = order[end];
                order[end++] = solve;
            }
        }
        // The longest solves start first, and the others ride along.
        qsort(order + first, end - first, sizeof(Solve *), by_smallest_shift);
        Batch batch = {.gpu = gpu,
                       .job = job,
                       .hop = hop_prepare(gpu, &lead->dirac, job->precision, job->tape),
                       .parity = lead->source->parity,
                       .waiting = order + first,
                       .waiting_count = end - first};
        run_batch(&batch);
    }
    free(order);
}

static void deliver(Gpu *gpu, const Hop *hop, const Solutions *vectors, const void *) {
    const Solve *solve = vectors->solve;
    const Rational *function = solve->function;
    if (solve->result)
        combine_vectors(gpu, vector_of(solve->result), 0, function->constant,
                        vector_of(solve->source));
    for (int pole = 0; pole < (solve->solutions ? function->pole_count : 1); pole++) {
        QuarkVector x = {vectors->solutions[pole], hop->precision};
        if (solve->solutions)
            combine_vectors(gpu, vector_of(solve->solutions[pole]), 0, 1, x);
        if (solve->result)
            combine_vectors(gpu, vector_of(solve->result), 1,
                            solve->solutions ? function->poles[pole].residue : 1, x);
    }
}

static void solve(Backend *backend, Solve *solves, int count, Precision precision) {
    solver_run(gpu_of(backend), solves, count,
               &(SolverJob){.precision = precision, .harvest = deliver});
}

void gpu_install_solver(Backend *backend) {
    backend->solve = solve;
}
