/* Runs the library's portable kernels, small enough for a simulator. check.sh reads its reports. */
#include "host/runtime/commands.h"
#include "tests/shim/jobs.h"
#include "tests/support/made_up_sides.h"

static void tasks_and_paging(void **state)
{
    static const device_job jobs[] = {run_tasks_on_partitions,   schedule_steps,
                                      count_into_a_file,         add_and_gather_rows,
                                      count_into_managed_memory, traverse_a_graph};
    for (size_t i = 0; i < NSD_COUNT_OF(jobs); i++)
        assert_ok(jobs[i](*state));
}

static void the_dslash(void **state)
{
    static const nsd_dslash_options forms[] = {
        {.layout = NSD_LAYOUT_LANES, .link_reals = 12, .placement = NSD_PLACE_PARTITIONS},
        {.layout = NSD_LAYOUT_TILES,
         .link_reals = 18,
         .placement = NSD_PLACE_PARTITIONS,
         .precision = NSD_DOUBLE},
        {.layout = NSD_LAYOUT_TILES, .link_reals = 8, .precision = NSD_HALF, .rhs = 2},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(forms); i++)
        assert_ok(apply_the_dslash_as(*state, forms[i]));
}

static void the_dslash_by_side(void **state)
{
    (void)state;
    const nsd_dslash_options by_side = {
        .layout = NSD_LAYOUT_TILES, .link_reals = 12, .placement = NSD_PLACE_SIDES};
    nsd_device *device = open_device_with_made_up_sides();
    assert_ok(apply_the_dslash_as(device, by_side));
    nsd_device_close(device);
}

/* In tiles, whose sums go through local memory. */
static void solve_in_tiles(nsd_device *device, double csw)
{
    const nsd_dslash_options tiles = {
        .size = sizeof tiles, .layout = NSD_LAYOUT_TILES, .link_reals = 12};
    assert_ok(solve_a_system_as(device, (nsd_solver_options){.csw = csw, .dslash = &tiles}));
}

static void the_solver(void **state)
{
    solve_in_tiles(*state, 0);
}

static void clover(void **state)
{
    solve_in_tiles(*state, 1);
}

static void multigrid(void **state)
{
    const nsd_dslash_options tiles = {
        .size = sizeof tiles, .layout = NSD_LAYOUT_TILES, .link_reals = 12};
    const nsd_multigrid_options few = {.size = sizeof few, .vectors = 4, .setup_passes = 1};
    assert_ok(solve_a_system_as(
        *state,
        (nsd_solver_options){.dslash = &tiles, .method = NSD_METHOD_MULTIGRID, .multigrid = &few}));
}

static void racy(void **state)
{
    static const char source[] =
        "__kernel void racy(__global int *a) { a[0] += get_global_id(0); }";
    nsd_buffer *buffer;
    cl_kernel kernel;
    assert_ok(nsd_buffer_create(*state, sizeof(cl_int), &buffer));
    assert_ok(nsd_kernel_build(*state, source, NULL, "racy", &kernel));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(memory)));
    assert_ok(nsd_kernel_launch(*state, kernel, 2, 2));
    nsd_release_kernel(kernel);
    nsd_buffer_destroy(buffer);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest on_request[] = {cmocka_unit_test(racy), cmocka_unit_test(clover),
                                            cmocka_unit_test(multigrid)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_and_paging),
        cmocka_unit_test(the_dslash),
        cmocka_unit_test(the_dslash_by_side),
        cmocka_unit_test(the_solver),
    };
    if (argc == 1)
        return cmocka_run_group_tests(tests, open_test_device, close_test_device);
    cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(on_request, open_test_device, close_test_device);
}
