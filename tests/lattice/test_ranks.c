/* Real MPI ranks. A failed assertion ends the process, and so the job. */
#include "host/lattice/dirac/dslash.h"
#include "host/runtime/device.h"
#include "tests/lattice/plain_wilson.h"
#include "tests/support/made_up_sides.h"

#include <nearside/mpi.h>
#include <nearside/partition.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static nsd_comm *comm;
static nsd_device *device;

static nsd_gauge *shared_gauge(const unsigned extent[4], const unsigned grid[4])
{
    nsd_lattice lattice = {.size = sizeof lattice, .comm = comm};
    nsd_gauge *gauge;
    memcpy(lattice.extent, extent, sizeof lattice.extent);
    memcpy(lattice.grid, grid, sizeof lattice.grid);
    assert_ok(nsd_gauge_create_random(&lattice, 3, &gauge));
    return gauge;
}

static void assert_grid(nsd_device *on, const unsigned extent[4], const unsigned grid[4],
                        nsd_dslash_options options)
{
    nsd_gauge *gauge = shared_gauge(extent, grid), *whole = random_gauge(extent, 3);
    options.precision = widest_precision();
    options.time_boundary = NSD_ANTIPERIODIC;
    assert_matches_plain(on, gauge, whole, options);
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(whole);
}

/* Local extents are 3 along a cut of y, z or t. */
static void every_axis_and_pair_of_axes(void **state)
{
    (void)state;
    const unsigned ranks = nsd_comm_size(comm);
    for (int first = 0; first < 4; first++) {
        for (int second = first; second < (ranks == 4 ? 4 : first + 1); second++) {
            unsigned grid[4] = {1, 1, 1, 1}, extent[4];
            grid[first] *= 2;
            grid[second] *= ranks / 2;
            for (int mu = 0; mu < 4; mu++)
                extent[mu] = grid[mu] == 1 ? 6 : grid[mu] * (mu == 0 ? 6 : 3);
            assert_grid(device, extent, grid, (nsd_dslash_options){0});
        }
    }
}

static void chosen_grids_and_thin_slices(void **state)
{
    (void)state;
    const unsigned chosen[4] = {0}, ranks = nsd_comm_size(comm);
    assert_grid(device, (unsigned[]){6, 6, 6, 6}, chosen, (nsd_dslash_options){0});
    assert_grid(device, (unsigned[]){2, 2, 2, 2}, chosen, (nsd_dslash_options){0});
    assert_grid(device, (unsigned[]){6, 4, 10, ranks}, (unsigned[]){1, 1, 1, ranks},
                (nsd_dslash_options){0});
}

static void ranks_with_sides_and_with_partitions(void **state)
{
    (void)state;
    const unsigned extent[4] = {6, 6, 6, 24}, grid[4] = {1, 1, 1, nsd_comm_size(comm)};
    nsd_device *sided = open_device_with_sides();
    assert_grid(sided, extent, grid, (nsd_dslash_options){.placement = NSD_PLACE_SIDES});
    nsd_device_close(sided);

    nsd_device *whole = nsd_device_root(device);
    skip_unless(whole->info.compute_units >= 2, "the device has one compute unit");
    nsd_dslash_options options = {.placement = NSD_PLACE_PARTITIONS,
                                  .partition_grid = {1, 1, 1, 2}};
    assert_grid(whole, extent, grid, options);
    memcpy(options.partition_grid, (unsigned[]){1, 2, 1, 1}, sizeof options.partition_grid);
    assert_grid(whole, extent, grid, options);
}

/* The clover's leaves reach the ranks across a box's edges. */
static void a_clover_solve_does_not_depend_on_the_grid(void **state)
{
    (void)state;
    const unsigned extent[4] = {6, 6, 6, 6}, grid[4] = {1, nsd_comm_size(comm) / 2, 1, 2};
    const nsd_dslash_options boundary = {.size = sizeof boundary,
                                         .time_boundary = NSD_ANTIPERIODIC};
    const nsd_solver_options options = {
        .size = sizeof options, .kappa = 0.13, .csw = 1.3, .dslash = &boundary};
    nsd_gauge *gauge = shared_gauge(extent, grid), *whole = random_gauge(extent, 3);
    site_spinor *x = random_spinors(plain_volume(extent), 1), *b = plain_wilson(whole, &options, x);
    site_spinor *expected = box_of(gauge, x), *got = box_of(gauge, b);
    nsd_solver *solver;
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    assert_ok(nsd_solve(solver, got, got, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_below(relative_difference(got, expected, plain_volume(extent) / nsd_comm_size(comm)),
                 1e-11);

    /* The product with M, solved again from the right guess once the operator has been put back. */
    const nsd_solve_options from_x = {.size = sizeof from_x, .guess = expected};
    assert_ok(nsd_solver_apply(solver, got, expected, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, false));
    assert_fails(nsd_solver_set_kappa(solver, nsd_comm_rank(comm) == 1 ? NAN : 0.1),
                 NSD_BAD_ARGUMENT, "kappa");
    assert_fails(nsd_solver_set_gauge(solver, whole), NSD_BAD_ARGUMENT, "divided");
    assert_ok(nsd_solver_set_gauge(solver, gauge));
    assert_ok(nsd_solve_with(solver, got, got, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &from_x));
    assert_int_equal(nsd_solver_get_info(solver)->iterations, 0);

    got[0][0][0] = nsd_comm_rank(comm) == 1 ? NAN : 1;
    assert_fails(nsd_solve(solver, got, got, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE), NSD_BAD_DATA,
                 "NaN");
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(whole);
    free(x);
    free(b);
    free(expected);
    free(got);
}

static void assert_box_at(const nsd_comm *stated, const unsigned grid[4], const unsigned at[4])
{
    nsd_lattice lattice = {.size = sizeof lattice, .extent = {8, 8, 8, 8}, .comm = stated};
    nsd_box box;
    assert_ok(nsd_lattice_local_box(&lattice, &box));
    for (int mu = 0; mu < 4; mu++) {
        assert_int_equal(box.extent[mu], 8 / grid[mu]);
        assert_int_equal(box.origin[mu], at[mu] * box.extent[mu]);
    }
    memcpy(lattice.grid, (unsigned[]){1, nsd_comm_size(comm), 1, 1}, sizeof lattice.grid);
    assert_fails(nsd_lattice_local_box(&lattice, &box), NSD_BAD_ARGUMENT, "its communicator's");
}

static void a_rank_gets_the_box_at_its_own_coordinates(void **state)
{
    (void)state;
    const unsigned rank = nsd_comm_rank(comm), grid[4] = {1, 1, nsd_comm_size(comm) / 2, 2};
    const unsigned t_backwards[4] = {0, 0, rank / 2, 1 - rank % 2};
    nsd_comm *stated;
    assert_ok(nsd_comm_from_mpi_grid(MPI_COMM_WORLD, grid, t_backwards, &stated));
    assert_box_at(stated, grid, t_backwards);
    nsd_comm_destroy(stated);

    MPI_Comm cartesian;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){(int)grid[2], 2}, (int[]){1, 1}, 0, &cartesian);
    assert_ok(nsd_comm_from_mpi_cart(cartesian, "zt", &stated));
    assert_box_at(stated, grid, (unsigned[]){0, 0, rank / 2, rank % 2});
    nsd_comm_destroy(stated);
    assert_fails(nsd_comm_from_mpi_cart(cartesian, "xyzt", &stated), NSD_BAD_ARGUMENT, "2 dim");
    assert_fails(nsd_comm_from_mpi_cart(cartesian, "tt", &stated), NSD_BAD_ARGUMENT, "different");
    MPI_Comm_free(&cartesian);
}

static void wrong_coordinates_fail_on_every_rank(void **state)
{
    (void)state;
    const unsigned rank = nsd_comm_rank(comm), size = nsd_comm_size(comm);
    const struct {
        unsigned grid[4], at[4];
        const char *cause;
    } cases[] = {
        {{1, 1, 1, size}, {0, 0, 0, rank + 1}, "outside the grid"},
        {{1, 1, 2, size}, {0, 0, 0, rank}, "is not one of"},
        {{1, 1, 1, size}, {0, 0, 0, rank / 2}, "the same coordinates"},
        {{1, 1, rank ? 1 : size, rank ? size : 1}, {0, 0, 0, rank}, "different grids"},
    };
    nsd_comm *stated;
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        assert_fails(nsd_comm_from_mpi_grid(MPI_COMM_WORLD, cases[i].grid, cases[i].at, &stated),
                     NSD_BAD_ARGUMENT, cases[i].cause);
        assert_null(stated);
    }
    assert_fails(nsd_comm_from_mpi_cart(MPI_COMM_WORLD, "t", &stated), NSD_BAD_ARGUMENT,
                 "not Cartesian");
}

static void one_ranks_failure_is_everyones(void **state)
{
    (void)state;
    const nsd_dslash_options options = {.size = sizeof options, .precision = widest_precision()};
    const bool unlucky = nsd_comm_rank(comm) == 1;
    nsd_gauge *gauge = shared_gauge((unsigned[]){6, 6, 6, 12}, (unsigned[4]){0});
    nsd_dslash *dslash;
    nsd_spinor *in, *out;
    if (has_fp64()) {
        device->info.fp64 = !unlucky;
        assert_fails(nsd_dslash_create(device, gauge, &options, &dslash), NSD_UNSUPPORTED,
                     "rank 1: ");
        device->info.fp64 = true;
    }

    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    assert_ok(nsd_spinor_create(dslash, NSD_ODD, &in));
    assert_ok(nsd_spinor_create(dslash, NSD_EVEN, &out));
    /* A launch that the device refuses, in the middle of a run. */
    if (unlucky)
        dslash->stencils[0].kernels[NSD_PACK].group_size = 1 << 20;
    for (int i = 0; i < 3; i++)
        assert_ok(nsd_dslash_apply(dslash, out, in, false));
    assert_fails(nsd_dslash_finish(dslash), NSD_UNSUPPORTED, "rank 1: a work-group");
    nsd_spinor_destroy(in);
    nsd_spinor_destroy(out);
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_axis_and_pair_of_axes),
        cmocka_unit_test(chosen_grids_and_thin_slices),
        cmocka_unit_test(ranks_with_sides_and_with_partitions),
        cmocka_unit_test(a_clover_solve_does_not_depend_on_the_grid),
        cmocka_unit_test(a_rank_gets_the_box_at_its_own_coordinates),
        cmocka_unit_test(wrong_coordinates_fail_on_every_rank),
        cmocka_unit_test(one_ranks_failure_is_everyones),
    };
    int provided;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    assert_ok(nsd_comm_from_mpi(MPI_COMM_WORLD, &comm));
    assert_ok(nsd_device_open_for_rank(comm, NULL, &device));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nsd_device_close(device);
    nsd_comm_destroy(comm);
    MPI_Finalize();
    return failures;
}
