// `quarkiln compare RUN.yaml`, and what its trajectories catch.
#include "tests/support/backends.h"
#include "tests/support/program.h"
#include "validation/compare.h"

#include <stdlib.h>
#include <string.h>

static const Lattice SMALL = {{4, 4, 4, 4}};

static void write_run_file(const char *gauge, const char *quarks) {
    write_text("run.yaml", "lattice: [4, 6, 4, 4]\ngauge: {%s}\n%s\nmd: {length: 0.2, steps: 1}\n",
               gauge, quarks);
}

static void passes_for_each_action(void **) {
    skip_without_gpu();
    static const char *const ACTIONS[][2] = {
        {"action: dbw2, beta: 0.9", ""},
        {"action: wilson, beta: 5.2",
         "quarks: {action: staggered, flavours: [{name: u, count: 4, mass: 0.1}]}"},
        {"action: symanzik, beta: 3.6, beta_convention: 6/g^2",
         "quarks: {action: stout, stout: {steps: 2, rho: 0.15},\n"
         "  flavours: [{name: u, count: 2, mass: 0.2, imaginary_mu: 0.1}]}"},
        {"action: one_loop, beta: 5.8, u0: 0.85535",
         "quarks: {action: hisq, flavours: [{name: u, count: 2, mass: 0.2},\n"
         "  {name: c, count: 1, mass: 0.8, naik_epsilon: auto}]}"}};
    for (int i = 0; i < COUNT_OF(ACTIONS); i++) {
        write_run_file(ACTIONS[i][0], ACTIONS[i][1]);
        json_t *report = parse_output(assert_status(quarkiln("compare run.yaml --json"), 0));
        assert_true(json_is_true(json_object_get(report, "passed")));
        const json_t *checks = json_object_get(report, "checks");
        assert_true(json_array_size(checks) > (i ? 70 : 30));
        for (size_t n = 0; n < json_array_size(checks); n++) {
            const char *name = nullptr;
            double difference = 1, limit = 0;
            assert_int_equal(json_unpack(json_array_get(checks, n), "{sssFsF}", "name", &name,
                                         "difference", &difference, "limit", &limit),
                             0);
            assert_true(difference <= limit);
        }
        json_decref(report);
    }
}

// With this seed and the run's own tolerance, they stop an iteration apart.
static void heat_baths_raise_no_false_alarm(void **) {
    skip_without_gpu();
    write_run_file("action: wilson, beta: 5.5",
                   "quarks: {action: staggered, flavours: [{name: light, count: 2, mass: 0.01},\n"
                   "  {name: strange, count: 1, mass: 0.05}]}");
    assert_status(quarkiln("compare run.yaml --set 'lattice=[4,4,4,6]' --set run.seed=1 "
                           "--set md.steps=4 --set md.length=0.1 --set device.mask.fp64=true"),
                  0);
}

static void passes_with_coarse_links(void **) {
    skip_without_gpu();
    write_run_file("action: wilson, beta: 5.2",
                   "quarks: {action: hisq, flavours: [{name: u, count: 2, mass: 0.3}]}");
    Finished finished =
        assert_status(quarkiln("compare run.yaml --set md.force_precision=coarse --set md.steps=2 "
                               "--set md.length=0.2"),
                      0);
    assert_contains(finished.out, "force of the poles, coarse");
}

static void a_failed_check_is_status_one(void **) {
    skip_without_gpu();
    write_run_file("action: wilson, beta: 5.2",
                   "quarks: {action: staggered, flavours: [{name: u, count: 2, mass: 0.3}]}");
    Finished finished = assert_status(quarkiln("compare run.yaml --set md.max_iterations=3"), 1);
    assert_contains(finished.out, "FAILED");
    assert_contains(finished.err, "checks failed");
}

static void bad_input_is_refused(void **) {
    write_run_file("action: wilson, beta: 5.2", "");
    assert_contains(assert_status(quarkiln("compare run.yaml --device cpu"), 2).err,
                    "--device gpu");
    assert_contains(assert_status(quarkiln("compare run.yaml --start"), 2).err, "run.start");
    assert_contains(assert_status(quarkiln("compare ."), 2).err, "two runs");
    assert_contains(assert_status(quarkiln("compare absent.yaml"), 2).err, "absent.yaml");
    skip_without_gpu();
    assert_contains(
        assert_status(quarkiln("compare run.yaml --start --set run.start=no.h5"), 2).err, "no.h5");
    assert_contains(
        assert_status(quarkiln("compare run.yaml --set 'lattice=[256,256,256,256]'"), 2).err,
        "memory");
}

static void (*sound_kick)(Backend *, Momenta *, Solve *, int, Precision);

// Like a solver that starts from its last solution: accurate, but no function of the links alone.
static void kick_with_a_memory(Backend *backend, Momenta *p, Solve *solves, int count,
                               Precision precision) {
    static int calls;
    solves->step *= 1 + 1e-12 * ++calls;
    sound_kick(backend, p, solves, count, precision);
}

static void a_force_with_a_memory_fails_only_the_reversal(void **state) {
    Twins twins = {.device = test_backend(state, SMALL),
                   .reference = open_backend(ON_REFERENCE, SMALL)};
    twins_roughen(&twins, USUAL_ROUGHNESS);
    sound_kick = twins.device->kick_quarks;
    twins.device->kick_quarks = kick_with_a_memory;
    Theory theory = one_flavour(ONE_LINK, 0.5);
    MdSettings settings = md_unset(), plan = md_estimate(&settings, &theory, &SMALL);
    plan.force_precision = FORCE_FULL;
    assert_true(compare_dynamics(&twins, &theory, &plan, 1, &(Error){}));
    assert_non_null(twins_failure(&twins));
    for (int i = 0; i < twins.count; i++)
        assert_int_equal(check_passed(&twins.checks[i]), !strstr(twins.checks[i].name, "reversal"));
    free(twins.checks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(passes_for_each_action),
        scratch_test(heat_baths_raise_no_false_alarm),
        scratch_test(passes_with_coarse_links),
        scratch_test(a_failed_check_is_status_one),
        scratch_test(bad_input_is_refused),
        on_gpu(a_force_with_a_memory_fails_only_the_reversal),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
