// `bench` and `devices`, as users call them.
#include "tests/support/program.h"

static void bench_times_each_part_and_checks_its_solves(void **state) {
    (void)state;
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

static void bench_names_an_unknown_benchmark(void **state) {
    (void)state;
    assert_contains(assert_status(quarkiln("bench --device cpu --only nothing"), 2).err, "nothing");
}

static void devices_lists_the_reference_even_without_a_driver(void **state) {
    (void)state;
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
        scratch_test(bench_names_an_unknown_benchmark),
        scratch_test(devices_lists_the_reference_even_without_a_driver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
