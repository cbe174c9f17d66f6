// What rank 0 tells the other ranks. All of them, rank 0 too, then obey it by the same code.
#pragma once

#include "app/ranks/split.h"
#include "app/ranks/world.h"
#include "gpu/gpu.h"

typedef enum {
    // To the team.
    DISMISS,
    TAKE_GPUS,
    SELF_TEST,
    CREATE,
    DESTROY,
    // To one of its back ends: the operations of physics/backend.h.
    FINISH,
    TAKE_COUNTERS,
    WRITE_LINKS,
    READ_LINKS,
    SAVE_LINKS,
    RESTORE_LINKS,
    FREE_LINKS,
    REUNITARISE,
    LOOPS,
    CLOVER,
    WILSON_LOOPS,
    NEW_MOMENTA,
    FREE_MOMENTA,
    DRAW_MOMENTA,
    READ_MOMENTA,
    COMBINE_MOMENTA,
    ADD_LAPLACIAN,
    KINETIC_ENERGY,
    LARGEST_MOMENTUM,
    DRIFT,
    KICK_GAUGE,
    KICK_QUARKS,
    NEW_QUARK,
    FREE_QUARK,
    FILL_QUARK,
    WRITE_QUARK,
    READ_QUARK,
    COMBINE_QUARKS,
    DOT,
    SLICE_NORMS,
    HOP,
    HOP_BY_MU,
    SOLVE,
} Task;

// The arguments of each kind are in the order of the operation's own.
typedef struct {
    Task task;
    int part;      // which back end
    int fields[2]; // numbers of handles
    int integers[2];
    double reals[2];
    Precision precision;
    union {
        Range sites;
        Noise noise;
        Source source;
        Dirac dirac;
        GaugeAction action;
        struct {
            Lattice lattice;
            Grid grid;
            GpuOptions options;
        } setup;
    };
} Order;

// What only rank 0 has of an operation: the caller's own arrays. Zeroed on the other ranks.
typedef struct {
    const void *in;
    void *out;
} Arrays;

typedef union {
    void *handle;
    double real;
    double complex product;
    Counters counters;
    Loops loops;
    Clover clover;
} Answer;

// Pointers by small numbers, which agree between ranks that add and remove them in the same order.
// nullptr has the number 0. Starts zeroed.
typedef struct {
    void **items;
    int count;
} Handles;

void *handles_add(Handles *handles, void *item); // returns it
void *handles_remove(Handles *handles, int number);
void *handles_at(const Handles *handles, int number);
int handles_number(const Handles *handles, const void *item);

// One rank's part of a split back end.
typedef struct {
    Backend proxy; // what rank 0 hands out
    Backend *own;
    const World *world;
    Ranks ranks;
    Handles fields;
} Part;

// On rank 0: sends the order, and obeys it. `part` is nullptr for an order to the team (team.c).
Answer team_order(Part *part, Order order, Arrays arrays);

// Makes the part's proxy turn each operation into an order (proxy.c).
void proxy_install(Part *part);

// Makes an operation on this rank's part (operations.c). `digest` receives a hash of those results
// that every rank must have alike.
Answer part_operate(Part *part, const Order *order, Arrays arrays, uint64_t *digest);

// The same for those that move a field between rank 0's array and the boxes (transfers.c).
void part_transfer(Part *part, const Order *order, Arrays arrays);
