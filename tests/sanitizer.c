// Linked into every program of a sanitized build, so that leak reports are of our code alone.
#include <dlfcn.h>

// What an unloaded Vulkan driver keeps in its globals would look lost.
int dlclose(void *handle) {
    (void)handle;
    return 0;
}

// HDF5 1.10 loses memory when it refuses a damaged file, and lavapipe when it compiles a kernel.
// Handles that we fail to close are found otherwise: the storage tests count HDF5's, and the
// validation layer reports Vulkan's.
// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libhdf5\nleak:libvulkan_lvp\nleak:libLLVM\n";
}

const char *__lsan_default_options(void);
const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
// NOLINTEND(bugprone-reserved-identifier)
