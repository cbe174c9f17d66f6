// Grids, the boxes' sites in the global order, and the ranks' GPUs.
#include "app/ranks/placement.h"
#include "app/ranks/split.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

static void grids_have_the_least_surface_and_favour_time(void **) {
    static const struct {
        Lattice lattice;
        int ranks;
        Grid grid;
    } cases[] = {
        {{{32, 32, 32, 32}}, 2, {{1, 1, 1, 2}}},       {{{32, 32, 32, 32}}, 4, {{1, 1, 1, 4}}},
        {{{32, 32, 32, 32}}, 16, {{1, 1, 4, 4}}},      {{{32, 32, 32, 8}}, 2, {{1, 1, 2, 1}}},
        {{{64, 64, 64, 96}}, 6, {{1, 1, 1, 6}}},       {{{8, 8, 8, 8}}, 16, {{2, 2, 2, 2}}},
        {{{12, 4, 4, 10}}, 3, {{3, 1, 1, 1}}},         {{{4, 4, 4, 4}}, 1, {{1, 1, 1, 1}}},
        {{{192, 192, 192, 384}}, 512, {{4, 4, 4, 8}}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Grid grid;
        assert_true(grid_choose(&cases[i].lattice, cases[i].ranks, (Grid){}, &grid, &(Error){}));
        assert_memory_equal(&grid, &cases[i].grid, sizeof grid);
    }
    Grid wanted = {{2, 1, 2, 1}}, grid;
    assert_true(grid_choose(&cases[0].lattice, 4, wanted, &grid, &(Error){}));
    assert_memory_equal(&grid, &wanted, sizeof grid);
}

static void an_impossible_split_says_what_works(void **) {
    static const struct {
        Lattice lattice;
        int ranks;
        Grid wanted;
        const char *ending;
    } cases[] = {
        {{{4, 4, 4, 4}}, 2, {{0}}, "work: 1"},
        {{{4, 6, 10, 14}}, 2, {{0}}, "work: 1"},
        {{{4, 4, 8, 12}}, 5, {{0}}, "work: 1, 2, 3, 4, 6"},
        {{{8, 8, 8, 8}}, 32, {{0}}, "work: 1, 2, 4, 8, 16"},
        {{{64, 64, 64, 96}},
         5,
         {{0}},
         "work: 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, ..., 98304"},
        {{{8, 8, 8, 8}},
         2,
         {{1, 1, 2, 2}},
         "4 ranks, but there are 2; left out, it would be 1x1x1x2"},
        {{{8, 8, 8, 8}}, 4, {{1, 4, 1, 1}}, "at least 4; left out, it would be 1x1x2x2"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error error = {};
        assert_false(
            grid_choose(&cases[i].lattice, cases[i].ranks, cases[i].wanted, &(Grid){}, &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, cases[i].ending);
        assert_string_equal(strstr(error.message, cases[i].ending), cases[i].ending);
    }
}

static int64_t global_index(const Lattice *lattice, const Box *box, int64_t local) {
    Site site = site_at(&box->shape, local);
    for (int mu = 0; mu < DIMENSIONS; mu++)
        site.x[mu] += box->origin.x[mu];
    return site_index(lattice, site);
}

// Each site carries its global index to its box and back.
static void assert_round_trip(const Lattice *lattice, Grid grid, Range range) {
    int64_t *whole = allocate(3 * range.count, sizeof *whole), *part = whole + range.count;
    int64_t *returned = part + range.count, sites = 0;
    for (int64_t i = 0; i < range.count; i++)
        whole[i] = range.first + i;
    for (int rank = 0; rank < grid_ranks(grid); rank++) {
        Box box = grid_box(lattice, grid, rank);
        Range local = box_range(lattice, &box, range);
        assert_in_range(local.first + local.count, local.first, lattice_volume(&box.shape));
        box_extract(lattice, &box, range, sizeof *whole, whole, part);
        for (int64_t i = 0; i < local.count; i++)
            assert_int_equal(part[i], global_index(lattice, &box, local.first + i));
        box_insert(lattice, &box, range, sizeof *whole, part, returned);
        sites += local.count;
    }
    assert_int_equal(sites, range.count);
    assert_memory_equal(returned, whole, range.count * sizeof *whole);
    free(whole);
}

static void any_range_is_shared_out_and_comes_back(void **) {
    const Lattice lattice = {{12, 8, 8, 12}};
    const Grid grids[] = {{{0}}, {{1, 1, 1, 3}}, {{2, 1, 1, 1}}, {{1, 2, 2, 1}}, {{3, 2, 2, 2}}};
    int64_t volume = lattice_volume(&lattice);
    for (int i = 0; i < COUNT_OF(grids); i++)
        for (int64_t first = 0; first <= volume; first += first ? 211 : 1) {
            assert_round_trip(&lattice, grids[i], (Range){first, volume - first});
            assert_round_trip(&lattice, grids[i], (Range){first, (volume - first) % 101});
        }
}

static void ranges_reach_beyond_32_bits(void **) {
    const Lattice lattices[] = {{{192, 192, 192, 384}}, {{256, 256, 256, 512}}};
    const Grid grid = {{4, 4, 4, 8}};
    for (int i = 0; i < COUNT_OF(lattices); i++) {
        int64_t volume = lattice_volume(&lattices[i]);
        const int64_t ends[] = {(INT64_C(1) << 31) + 5000, volume / 8 * 7 + 5000, volume};
        for (int j = 0; j < COUNT_OF(ends); j++)
            assert_round_trip(&lattices[i], grid, (Range){ends[j] - 10001, 10001});
    }
}

static void ranks_share_a_gpu_only_if_there_are_too_few(void **) {
    static const GpuInfo gpus[] = {
        {.name = "integrated", .driver = "1"},
        {.name = "card", .driver = "1"},
        {.name = "card", .driver = "2"},
        {.name = "card", .driver = "1", .missing = "shaderInt64"},
        {.name = "card", .driver = "1"},
    };
    static const struct {
        int number, rank, expected;
    } cases[] = {{-1, 0, 1}, {-1, 1, 4}, {-1, 2, 1}, {4, 0, 4}, {4, 1, 4}, {2, 0, -1}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(place_rank(gpus, COUNT_OF(gpus), &gpus[1], cases[i].number, cases[i].rank),
                         cases[i].expected);
}

// Some drivers make the UUID from the card's slot, so that it repeats on other hosts.
static void sharers_have_the_same_host_and_uuid(void **) {
    static const Seat seats[] = {{2, {7, 1}}, {2, {7, 2}}, {2, {7, 1}}, {3, {7, 1}}};
    static const int expected[] = {2, 1, 2, 1};
    for (int rank = 0; rank < COUNT_OF(seats); rank++)
        assert_int_equal(count_sharers(seats, COUNT_OF(seats), rank), expected[rank]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_have_the_least_surface_and_favour_time),
        cmocka_unit_test(an_impossible_split_says_what_works),
        cmocka_unit_test(any_range_is_shared_out_and_comes_back),
        cmocka_unit_test(ranges_reach_beyond_32_bits),
        cmocka_unit_test(ranks_share_a_gpu_only_if_there_are_too_few),
        cmocka_unit_test(sharers_have_the_same_host_and_uuid),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
