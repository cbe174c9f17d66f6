// The program under Open MPI's mpirun, on this host alone.
#pragma once

// For the shell, before the number of ranks. The time limit turns a hang into a failure.
#define MPIRUN "timeout --kill-after 10 900 mpirun -n"

// Skips the test without MPI in the build, Open MPI's launcher or a Vulkan device. Otherwise sets
// the environment for more ranks than cores, as any user.
void skip_without_ranks(void);
