// Each file fills in its part of the back-end interface.
#pragma once

#include "physics/backend.h"

void gpu_install_transfers(Backend *backend);
void gpu_install_links(Backend *backend);
void gpu_install_observables(Backend *backend);
void gpu_install_momenta(Backend *backend);
void gpu_install_quarks(Backend *backend);
void gpu_install_dirac(Backend *backend);
void gpu_install_solver(Backend *backend);
void gpu_install_quark_force(Backend *backend);
