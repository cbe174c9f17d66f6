// The comparison with the reference fails when a kernel's own code is damaged.
#include "shaders.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"
#include "validation/compare.h"

#include <stdlib.h>
#include <string.h>

// From the SPIR-V specification.
constexpr int HEADER_WORDS = 5;
constexpr int OP_I_ADD = 128;
constexpr int OP_F_ADD = 129;
constexpr int OP_F_MUL = 133;
constexpr int OP_BITWISE_XOR = 198;

// A copy in which the first instruction of one kind has become another with the same operands.
static Spirv damaged(Spirv code, uint32_t from, uint32_t to) {
    uint32_t *words = allocate(code.bytes, 1);
    memcpy(words, code.words, code.bytes);
    size_t at = HEADER_WORDS;
    while ((words[at] & 0xffff) != from) {
        at += words[at] >> 16;
        assert_true(at < code.bytes / 4);
    }
    words[at] += to - from;
    return (Spirv){words, code.bytes};
}

static void assert_noticed(Shader *shader, bool full, uint32_t from, uint32_t to,
                           const char *check) {
    const Lattice lattice = {{4, 4, 4, 4}};
    Twins twins = {.device = open_gpu(lattice, (GpuOptions){.arithmetic = ARITHMETIC_FP64}),
                   .reference = open_backend(ON_REFERENCE, lattice),
                   .key = 5};
    Shader sound = *shader;
    Spirv(*variants)[2] = shader->variants[full];
    for (int i = 0; i < 4; i++)
        variants[i / 2][i % 2] = damaged(variants[i / 2][i % 2], from, to);
    twins_roughen(&twins, USUAL_ROUGHNESS);
    compare_gauge_operations(&twins, (GaugeAction){.plaquette = 5.7});
    if (!twins_failure(&twins))
        compare_quark_operations(&twins, (Dirac){}, 4);
    for (int i = 0; i < 4; i++)
        free((void *)variants[i / 2][i % 2].words);
    *shader = sound;

    assert_non_null(twins_failure(&twins));
    assert_contains(twins_failure(&twins)->name, check);
    free(twins.checks);
}

static void a_broken_generator(void **) {
    assert_noticed(&shader_draw_momenta, true, OP_BITWISE_XOR, OP_I_ADD, "Gaussians");
}

static void a_broken_gauge_force(void **) {
    assert_noticed(&shader_gauge_kick, false, OP_F_MUL, OP_F_ADD, "gauge");
}

static void a_broken_shift_update(void **) {
    assert_noticed(&shader_update, false, OP_F_ADD, OP_F_MUL, "solver: shift");
}

static void a_broken_outer_product(void **) {
    assert_noticed(&shader_outer, false, OP_F_MUL, OP_F_ADD, "force of the poles");
}

int main(void) {
    const struct CMUnitTest tests[] = {on_gpu(a_broken_generator), on_gpu(a_broken_gauge_force),
                                       on_gpu(a_broken_shift_update),
                                       on_gpu(a_broken_outer_product)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
