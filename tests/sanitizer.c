// Linked into every program of a sanitized build, so that leak reports are of our code alone.
#include "app/ranks/world.h"

#include <dlfcn.h>

// What an unloaded Vulkan driver keeps in its globals would look lost.
int dlclose(void *) {
    return 0;
}

// HDF5 1.10 loses memory when it refuses a damaged file, lavapipe when it compiles a kernel, and
// Open MPI when it starts.
// Handles that we fail to close are found otherwise: the storage tests count HDF5's, and the
// validation layer reports Vulkan's.
// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libhdf5\nleak:libvulkan_lvp\nleak:libLLVM\n"
           "leak:libmpi\nleak:libopen-pal\nleak:libopen-rte\nleak:libpmix\nleak:libevent\n"
           "leak:libhwloc\nleak:/mca_\n";
}

const char *__lsan_default_options(void);
const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}

// Some of what Open MPI loses comes from the C library, with no trace of who asked for it.
void __lsan_disable(void);
void __lsan_enable(void);
const World *__real_world_open(int count, Error *error);
const World *__wrap_world_open(int count, Error *error);
const World *__wrap_world_open(int count, Error *error) {
    __lsan_disable();
    const World *world = __real_world_open(count, error);
    __lsan_enable();
    return world;
}
// NOLINTEND(bugprone-reserved-identifier)
