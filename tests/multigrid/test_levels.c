/* The coarse operators are R M P, and P is orthonormal, however the lattice is laid out. */
#include "tests/multigrid/problems.h"

static void odd_blocks_are_chosen_and_hold_with_twists(void **state)
{
    const nsd_multigrid_options used = assert_random_problem(
        *state,
        (random_problem){.lattice.extent = {6, 6, 10, 4},
                         .dslash = {.time_boundary = NSD_DIRICHLET, .twist = {0.3, 0, 1}},
                         .precision = has_fp64() ? NSD_ITERATE_DOUBLE : NSD_ITERATE_SINGLE});
    assert_int_equal(used.levels, 2);
    assert_memory_equal(used.block[0], ((unsigned[]){3, 3, 5, 2}), sizeof used.block[0]);
}

/* With a GPU's layout and precision. Three right-hand sides divide neither the vectors nor P's
 * columns. */
static void three_levels_hold_on_partitions(void **state)
{
    const bool splits = nsd_device_get_info(*state)->compute_units > 1;
    const nsd_multigrid_options used = assert_random_problem(
        *state,
        (random_problem){.lattice.extent = {8, 8, 8, 8},
                         .dslash = {.time_boundary = NSD_ANTIPERIODIC,
                                    .placement = splits ? NSD_PLACE_PARTITIONS : NSD_PLACE_OFF,
                                    .layout = NSD_LAYOUT_TILES,
                                    .rhs = 3},
                         .multigrid = {.block = {{2, 2, 2, 2}, {2, 2, 2, 2}}, .vectors = 8},
                         .precision = NSD_ITERATE_HALF,
                         .csw = 1.3});
    assert_int_equal(used.levels, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_blocks_are_chosen_and_hold_with_twists),
        cmocka_unit_test(three_levels_hold_on_partitions),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
