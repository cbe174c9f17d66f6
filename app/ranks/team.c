#include "app/ranks/team.h"

#include "app/ranks/order.h"
#include "app/ranks/placement.h"
#include "app/run/stop.h"
#include "validation/self_test.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const World *world; // nullptr without a team
static int own_gpu;
static Handles parts;
static atomic_int caught; // a signal that rank 0 has yet to hear of

int team_size(void) {
    return world ? world->ranks.count : 1;
}

// --- What every rank does on an order to the team. ---

// Gives all ranks the failure of the first that has one.
static void share_failure(Error *error) {
    const Ranks *ranks = &world->ranks;
    int64_t from_last = error->status ? ranks->count - ranks->rank : 0;
    ranks->raise(ranks, &from_last, 1);
    if (!from_last)
        return;
    if (error->status)
        *error = error_of_rank(error, ranks->rank);
    world->broadcast(error, sizeof *error, ranks->count - (int)from_last);
}

// Rank 0's options decide the arithmetic and the batching, which must be the same everywhere.
static GpuOptions own_options(GpuOptions options) {
    options.device = own_gpu;
    options.profile &= world->ranks.rank == 0;
    return options;
}

typedef struct {
    Error error;
    int64_t memory_bytes;
} Outcome;

static int64_t least_share_of_memory(const GpuInfo *own) {
    const Ranks *ranks = &world->ranks;
    Seat *seats = allocate(ranks->count, sizeof *seats);
    seats[ranks->rank].host = world->host;
    memcpy(seats[ranks->rank].uuid, own->uuid, sizeof own->uuid);
    ranks->add(ranks, (int64_t *)seats, ranks->count * (int)(sizeof *seats / sizeof(int64_t)));
    int64_t negative = -own->memory_bytes / count_sharers(seats, ranks->count, ranks->rank);
    free(seats);
    ranks->raise(ranks, &negative, 1);
    return -negative;
}

static void take_gpu(int number, const GpuInfo *callers, Outcome *outcome) {
    GpuInfo gpus[MAX_GPUS], model = callers ? *callers : (GpuInfo){};
    world->broadcast(&model, sizeof model, 0);
    own_gpu = place_rank(gpus, gpu_list(gpus), &model, number, world->rank_on_host);
    if (own_gpu < 0)
        error_set(&outcome->error, STATUS_FAULT,
                  "found no %s with the driver %s, which rank 0 uses; all ranks need the same "
                  "kind. See `quarkiln devices` on that host",
                  model.name, model.driver);
    share_failure(&outcome->error);
    if (outcome->error.status == STATUS_OK)
        outcome->memory_bytes = least_share_of_memory(&gpus[own_gpu]);
}

static bool test_gpu(GpuOptions options, const Theory *theory, Error *error) {
    Backend *backend = gpu_backend_create(&SELF_TEST_LATTICE, options, error);
    if (!backend)
        return false;
    bool passed = self_test(backend, theory, error);
    backend->destroy(backend);
    return passed;
}

static void test_own_gpu(GpuOptions options, const Theory *callers, Error *error) {
    Theory theory = callers ? *callers : (Theory){};
    world->broadcast(&theory, sizeof theory, 0);
    test_gpu(own_options(options), &theory, error);
    share_failure(error);
}

static Part *create_part(const Order *order) {
    Part *part = allocate(1, sizeof *part);
    part->world = world;
    part->ranks = world->ranks;
    part->ranks.grid = order->setup.grid;
    GpuOptions options = own_options(order->setup.options);
    options.ranks = &part->ranks;
    Error error = {};
    part->own = gpu_backend_create(&order->setup.lattice, options, &error);
    if (!part->own)
        world->ranks.abort(&world->ranks, &error);
    proxy_install(part);
    return part;
}

static void destroy_part(Part *part) {
    part->own->destroy(part->own);
    free(part->fields.items);
    free(part);
}

// --- Orders. ---

static void catch_signal(int number) {
    // The signals that interrupt a trajectory outweigh those that wait for its end.
    if (!caught || stop_interrupts(number))
        caught = number;
}

// After each operation, the ranks make sure of each other's results and hand their signals to
// rank 0. Of several signals one goes now, and the others wait for the next operation.
static void confer(const Part *part, uint64_t digest) {
    const Ranks *ranks = &world->ranks;
    if (part->own->error.status)
        ranks->abort(ranks, &part->own->error);
    int64_t own = (int64_t)(digest >> 1), largest[] = {own, -own, caught};
    ranks->raise(ranks, largest, COUNT_OF(largest));
    int number = (int)largest[2];
    if (ranks->rank > 0) {
        atomic_compare_exchange_strong(&caught, &number, 0);
        return;
    }
    if (largest[0] != -largest[1])
        ranks->abort(ranks, &(Error){STATUS_FAULT, "the ranks disagree on a result that they "
                                                   "share; a device or the network may be faulty"});
    if (number)
        raise(number);
}

static Answer obey(const Order *order, Arrays arrays) {
    Outcome unused = {}, *outcome = arrays.out ? arrays.out : &unused;
    switch (order->task) {
    case DISMISS:
        world->close();
        free(parts.items);
        break;
    case TAKE_GPUS:
        take_gpu(order->integers[0], arrays.in, outcome);
        break;
    case SELF_TEST:
        test_own_gpu(order->setup.options, arrays.in, &outcome->error);
        break;
    case CREATE:
        return (Answer){.handle = handles_add(&parts, create_part(order))};
    case DESTROY:
        destroy_part(handles_remove(&parts, order->part));
        break;
    default: {
        Part *part = handles_at(&parts, order->part);
        uint64_t digest = 0;
        Answer answer = part_operate(part, order, arrays, &digest);
        confer(part, digest);
        return answer;
    }
    }
    return (Answer){};
}

Answer team_order(Part *part, Order order, Arrays arrays) {
    order.part = handles_number(&parts, part);
    world->broadcast(&order, sizeof order, 0);
    return obey(&order, arrays);
}

[[noreturn]] static void serve(void) {
    stop_catch_signals(catch_signal);
    Order order;
    do {
        world->broadcast(&order, sizeof order, 0);
        obey(&order, (Arrays){});
    } while (order.task != DISMISS);
    exit(order.integers[0]);
}

// --- Rank 0's side. ---

// The nearest launcher counts: an mpirun inside a Slurm job has srun's variables too. SLURM_NTASKS
// would not do, since the batch script itself has it.
static int ranks_launched(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return (int)strtol(value, nullptr, 10);
    }
    return 1;
}

bool team_gather(Error *error) {
    int count = ranks_launched();
    if (count <= 1)
        return true;
    world = world_open(count, error);
    if (world && world->ranks.rank > 0)
        serve();
    return world;
}

void team_dismiss(Status status) {
    if (world)
        team_order(nullptr, (Order){DISMISS, .integers = {(int)status}}, (Arrays){});
    world = nullptr;
}

bool team_take_gpus(const GpuInfo *model, int number, int64_t *memory_bytes, Error *error) {
    Outcome outcome = {};
    team_order(nullptr, (Order){TAKE_GPUS, .integers = {number}}, (Arrays){model, &outcome});
    *memory_bytes = outcome.memory_bytes;
    return error_forward(error, &outcome.error);
}

bool team_self_test(GpuOptions options, const Theory *theory, Error *error) {
    if (!world)
        return test_gpu(options, theory, error);
    Outcome outcome = {};
    team_order(nullptr, (Order){SELF_TEST, .setup.options = options}, (Arrays){theory, &outcome});
    return error_forward(error, &outcome.error);
}

Backend *team_backend_create(const Lattice *lattice, Grid grid, GpuOptions options) {
    Order order = {CREATE, .setup = {*lattice, grid, options}};
    return &((Part *)team_order(nullptr, order, (Arrays){}).handle)->proxy;
}

const Backend *team_own_part(const Backend *backend) {
    for (int number = 1; number <= parts.count; number++) {
        const Part *part = handles_at(&parts, number);
        if (part && &part->proxy == backend)
            return part->own;
    }
    return backend;
}
