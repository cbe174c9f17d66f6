// A back end that is split over ranks, against a whole one. The test starts itself under mpirun.
#include "app/ranks/team.h"
#include "tests/support/backends.h"
#include "tests/support/launcher.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// More sites than one piece of a transfer, and a split that cuts every row.
static const Lattice LATTICE = {{16, 14, 14, 22}};
static const Grid GRID = {{2, 1, 1, 1}};

static Backend *open_split(Lattice lattice) {
    GpuInfo gpus[MAX_GPUS];
    int64_t memory;
    assert_true(team_take_gpus(&gpus[gpu_best(gpus, gpu_list(gpus))], -1, &memory, &(Error){}));
    return team_backend_create(&lattice, GRID, (GpuOptions){.memory_limit = memory});
}

static void assert_same_and_free(void *ours, void *theirs, size_t size) {
    assert_true(memcmp(ours, theirs, size) == 0);
    free(ours);
    free(theirs);
}

static void links_go_to_their_boxes_and_back(void **state) {
    Backend *whole = test_backend(state, LATTICE), *split = open_split(LATTICE);
    int64_t volume = lattice_volume(&LATTICE), cut = 37;
    set_rough_links(whole, 1, 0.35);
    Matrix *links = copy_of_links(whole);
    split->write_links(split, cut, volume - cut, links + DIMENSIONS * cut);
    split->write_links(split, 0, 3, links); // all of which are rank 0's
    split->write_links(split, 3, cut - 3, links + DIMENSIONS * 3);
    assert_same_and_free(copy_of_links(split), links, volume * DIMENSIONS * sizeof *links);

    // A site in the wrong place would have come back too.
    Loops ours = split->loops(split, false), theirs = whole->loops(whole, false);
    assert_memory_equal(&ours, &theirs, sizeof ours);
    split->destroy(split);
}

static void momenta_come_in_the_global_order(void **state) {
    Backend *sides[] = {test_backend(state, LATTICE), open_split(LATTICE)};
    int64_t first = 11, count = lattice_volume(&LATTICE) - 16;
    Algebra *values[2];
    for (int i = 0; i < 2; i++) {
        Momenta *p = sides[i]->new_momenta(sides[i]);
        sides[i]->draw_momenta(sides[i], p, test_noise(2));
        values[i] = allocate(DIMENSIONS * count, sizeof(Algebra));
        sides[i]->read_momenta(sides[i], p, first, count, values[i]);
        sides[i]->free_momenta(sides[i], p);
    }
    assert_same_and_free(values[0], values[1], DIMENSIONS * count * sizeof(Algebra));
    sides[1]->destroy(sides[1]);
}

// Two split back ends are alive together here.
static void quark_fields_move_whole(void **state) {
    Backend *sides[] = {test_backend(state, LATTICE), open_split(LATTICE), open_split(LATTICE)};
    int64_t count = lattice_volume(&LATTICE) / 2;
    QuarkField *fields[] = {random_quark(sides[0], ODD, 3), random_quark(sides[1], ODD, 3),
                            sides[2]->new_quark(sides[2], ODD)};
    Vector *expected = allocate(count, sizeof(Vector)), *values = allocate(count, sizeof(Vector));
    sides[0]->read_quark(sides[0], fields[0], expected);
    sides[2]->write_quark(sides[2], fields[2], expected);
    for (int i = 1; i < 3; i++) {
        memset(values, 0, count * sizeof(Vector));
        sides[i]->read_quark(sides[i], fields[i], values);
        assert_true(memcmp((char *)values, (char *)expected, count * sizeof(Vector)) == 0);
        sides[i]->free_quark(sides[i], fields[i]);
        sides[i]->free_quark(sides[i], nullptr);
        sides[i]->destroy(sides[i]);
    }
    sides[0]->free_quark(sides[0], fields[0]);
    free(expected);
    free(values);
}

static int as_a_rank(void) {
    const struct CMUnitTest tests[] = {
        on_gpu(links_go_to_their_boxes_and_back),
        on_gpu(momenta_come_in_the_global_order),
        on_gpu(quark_fields_move_whole),
    };
    if (!team_gather(&(Error){}) || team_size() != 2)
        return EXIT_FAILURE;
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    team_dismiss(failures ? STATUS_NUMERICS : STATUS_OK);
    return failures;
}

static void two_ranks_hold_what_one_does(void **) {
    skip_without_ranks();
    Finished finished = shell(MPIRUN " 2 \"$(readlink /proc/%d/exe)\" rank", (int)getpid());
    assert_contains(assert_status(finished, 0).err, "[  PASSED  ] 3 test(s)");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "rank") == 0)
        return as_a_rank();
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_ranks_hold_what_one_does)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
