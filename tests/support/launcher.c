#include "tests/support/launcher.h"

#include "tests/support/backends.h"
#include "tests/support/program.h"

#include <stdlib.h>

void skip_without_ranks(void) {
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"OMPI_MCA_mpi_yield_when_idle", "1"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"}, // which containers may forbid
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_plm", "isolated"}, // needs no ssh
        {"OMP_NUM_THREADS", "1"},
    };
    if (!QUARKILN_HAS_MPI || shell("mpirun --version | grep -q 'Open MPI'").status != 0)
        skip();
    skip_without_gpu();
    for (int i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
}
