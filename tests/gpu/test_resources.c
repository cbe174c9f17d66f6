// How a device is used changes no bit of a trajectory, and the memory foretold is enough.
#include "physics/chain.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

// Large enough that its fields, and not the least size of an allocation, decide the memory.
static const Lattice LATTICE = {{8, 10, 10, 10}};

static Theory two_plus_one(SmearingKind smearing) {
    return (Theory){
        .gauge = GAUGE_WILSON,
        .beta = 5.6,
        .smearing = {smearing, .stout_steps = smearing == SMEARING_STOUT ? 2 : 0,
                     .stout_rho = smearing == SMEARING_STOUT ? 0.15 : 0},
        .flavour_count = 2,
        .flavours = {{"light", .count = 2, .mass = 3}, {"strange", .count = 1, .mass = 4}}};
}

static MdSettings short_plan(const Theory *theory) {
    MdSettings settings = md_unset();
    settings.length = 0.05;
    settings.integrator = INTEGRATOR_LEAPFROG;
    settings.steps = 1;
    settings.level_count = 0;
    settings.pseudofermions_count = 2;
    settings.pseudofermions[0] = 2;
    settings.pseudofermions[1] = 3;
    return md_estimate(&settings, theory, &LATTICE);
}

typedef struct {
    Matrix *links;
    double energies[3];
    int64_t bytes_used;
} Outcome;

static Outcome trajectory(const Theory *theory, GpuOptions options) {
    Backend *backend = open_gpu(LATTICE, options);
    set_rough_links(backend, 1, 0.3);
    MdSettings plan = short_plan(theory);
    Dynamics *dynamics = dynamics_create(backend, theory, &plan, &(Error){});
    assert_non_null(dynamics);
    SavedLinks *saved = backend->save_links(backend);
    Outcome outcome = {.energies[0] = dynamics_refresh(dynamics, 7, 1)};
    dynamics_integrate(dynamics);
    outcome.energies[1] = dynamics_quark_energy(dynamics);
    outcome.energies[2] = backend->kinetic_energy(backend, dynamics_momenta(dynamics));
    outcome.links = copy_of_links(backend);
    outcome.bytes_used = gpu_bytes_used(backend);
    assert_string_equal(backend->error.message, "");
    assert_false(dynamics_log(dynamics)->unconverged);
    dynamics_free(dynamics);
    backend->free_links(backend, saved);
    return outcome;
}

static void assert_same_bits_when_confined(SmearingKind smearing, GpuOptions confined) {
    Theory theory = two_plus_one(smearing);
    MdSettings plan = short_plan(&theory);
    Workload workload = {.saved_links = 1};
    dynamics_workload(&theory, &plan, &LATTICE, &workload);
    confined.memory_limit = gpu_bytes_needed(&workload);

    Outcome free_rein = trajectory(&theory, (GpuOptions){}), tight = trajectory(&theory, confined);
    if (smearing == SMEARING_NONE) // else the smearing's own peak leaves room for a whole batch
        assert_true(tight.bytes_used < free_rein.bytes_used);
    assert_memory_equal(tight.energies, free_rein.energies, sizeof tight.energies);
    assert_memory_equal(tight.links, free_rein.links,
                        DIMENSIONS * lattice_volume(&LATTICE) * sizeof(Matrix));
    free(free_rein.links);
    free(tight.links);
}

static void least_memory_without_subgroups_and_wide_atomics(void **) {
    assert_same_bits_when_confined(
        SMEARING_NONE, (GpuOptions){.masked = {.subgroups = true, .int64_atomics = true}});
}

static void least_memory_in_small_allocations(void **) {
    assert_same_bits_when_confined(
        SMEARING_STOUT, (GpuOptions){.largest_allocation = gpu_allocation_needed(&LATTICE)});
}

static void least_memory_for_hisq(void **) {
    assert_same_bits_when_confined(SMEARING_HISQ, (GpuOptions){});
}

static void running_out_is_a_fault_that_names_memory(void **) {
    Workload workload = {.lattice = LATTICE};
    Backend *backend = open_gpu(LATTICE, (GpuOptions){.memory_limit = gpu_bytes_needed(&workload)});
    Momenta *momenta[8];
    for (int i = 0; i < COUNT_OF(momenta); i++)
        momenta[i] = backend->new_momenta(backend);
    backend->drift(backend, momenta[7], 0.1);
    backend->loops(backend, false);
    assert_int_equal(backend->error.status, STATUS_FAULT);
    assert_contains(backend->error.message, "out of memory");
    for (int i = 0; i < COUNT_OF(momenta); i++)
        backend->free_momenta(backend, momenta[i]);
    backend->error = (Error){};
}

static void production_runs_fit_a_24_gb_card(void **) {
    const int64_t limits[] = {[SMEARING_NONE] = 11800000000,
                              [SMEARING_STOUT] = 19000000000,
                              [SMEARING_HISQ] = 19000000000};
    for (int kind = 0; kind < COUNT_OF(limits); kind++) {
        ChainSettings settings = {
            .theory = two_plus_one(kind), .md = md_unset(), .tune_until = 100};
        settings.theory.flavours[0].mass = 0.00241;
        settings.theory.flavours[1].mass = 0.0652;
        Workload workload = chain_workload(&settings, nullptr, &(Lattice){{46, 46, 46, 46}});
        assert_in_range(gpu_bytes_needed(&workload), 1, limits[kind]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_gpu(least_memory_without_subgroups_and_wide_atomics),
        on_gpu(least_memory_in_small_allocations),
        on_gpu(least_memory_for_hisq),
        on_gpu(running_out_is_a_fault_that_names_memory),
        cmocka_unit_test(production_runs_fit_a_24_gb_card),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
