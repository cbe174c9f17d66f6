#include "tests/support/chains.h"

#include <stdlib.h>

static Theory milc_theory(void) {
    return (Theory){.gauge = GAUGE_ONE_LOOP,
                    .beta = 5.8,
                    .u0 = 0.85535,
                    .smearing.kind = SMEARING_HISQ,
                    .flavour_count = 3,
                    .flavours = {{.name = "light", .count = 2, .mass = 0.05},
                                 {.name = "strange", .count = 1, .mass = 0.15},
                                 {.name = "charm", .count = 1, .mass = 0.8, .naik_auto = true}}};
}

static void coefficients_are_those_of_milc(void **) {
    Theory theory = milc_theory();
    GaugeAction action = theory_gauge_action(&theory);
    assert_near(action.plaquette, 5.8, 0);
    assert_near(action.rectangle / 5.8, -0.0248606136958501, 1e-15);
    assert_near(action.parallelogram / 5.8, 0.00407896979611435, 1e-15);
    assert_near(theory_dirac(&theory, 2).naik_epsilon, -0.330768, 5e-7);
}

static void the_two_symanzik_conventions_agree(void **) {
    Theory six = {.gauge = GAUGE_SYMANZIK, .beta = 3.6, .beta_convention = BETA_6_OVER_G2};
    Theory ten = {.gauge = GAUGE_SYMANZIK, .beta = 6, .beta_convention = BETA_10_OVER_G2};
    assert_near(theory_gauge_action(&six).plaquette, theory_gauge_action(&ten).plaquette, 1e-14);
    assert_near(theory_gauge_action(&six).rectangle, theory_gauge_action(&ten).rectangle, 1e-14);
}

static void assert_refused(const Theory *theory, const char *words) {
    Error error = {};
    assert_false(theory_check(theory, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_contains(error.message, words);
}

static void mistakes_are_named(void **) {
    assert_refused(&(Theory){.gauge = GAUGE_SYMANZIK, .beta = 6}, "gauge.beta_convention");
    assert_refused(&(Theory){.beta = 6, .beta_convention = BETA_10_OVER_G2}, "6/g^2");
    assert_refused(&(Theory){.gauge = GAUGE_ONE_LOOP, .beta = 6}, "gauge.u0");
    assert_refused(&(Theory){.beta = 6, .u0 = 0.9}, "gauge.u0");
    Theory theory = milc_theory();
    theory.flavours[1].mass = 0;
    assert_refused(&theory, "'strange': mass");
    theory = milc_theory();
    theory.flavours[1] = theory.flavours[0];
    assert_refused(&theory, "two flavours");
    theory = milc_theory();
    theory.smearing.kind = SMEARING_NONE;
    assert_refused(&theory, "'charm': only hisq");
}

static void the_description_holds_every_number(void **) {
    Theory theory = milc_theory();
    theory.flavours[0].imaginary_mu = 0.125;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    theory_describe(&theory, out);
    fclose(out);
    const char *const expected[] = {"10/g^2 = 5.8", "u0 = 0.85535", "-0.14419", "(2/4) for light",
                                    "m = 0.15",     "-0.33076",     "exp(0.125"};
    for (int i = 0; i < COUNT_OF(expected); i++)
        assert_contains(text, expected[i]);
    free(text);
}

static void the_key_follows_the_seed_the_physics_and_the_start(void **) {
    const Lattice *lattice = &SMALLEST_LATTICE;
    Theory theory = milc_theory(), coupling = theory, mass = theory, mu = theory, named = theory;
    coupling.beta += 1e-9;
    mass.flavours[1].mass += 1e-9;
    mu.flavours[2].imaginary_mu = 0.1;
    named.flavours[0].name[0] = 'L';
    const uint64_t keys[] = {
        chain_key(1, 0, &theory, lattice, 0),
        chain_key(0, 1, &theory, lattice, 0),
        chain_key(1, 1, &theory, lattice, 0),
        chain_key(1, 0, &theory, lattice, 1),
        chain_key(1, 0, &coupling, lattice, 0),
        chain_key(1, 0, &mass, lattice, 0),
        chain_key(1, 0, &mu, lattice, 0),
        chain_key(1, 0, &theory, &(Lattice){{4, 4, 4, 6}}, 0),
    };
    for (int i = 0; i < COUNT_OF(keys); i++)
        for (int j = 0; j < i; j++)
            assert_int_not_equal(keys[i], keys[j]);
    assert_int_equal(chain_key(1, 0, &named, lattice, 0), keys[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coefficients_are_those_of_milc),
        cmocka_unit_test(the_two_symanzik_conventions_agree),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(the_description_holds_every_number),
        cmocka_unit_test(the_key_follows_the_seed_the_physics_and_the_start),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
