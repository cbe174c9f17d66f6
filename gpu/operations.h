// Each file fills in its part of the back-end interface.
#pragma once

#include "physics/backend.h"

void install_transfers(Backend *backend);
void install_links(Backend *backend);
void install_observables(Backend *backend);
void install_momenta(Backend *backend);
void install_quarks(Backend *backend);
void install_dirac(Backend *backend);
void install_solver(Backend *backend);
void install_quark_force(Backend *backend);
