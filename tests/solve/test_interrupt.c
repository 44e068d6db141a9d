/* Stopping long calls, alone and under mpiexec, where only the last rank asks for it. The lattice
 * is that of tests/multigrid, so that the kernels are shared. A failed assertion ends the process.
 */
#include "host/cli/command.h"
#include "tests/lattice/plain_dslash.h"

#include <nearside/nearside.h>

#include <stdlib.h>

enum {
    SITES = 6 * 6 * 6 * 4 /* of a rank */
};

static nsd_comm *comm;
static nsd_device *device;
static nsd_gauge *gauge;
static site_spinor *b, x[SITES], y[SITES];
static unsigned checks_left;

static bool count_down(void *left)
{
    return --*(unsigned *)left == 0 && nsd_comm_rank(comm) + 1 == nsd_comm_size(comm);
}

static void stop_at(unsigned check)
{
    checks_left = check;
    nsd_set_interrupt_check(count_down, &checks_left);
}

static nsd_status solve(nsd_solver *solver, site_spinor *out)
{
    return nsd_solve(solver, out, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE);
}

/* Multigrid is stopped first in its set-up, and then in its iterations. */
static void assert_stops_and_solves_again(nsd_method method)
{
    const nsd_dslash_options dslash = {sizeof dslash, .time_boundary = NSD_ANTIPERIODIC};
    const nsd_multigrid_options multigrid = {sizeof multigrid, .block = {{3, 3, 3, 2}},
                                             .vectors = 4, .setup_passes = 1};
    const nsd_solver_options options = {sizeof options,   .kappa = 0.15,
                                        .csw = 1.3,       .dslash = &dslash,
                                        .method = method, .multigrid = &multigrid};
    nsd_solver *solver;
    nsd_set_interrupt_check(NULL, NULL);
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    for (unsigned round = 0; round < 2; round++) {
        const bool is_in_setup = method == NSD_METHOD_MULTIGRID && round == 0;
        stop_at(2);
        assert_fails(solve(solver, x), NSD_INTERRUPTED, "interrupted");
        assert_int_equal(nsd_solver_get_info(solver)->iterations, is_in_setup ? 0 : 2);
        stop_at(1000000);
        assert_ok(solve(solver, x));
        assert_ok(nsd_solver_apply(solver, y, x, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, false));
        assert_below(relative_difference(y, b, SITES), 1e-11);
    }
    nsd_solver_destroy(solver);
}

static void a_solver_stops_and_solves_again(void **state)
{
    (void)state;
    assert_stops_and_solves_again(NSD_METHOD_AUTO);
    assert_stops_and_solves_again(NSD_METHOD_MULTIGRID);
}

static void a_heat_bath_and_a_smearing_stop(void **state)
{
    (void)state;
    const nsd_heat_bath_options chain = {sizeof chain, .beta = 6, .steps = UINT_MAX};
    const nsd_smear_options smearing = {sizeof smearing, .width = 1, .steps = UINT_MAX};
    nsd_gauge *result;
    stop_at(20);
    assert_fails(nsd_heat_bath(device, gauge, &chain, &result), NSD_INTERRUPTED, "interrupted");
    assert_null(result);
    stop_at(20);
    assert_fails(nsd_smear(gauge, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &smearing),
                 NSD_INTERRUPTED, "interrupted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_solver_stops_and_solves_again),
                                       cmocka_unit_test(a_heat_bath_and_a_smearing_stop)};
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_ok(cli_join_world(&comm));
    const unsigned ranks = nsd_comm_size(comm);
    const nsd_lattice lattice = {sizeof lattice, {6, 6, 6, 4 * ranks}, {1, 1, 1, ranks}, comm};
    assert_ok(nsd_device_open_for_rank(comm, NULL, &device));
    assert_ok(nsd_gauge_create_random(&lattice, 1, &gauge));
    b = random_spinors(SITES, 1 + nsd_comm_rank(comm));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(b);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
    cli_leave_world(comm);
    return failures;
}
