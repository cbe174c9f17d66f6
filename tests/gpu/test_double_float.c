// A device without fp64 and the other optional capabilities, and how the arithmetic is chosen.
#include "shaders.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"
#include "validation/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const GpuOptions BARE = {
    .masked = {.fp64 = true, .int64_atomics = true, .subgroups = true, .fma = true}};

static double difference_in(const Twins *twins, const char *name) {
    double largest = NAN;
    for (int i = 0; i < twins->count; i++)
        if (strcmp(twins->checks[i].name, name) == 0)
            largest = fmax(largest, twins->checks[i].difference);
    return largest;
}

// On one back end, since a software device takes long to compile these kernels.
static void every_action_agrees_with_the_reference(void **) {
    const Lattice lattice = {{4, 6, 4, 4}};
    Twins twins = {.device = open_gpu(lattice, BARE),
                   .reference = open_backend(ON_REFERENCE, lattice),
                   .key = 0x0123456789abcdef};
    twins_roughen(&twins, USUAL_ROUGHNESS);
    const Smearing smearings[] = {ONE_LINK, TWO_STOUT, HISQ};
    Theory theory;
    for (int i = 0; i < COUNT_OF(smearings); i++) {
        theory = one_flavour(smearings[i], 0.5);
        theory.flavours[0].imaginary_mu = 0.1;
        MdSettings settings = md_unset();
        settings.length = 0.2;
        settings.steps = 1;
        MdSettings plan = md_estimate(&settings, &theory, &lattice);
        compare_operators(&twins, &theory, plan.force_filter, 0.5, 1);
        assert_true(compare_dynamics(&twins, &theory, &plan, 1, &(Error){}));
    }
    compare_gauge_operations(&twins, theory_gauge_action(&theory));
    assert_true(compare_measurements(&twins, &theory, &(Error){}));
    assert_true(difference_in(&twins, "trajectory: dH, tight") <
                1e-11 * (double)lattice_volume(&lattice));
    assert_all_passed(&twins);
}

// A compiler may simplify any operation that is not precise together with its neighbours, and so
// lose a low word. A software device does not, so the code itself is inspected.
static void no_sum_or_negation_is_left_to_the_compiler(void **) {
    // From the SPIR-V specification.
    constexpr int BOUND = 3;
    constexpr int HEADER_WORDS = 5;
    constexpr int OP_DECORATE = 71;
    constexpr int NO_CONTRACTION = 42;
    constexpr int OP_F_NEGATE = 127;
    constexpr int OP_F_ADD = 129;
    constexpr int OP_F_SUB = 131;
    const Shader *shaders[] = {&shader_hop,   &shader_drift,   &shader_gauge_kick, &shader_loops,
                               &shader_stout, &shader_project, &shader_recurrence};
    for (int i = 0; i < COUNT_OF(shaders); i++) {
        Spirv code = shaders[i]->variants[ARITHMETIC_DOUBLE_FLOAT][0][0];
        const uint32_t *words = code.words;
        bool *precise = allocate(words[BOUND], sizeof *precise);
        int seen = 0;
        for (size_t at = HEADER_WORDS; at < code.bytes / 4; at += words[at] >> 16) {
            uint32_t op = words[at] & 0xffff;
            if (op == OP_DECORATE && words[at + 2] == NO_CONTRACTION)
                precise[words[at + 1]] = true;
            if (op == OP_F_NEGATE || op == OP_F_ADD || op == OP_F_SUB) {
                assert_true(precise[words[at + 2]]);
                seen++;
            }
        }
        assert_true(seen > 10);
        free(precise);
    }
}

static void doubles_cross_with_48_bits_at_any_size(void **) {
    constexpr int SITES = 128;
    constexpr int REALS = 2 * COLOURS * SITES;
    Backend *backend = open_gpu((Lattice){{4, 4, 4, 4}}, BARE);
    double sent[REALS], received[REALS];
    for (int i = 0; i < REALS; i++) // the second kind lies just below a power of two
        sent[i] = ldexp(i % 3 ? sin(i) : (i % 2 ? 1 : -1) * (1 - 0x1p-40), i % 120 - 60);
    sent[7] = 0;
    QuarkField *quark = backend->new_quark(backend, EVEN);
    backend->write_quark(backend, quark, (const Vector *)sent);
    backend->read_quark(backend, quark, (Vector *)received);
    for (int i = 0; i < REALS; i++)
        assert_near(received[i], sent[i], 0x1p-47 * fabs(sent[i]));

    const double factors[] = {1e25, 1e50, INFINITY, NAN};
    for (int i = 0; i < COUNT_OF(factors); i++) {
        backend->write_quark(backend, quark, (const Vector *)sent);
        backend->combine_quarks(backend, quark, 0, factors[i], quark);
        backend->dot(backend, quark, quark);
        assert_true(backend->take_counters(backend).invalid_values > 0);
    }
    backend->free_quark(backend, quark);
}

static void heavy_mesons_are_right_or_refused(void **) {
    constexpr int NT = 64;
    const Lattice lattice = {{4, 4, 4, NT}};
    Backend *device = open_gpu(lattice, BARE), *reference = open_backend(ON_REFERENCE, lattice);
    set_rough_links(device, 1, USUAL_ROUGHNESS);
    set_rough_links(reference, 1, USUAL_ROUGHNESS);
    const MeasureSettings settings = {.mesons.every = 1};
    Theory theory = one_flavour(ONE_LINK, 1.8);
    Results found = measured(device, &theory, settings);
    Results known = measured(reference, &theory, settings);
    const double *pion = values_of(&known, "pion/q");
    assert_true(pion[NT / 2] < 1e-39); // below the range of a float
    for (int t = 0; t < NT; t++)
        assert_near(values_of(&found, "pion/q")[t] / pion[t], 1, 1e-9);
    results_free(&found);
    results_free(&known);

    Rational function = {.upper = INFINITY, .pole_count = 1, .poles = {{25, 1, 1e-50}}};
    QuarkField *source = random_quark(device, EVEN, 2);
    device->solve(device, &(Solve){.function = &function, .source = source, .max_iterations = 99},
                  1, PRECISION_FULL);
    assert_contains(device->error.message, "device.arithmetic: fp64");
    device->free_quark(device, source);
    device->error = (Error){};
}

static Arithmetic routed(const char *name, bool fp64, GpuOptions options) {
    GpuInfo info = {.hardware = true, .has.fp64 = fp64};
    snprintf(info.name, sizeof info.name, "%s", name);
    GpuRoute route;
    return gpu_route(&info, options, &route, &(Error){}) ? route.arithmetic : ARITHMETIC_AUTO;
}

static void the_route_follows_the_kind_of_device(void **) {
    const GpuOptions plain = {}, fp64 = {.arithmetic = ARITHMETIC_FP64};
    const char *const fast[] = {"NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-40GB",
                                "Tesla V100-PCIE-16GB", "AMD Radeon VII (RADV VEGA20)"};
    const char *const slow[] = {"NVIDIA GeForce RTX 4090", "NVIDIA RTX A1000",
                                "NVIDIA RTX A3000 Laptop GPU", "NVIDIA H20",
                                "AMD Radeon RX 7900 XTX"};
    for (int i = 0; i < COUNT_OF(fast); i++) {
        assert_int_equal(routed(fast[i], true, plain), ARITHMETIC_FP64);
        assert_int_equal(routed(fast[i], true, BARE), ARITHMETIC_DOUBLE_FLOAT);
    }
    for (int i = 0; i < COUNT_OF(slow); i++) {
        assert_int_equal(routed(slow[i], true, plain), ARITHMETIC_DOUBLE_FLOAT);
        assert_int_equal(routed(slow[i], true, fp64), ARITHMETIC_FP64);
    }
    assert_int_equal(routed("Apple M2", false, plain), ARITHMETIC_DOUBLE_FLOAT);
    assert_int_equal(routed("Apple M2", false, fp64), ARITHMETIC_AUTO); // refused
}

static void devices_measures_rates_and_errors(void **) {
    int best = skip_without_gpu();
    json_t *list = parse_output(assert_status(quarkiln("devices --json"), 0));
    double pairs = 0, built_in = 0, sine = 1, logarithm = 1, exponential = 1;
    assert_int_equal(json_unpack(json_array_get(list, best), "{s{sF} s{s{sF} s{sF sF sF}}}",
                                 "flops", "double-float", &pairs, "errors", "built_in", "sin",
                                 &built_in, "own", "sin", &sine, "log", &logarithm, "exp",
                                 &exponential),
                     0);
    assert_true(pairs > 0 && built_in > 1e-8);
    assert_true(sine > 0 && sine < 1e-17 && logarithm > 0 && logarithm < 1e-17);
    assert_true(exponential > 0 && exponential < 1e-13);
    assert_int_equal(
        json_object_size(json_object_get(json_array_get(list, best), "seconds_a_link")), 4);
    json_decref(list);
}

static void a_change_of_arithmetic_is_recorded(void **) {
    skip_without_gpu();
    write_text("run.yaml", "lattice: [4, 4, 4, 4]\ngauge: {action: wilson, beta: 5.7}\n"
                           "run: {output: out, trajectories: 1, thermalisation: 0}\n");
    assert_contains(assert_status(quarkiln("run run.yaml --device gpu --set device.mask.fp64=true "
                                           "--set device.arithmetic=fp64"),
                                  2)
                        .err,
                    "device.arithmetic");
    assert_status(quarkiln("run run.yaml --device cpu"), 0);
    const char *resume = "resume out --device gpu --set device.arithmetic=double-float";
    assert_contains(assert_status(quarkiln("%s --set run.trajectories=2", resume), 0).err,
                    "arithmetic changed from null to \"double-float\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_gpu(every_action_agrees_with_the_reference),
        cmocka_unit_test(no_sum_or_negation_is_left_to_the_compiler),
        on_gpu(doubles_cross_with_48_bits_at_any_size),
        on_gpu(heavy_mesons_are_right_or_refused),
        cmocka_unit_test(the_route_follows_the_kind_of_device),
        scratch_test(devices_measures_rates_and_errors),
        scratch_test(a_change_of_arithmetic_is_recorded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
