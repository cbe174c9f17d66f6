// Faults for `faulty_quarkiln`, which is the program linked with these wrappers.
//
// FAULT=KIND:N strikes at the Nth chance of that kind. With N = 0 it never does, and the program
// ends by printing "chances: TOTAL". The kinds:
//
//   kill           SIGKILL before a change to a file, or half-way through a write
//   full           that write and all later ones find the disk full
//   io             that one write, sync or rename fails
//   locks          the file system has no locks
//   host_memory    that allocation fails
//   device_memory  that allocation on the device and all later ones fail
//   lost           the device is lost
//   driver         the device's gauge force is 1% off
//   astray         this rank's kinetic energies are off by a rounding, on a split lattice
//   nan            that link update of the reference and all later ones report a NaN
//   term, usr1     SIGTERM or SIGUSR1 in that link update of the reference
#include "gpu/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

// The linker prescribes these names.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static char kind[32];
static long moment;
static atomic_long chances;

[[gnu::constructor]]
static void read_fault(void) {
    const char *fault = getenv("FAULT"), *colon = fault ? strchr(fault, ':') : nullptr;
    if (!colon)
        return;
    snprintf(kind, sizeof kind, "%.*s", (int)(colon - fault), fault);
    moment = strtol(colon + 1, nullptr, 10);
}

[[gnu::destructor]]
static void print_chances(void) {
    if (!moment)
        fprintf(stderr, "chances: %ld\n", (long)chances);
}

static bool once(const char *name) {
    return strcmp(name, kind) == 0 && ++chances == moment;
}

static bool from_now_on(const char *name) {
    return strcmp(name, kind) == 0 && ++chances >= moment && moment > 0;
}

// --- Files. ---

static void maybe_die(void) {
    if (once("kill"))
        raise(SIGKILL);
}

static int failure(int number) {
    errno = number;
    return -1;
}

WRAP(ssize_t, pwrite64, int descriptor, const void *bytes, size_t size, off_t offset) {
    bool dies = once("kill"), full = from_now_on("full");
    if (!dies && !full)
        return once("io") ? failure(EIO) : __real_pwrite64(descriptor, bytes, size, offset);
    __real_pwrite64(descriptor, bytes, size / 2, offset);
    return dies ? raise(SIGKILL) : failure(ENOSPC);
}

WRAP(int, fsync, int descriptor) {
    maybe_die();
    return once("io") ? failure(EIO) : __real_fsync(descriptor);
}

WRAP(int, fdatasync, int descriptor) {
    maybe_die();
    return once("io") ? failure(EIO) : __real_fdatasync(descriptor);
}

WRAP(int, rename, const char *from, const char *to) {
    maybe_die();
    return once("io") ? failure(EIO) : __real_rename(from, to);
}

WRAP(int, link, const char *from, const char *to) {
    maybe_die();
    return __real_link(from, to);
}

WRAP(int, unlink, const char *path) {
    maybe_die();
    return __real_unlink(path);
}

WRAP(int, fcntl64, int descriptor, int command, void *argument) {
    return command == F_SETLK && from_now_on("locks")
               ? failure(ENOSYS)
               : __real_fcntl64(descriptor, command, argument);
}

// --- Memory and the device. ---

WRAP(void *, calloc, size_t count, size_t size) {
    return once("host_memory") ? nullptr : __real_calloc(count, size);
}

WRAP(VkResult, vkAllocateMemory, VkDevice device, const VkMemoryAllocateInfo *info,
     const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
    return from_now_on("device_memory") ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                        : __real_vkAllocateMemory(device, info, callbacks, memory);
}

WRAP(VkResult, vkQueueSubmit, VkQueue queue, uint32_t count, const VkSubmitInfo *work,
     VkFence fence) {
    return from_now_on("lost") ? VK_ERROR_DEVICE_LOST
                               : __real_vkQueueSubmit(queue, count, work, fence);
}

// --- Operations. ---

static Backend sound; // only for its functions

static void wrong_kick(Backend *backend, Momenta *momenta, GaugeAction action, double step,
                       Precision precision) {
    sound.kick_gauge(backend, momenta, action, 1.01 * step, precision);
}

static double stray_energy(Backend *backend, const Momenta *momenta) {
    return sound.kinetic_energy(backend, momenta) * (1 + 0x1p-52);
}

WRAP(Backend *, gpu_backend_create, const Lattice *lattice, GpuOptions options, Error *error) {
    Backend *backend = __real_gpu_backend_create(lattice, options, error);
    if (backend && from_now_on("driver")) {
        sound = *backend;
        backend->kick_gauge = wrong_kick;
    }
    if (backend && options.ranks && from_now_on("astray")) {
        sound = *backend;
        backend->kinetic_energy = stray_energy;
    }
    return backend;
}

static bool nan_pending;

static void troubled_drift(Backend *backend, const Momenta *momenta, double step) {
    if (once("term"))
        raise(SIGTERM);
    if (once("usr1"))
        raise(SIGUSR1);
    nan_pending |= from_now_on("nan");
    sound.drift(backend, momenta, step);
}

static Counters troubled_counters(Backend *backend) {
    Counters counters = sound.take_counters(backend);
    counters.invalid_values += nan_pending;
    nan_pending = false;
    return counters;
}

WRAP(Backend *, reference_backend_create, const Lattice *lattice, Error *error) {
    Backend *backend = __real_reference_backend_create(lattice, error);
    if (backend && strcmp(kind, "driver") != 0) {
        sound = *backend;
        backend->drift = troubled_drift;
        backend->take_counters = troubled_counters;
    }
    return backend;
}
// NOLINTEND(bugprone-reserved-identifier)
