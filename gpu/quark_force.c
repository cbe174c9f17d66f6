// The quarks' force: every term adds its poles' outer products in fixed point as its solve
// finishes, and one chain rule takes their sum back to the gauge field.
#include "gpu/links.h"
#include "gpu/operations.h"
#include "gpu/solver.h"

#include <math.h>

typedef struct {
    int target; // OUTER_KICK, OUTER_ONE_HOP or OUTER_NAIK
    Field momenta;
    Derivatives derivatives;
    double unit; // the longest step, up to 1: neither a force nor its kick is then rounded coarsely
} Accumulation;

static void add_term(Gpu *gpu, const Hop *solver_hop, const Solutions *vectors,
                     const void *context) {
    const Accumulation *sum = context;
    const Solve *solve = vectors->solve;
    int poles = solve->function->pole_count;
    OuterArgs args = {.momenta = sum->momenta,
                      .links = gpu->links,
                      .one_hop = sum->derivatives.one_hop,
                      .three_hop = sum->derivatives.three_hop,
                      .epsilon = sum->derivatives.last_level,
                      .weights = solver_hop->args.weights,
                      .epsilon_weight = solve->dirac.naik_epsilon / 8,
                      .pole_count = poles};
    Hop hop = *solver_hop;
    hop.args.solving = hop.args.reversed = false;
    hop.args.parity = ODD;
    for (int pole = 0; pole < poles; pole++) {
        Address x = vectors->solutions[pole], hopped = vectors->spare[pole];
        double weight = solve->step / sum->unit * solve->function->poles[pole].residue;
        args.poles[pole] = (PoleVectors){.on_parity = {x, hopped}, .weight = weight};
        int place = pole % MAX_BATCH;
        hop.args.from[place] = x;
        hop.args.to[place] = hopped;
        if (place == MAX_BATCH - 1 || pole == poles - 1) {
            fill_source_halos(gpu, &hop, place + 1);
            hop_launch(gpu, &hop, place + 1, true);
        }
    }
    LAUNCH_SITES(gpu, KERNEL(outer, hop.precision, .options = {sum->target}), args);
}

static Derivatives zeroed_derivatives(Gpu *gpu, const Tape *tape, bool naik, bool epsilon) {
    int bytes = link_bytes(FORMAT_MATRIX, tape->precision);
    return (Derivatives){.one_hop = take_zeroed_field(gpu, bytes),
                         .three_hop = naik ? take_zeroed_field(gpu, bytes) : NO_FIELD,
                         .last_level = epsilon ? take_zeroed_field(gpu, bytes) : NO_FIELD};
}

static void settle(Gpu *gpu, Field derivative, Precision precision) {
    MapArgs args = {derivative, derivative};
    if (derivative.along[0])
        LAUNCH_SITES(gpu, KERNEL(settle, precision), args);
}

static void kick_smeared(Gpu *gpu, const SmearingSteps *steps, Momenta *momenta, Solve *solves,
                         int count, SolverJob job) {
    double unit = 0;
    bool epsilon = false;
    for (int i = 0; i < count; i++) {
        unit = fmax(unit, fabs(solves[i].step));
        epsilon |= steps->naik && solves[i].dirac.naik_epsilon != 0;
    }
    forget_quark_links(gpu);
    Tape tape = tape_record(gpu, &solves->dirac.smearing, job.precision, true);
    Accumulation sum = {.target = steps->naik ? OUTER_NAIK : OUTER_ONE_HOP,
                        .derivatives = zeroed_derivatives(gpu, &tape, steps->naik, epsilon),
                        .unit = unit > 0 ? fmin(unit, 1) : 1};
    job.tape = &tape;
    job.context = &sum;
    solver_run(gpu, solves, count, &job);
    forget_quark_links(gpu);

    settle(gpu, sum.derivatives.one_hop, job.precision);
    settle(gpu, sum.derivatives.three_hop, job.precision);
    settle(gpu, sum.derivatives.last_level, job.precision);
    StepArgs args = {.momenta = momenta->field,
                     .links = gpu->links,
                     .other = steps->pull_back(gpu, &tape, sum.derivatives),
                     .step = sum.unit};
    LAUNCH_SITES(gpu, KERNEL(derivative_kick, job.precision), args);
    give_back_field(gpu, &args.other);
    tape_free(gpu, &tape);
}

static void kick_quarks(Backend *backend, Momenta *momenta, Solve *solves, int count,
                        Precision precision) {
    if (count == 0)
        return;
    Accumulation direct = {.target = OUTER_KICK, .momenta = momenta->field, .unit = 1};
    SolverJob job = {
        .precision = precision, .every_solution = true, .harvest = add_term, .context = &direct};
    const SmearingSteps *steps = smearing_steps(&solves->dirac.smearing);
    if (steps)
        kick_smeared(gpu_of(backend), steps, momenta, solves, count, job);
    else
        solver_run(gpu_of(backend), solves, count, &job);
}

void gpu_install_quark_force(Backend *backend) {
    backend->kick_quarks = kick_quarks;
}
