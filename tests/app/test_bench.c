// `bench` and `devices`, as users call them.
#include "tests/support/backends.h"
#include "tests/support/program.h"

static void bench_times_each_part_and_checks_its_solves(void **) {
    write_text("run.yaml",
               "lattice: [4, 4, 4, 4]\ngauge: {action: wilson, beta: 5.6}\n"
               "quarks: {action: staggered, flavours: [{name: q, count: 2, mass: 0.5}]}\n");
    json_t *report = parse_output(assert_status(
        quarkiln("bench run.yaml --device cpu --json --only solve,fermion,smear,gauge_force"), 0));
    assert_string_equal(json_string_value(json_object_get(report, "device")), "CPU reference");
    const char *names[] = {"solve_force_1", "solve_force_4", "solve_exact_2",
                           "fermion_force", "smear",         "gauge_force"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_true(
            json_number_value(json_object_get(json_object_get(report, "seconds"), names[i])) > 0);
    assert_null(json_object_get(json_object_get(report, "seconds"), "drift"));
    assert_near(json_number_value(json_object_get(report, "true_residual")), 0.55e-10, 0.45e-10);
    json_decref(report);
}

static void a_lone_rank_solves_through_its_own_halos(void **) {
    skip_without_gpu();
    write_text("run.yaml",
               "lattice: [4, 4, 4, 4]\ngauge: {action: wilson, beta: 5.6}\n"
               "quarks: {action: staggered, flavours: [{name: q, count: 2, mass: 0.5}]}\n");
    json_t *report = parse_output(assert_status(
        quarkiln("bench run.yaml --device gpu --json --only solve_exact --halos 2"), 0));
    double residual = 1, bytes = 0, exchanges = 0;
    assert_int_equal(json_unpack(report, "{sF s{s{sF sF}}}", "true_residual", &residual, "halos",
                                 "solve_exact_2", "bytes", &bytes, "exchanges", &exchanges),
                     0);
    assert_true(residual < 1e-10);
    // Four faces of 32 sites of one parity, for each of two sources.
    assert_near(bytes / exchanges, 4 * 32 * 2 * 48, 0.05 * 4 * 32 * 2 * 48);
    json_decref(report);
    assert_contains(assert_status(quarkiln("bench --device gpu --halos 5"), 2).err, "--halos");
}

static void bench_names_an_unknown_benchmark(void **) {
    assert_contains(assert_status(quarkiln("bench --device cpu --only nothing"), 2).err, "nothing");
}

static void devices_lists_the_reference_even_without_a_driver(void **) {
    Finished listed = assert_status(shell("VK_ICD_FILENAMES=none.json quarkiln devices"), 0);
    assert_contains(listed.out, "No Vulkan device");
    assert_contains(listed.out, "cpu: the fp64 reference  [--device auto]");
    json_t *devices = parse_output(assert_status(quarkiln("devices --json"), 0));
    assert_true(json_is_array(devices));
    json_decref(devices);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(bench_times_each_part_and_checks_its_solves),
        scratch_test(a_lone_rank_solves_through_its_own_halos),
        scratch_test(bench_names_an_unknown_benchmark),
        scratch_test(devices_lists_the_reference_even_without_a_driver)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
