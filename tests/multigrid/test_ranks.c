/* Multigrid on two MPI ranks. A failed assertion ends the process, and so the job. With the
 * argument "light" it runs the long test, which needs the samples. */
#include "tests/multigrid/problems.h"

#include <nearside/mpi.h>
#include <nearside/partition.h>

#include <stdlib.h>

static nsd_comm *comm;
static nsd_device *device;

/* Along y the second box starts at an odd site, on both levels. */
static void the_levels_hold_across_each_axis(void **state)
{
    (void)state;
    static const unsigned cut_extents[4] = {12, 18, 4, 8}, cut_blocks[4] = {3, 3, 2, 2};
    for (int mu = 0; mu < 4; mu++) {
        random_problem problem = {.lattice = {.extent = {6, 6, 6, 4}, .grid = {1, 1, 1, 1}},
                                  .dslash.time_boundary = NSD_ANTIPERIODIC,
                                  .multigrid.block = {{3, 3, 3, 2}},
                                  .csw = 1.3};
        problem.lattice.comm = comm;
        problem.lattice.grid[mu] = 2;
        problem.lattice.extent[mu] = cut_extents[mu];
        problem.multigrid.block[0][mu] = cut_blocks[mu];
        assert_random_problem(device, problem);
    }
}

static void the_light_sample_gives_its_correlator(void **state)
{
    (void)state;
    assert_light_sample(device, comm, NSD_ITERATE_MIXED);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_levels_hold_across_each_axis)};
    const struct CMUnitTest on_request[] = {
        cmocka_unit_test(the_light_sample_gives_its_correlator)};
    int provided;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    assert_ok(nsd_comm_from_mpi(MPI_COMM_WORLD, &comm));
    assert_ok(nsd_device_open_for_rank(comm, NULL, &device));
    const int failures = argc > 1 ? cmocka_run_group_tests(on_request, NULL, NULL)
                                  : cmocka_run_group_tests(tests, NULL, NULL);
    nsd_device_close(device);
    nsd_comm_destroy(comm);
    MPI_Finalize();
    return failures;
}
