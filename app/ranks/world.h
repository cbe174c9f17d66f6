// Messages between the processes that a launcher started together. Only the main thread may send
// them, and a failure to do so ends all ranks.
#pragma once

#include "physics/ranks.h"

typedef struct {
    Ranks ranks;  // without a grid
    int64_t host; // the highest rank on it
    int rank_on_host;

    // For short messages. It sleeps through a long wait, where the others spin.
    void (*broadcast)(void *bytes, int size, int root);
    void (*send)(const void *bytes, int64_t size, int to);
    void (*receive)(void *bytes, int64_t size, int from);
    void (*close)(void); // waits for all ranks
} World;

// Joins the `count` ranks that the launcher has announced. The MPI library is loaded only now, so
// that the program starts where there is none. nullptr on failure, as always in a build without
// MPI.
const World *world_open(int count, Error *error);

// "rank 3 on HOST: MESSAGE", with the same status.
Error error_of_rank(const Error *error, int rank);
