// Fills halos with the neighbouring ranks' sites, through host memory. On a whole lattice these do
// nothing. A halo is only as good as its last filling: whoever reads one asks for it first.
#pragma once

#include "gpu/engine.h"

// The room that each of the two buffers in host memory needs.
int64_t halo_bytes(const Globals *layout);

// One direction, or all four, of matrices in FORMAT_MATRIX, FORMAT_SU3 or FORMAT_GAUGE. Corners
// are filled too.
void fill_direction_halo(Gpu *gpu, Address matrices, int format, Precision precision, int depth);
void fill_field_halo(Gpu *gpu, Field field, int format, Precision precision, int depth);
void fill_momenta_halo(Gpu *gpu, Field momenta, int depth);

// Unless it is still good.
void fill_gauge_halo(Gpu *gpu, int depth);

// Up to MAX_BATCH quark fields. D needs no corners.
typedef struct {
    const Address *vectors;
    int count;
    Precision precision;
    Parity parity;
    int depth;
} QuarkHalo;

typedef struct {
    int64_t of_layer[HALO_DEPTH];
} HaloTickets;

// Kernels that are launched between these two run while the data travels. They must leave the
// halos and the surface alone, and may overlap what came before.
HaloTickets quark_halo_send(Gpu *gpu, QuarkHalo halo);
void quark_halo_receive(Gpu *gpu, QuarkHalo halo, HaloTickets tickets);
void fill_quark_halo(Gpu *gpu, QuarkHalo halo); // both at once
