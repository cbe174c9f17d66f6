#include "app/ranks/world.h"

#include <limits.h>
#include <unistd.h>

Error error_of_rank(const Error *error, int rank) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    Error named = {};
    error_set(&named, error->status, "rank %d on %s: %s", rank, host, error->message);
    return named;
}

#ifndef QUARKILN_MPI_LIBRARY

const World *world_open(int count, Error *error) {
    error_set(error, STATUS_BAD_INPUT,
              "started as one of %d ranks, but built without MPI; start one process, or build "
              "again with MPI installed",
              count);
    return nullptr;
}

#else

#include "physics/clock.h"

#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// --- The library. ---

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(Abort) X(Allreduce) X(Comm_free) X(Comm_rank) X(Comm_size) X(Comm_split_type) X(Finalize)    \
    X(Ibcast) X(Init_thread) X(Irecv) X(Isend) X(Recv) X(Send) X(Test) X(Waitall)
// clang-format on

static struct {
#define DECLARE(name) typeof(MPI_##name) *(name);
    FUNCTIONS(DECLARE)
    MPI_Comm world;
    MPI_Datatype byte, int64;
    MPI_Op sum, max;
    MPI_Info no_info;
} mpi;

static void *find(void *library, const char *name, Error *error) {
    void *address = dlsym(library, name);
    if (!address)
        error_set(error, STATUS_FAULT, "the MPI library lacks %s; build again with this one", name);
    return address;
}

// Open MPI's constants are addresses within the library, where other MPIs have numbers.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)find(library, #global, error))

static bool load(int count, Error *error) {
    // Global, because MPI's own plug-ins look for its symbols.
    void *library = dlopen(QUARKILN_MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        library = dlopen(basename(QUARKILN_MPI_LIBRARY), RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return error_set(error, STATUS_FAULT,
                         "started as one of %d ranks, but the MPI library of this build cannot be "
                         "loaded: %s",
                         count, dlerror());
#define FIND(name) mpi.name = __extension__(typeof(mpi.name)) find(library, "MPI_" #name, error);
    FUNCTIONS(FIND)
    mpi.world = MPI_COMM_WORLD;
    mpi.byte = MPI_BYTE;
    mpi.int64 = MPI_INT64_T;
    mpi.sum = MPI_SUM;
    mpi.max = MPI_MAX;
    mpi.no_info = MPI_INFO_NULL;
    return error->status == STATUS_OK;
}

// --- Messages. ---

// Counts are ints, so longer messages go in parts. Shift i has the tag i.
constexpr int PART_BYTES = 1 << 30;
constexpr int TRANSFER_TAG = MAX_SHIFTS;

static int next_part(int64_t size, int64_t done) {
    return size - done < PART_BYTES ? (int)(size - done) : PART_BYTES;
}

static void add(const Ranks *, int64_t *values, int count) {
    mpi.Allreduce(MPI_IN_PLACE, values, count, mpi.int64, mpi.sum, mpi.world);
}

static void raise_all(const Ranks *, int64_t *values, int count) {
    mpi.Allreduce(MPI_IN_PLACE, values, count, mpi.int64, mpi.max, mpi.world);
}

static void shift(const Ranks *, const Shift *shifts, int count) {
    MPI_Request requests[2 * MAX_SHIFTS];
    for (int64_t done = 0;; done += PART_BYTES) {
        int posted = 0;
        for (int i = 0; i < count; i++) {
            const Shift *s = &shifts[i];
            if (s->bytes <= done)
                continue;
            int size = next_part(s->bytes, done);
            mpi.Irecv((char *)s->received + done, size, mpi.byte, s->from, i, mpi.world,
                      &requests[posted++]);
            mpi.Isend((const char *)s->sent + done, size, mpi.byte, s->to, i, mpi.world,
                      &requests[posted++]);
        }
        if (!posted)
            return;
        MPI_Status statuses[COUNT_OF(requests)];
        mpi.Waitall(posted, requests, statuses);
    }
}

static void abort_all(const Ranks *ranks, const Error *error) {
    fprintf(stderr, "quarkiln: %s\n", error_of_rank(error, ranks->rank).message);
    mpi.Abort(mpi.world, (int)error->status);
    _exit((int)error->status);
}

// Naps lengthen with the wait, so that they add a few percent to it at most.
static void broadcast(void *bytes, int size, int root) {
    const double shortest_nap = 50e-6, longest_nap = 5e-3;
    MPI_Request request;
    mpi.Ibcast(bytes, size, mpi.byte, root, mpi.world, &request);
    double began = seconds_now();
    for (int done; mpi.Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
        double nap = fmin((seconds_now() - began) / 32, longest_nap);
        if (nap < shortest_nap)
            sched_yield();
        else
            usleep((useconds_t)(1e6 * nap));
    }
}

static void send_to(const void *bytes, int64_t size, int to) {
    for (int64_t done = 0; done < size; done += PART_BYTES)
        mpi.Send((const char *)bytes + done, next_part(size, done), mpi.byte, to, TRANSFER_TAG,
                 mpi.world);
}

static void receive_from(void *bytes, int64_t size, int from) {
    for (int64_t done = 0; done < size; done += PART_BYTES)
        mpi.Recv((char *)bytes + done, next_part(size, done), mpi.byte, from, TRANSFER_TAG,
                 mpi.world, MPI_STATUS_IGNORE);
}

static void finalize(void) {
    mpi.Finalize();
}

const World *world_open(int count, Error *error) {
    static World world = {
        .ranks = {.add = add, .raise = raise_all, .shift = shift, .abort = abort_all},
        .broadcast = broadcast,
        .send = send_to,
        .receive = receive_from,
        .close = finalize};
    if (!load(count, error))
        return nullptr;
    int threads;
    mpi.Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threads);
    mpi.Comm_size(mpi.world, &world.ranks.count);
    mpi.Comm_rank(mpi.world, &world.ranks.rank);
    if (world.ranks.count != count) { // each would take itself for rank 0
        error_set(error, STATUS_BAD_INPUT,
                  "the launcher announced %d ranks, but MPI finds %d; use the mpirun of the MPI "
                  "that quarkiln was built with, or srun with a matching --mpi",
                  count, world.ranks.count);
        finalize();
        return nullptr;
    }
    MPI_Comm node;
    mpi.Comm_split_type(mpi.world, MPI_COMM_TYPE_SHARED, 0, mpi.no_info, &node);
    mpi.Comm_rank(node, &world.rank_on_host);
    world.host = world.ranks.rank;
    mpi.Allreduce(MPI_IN_PLACE, &world.host, 1, mpi.int64, mpi.max, node);
    mpi.Comm_free(&node);
    return &world;
}

#endif
