/* The solver on a device without double precision, which the shim plays. */
#include "tests/lattice/plain_wilson.h"

#include <stdlib.h>

enum {
    SITES = 4 * 4 * 4 * 8
};

static const unsigned extent[4] = {4, 4, 4, 8};
static const nsd_dslash_options twisted = {
    .size = sizeof twisted, .time_boundary = NSD_ANTIPERIODIC, .twist = {0.3, 0, 1, 0}};
static const nsd_solver_options usual = {sizeof usual, .kappa = 0.14, .csw = 1.1,
                                         .dslash = &twisted};

static nsd_solve_info outcome;

/* Solves in place. */
static nsd_status solve(nsd_device *device, const nsd_gauge *gauge, nsd_solver_options options,
                        site_spinor *field)
{
    nsd_solver *solver;
    assert_false(nsd_device_get_info(device)->fp64);
    NSD_TRY(nsd_solver_create(device, gauge, &options, &solver));
    const nsd_status status = nsd_solve(solver, field, field, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE);
    outcome = *nsd_solver_get_info(solver);
    nsd_solver_destroy(solver);
    return status;
}

static void note_progress(void *last, unsigned iteration, double residual)
{
    assert_int_equal(iteration, ++*(unsigned *)last);
    assert_true(residual > 0);
}

static void each_method_and_precision_reaches_double(void **state)
{
    nsd_gauge *gauge = random_gauge(extent, 1);
    site_spinor *x = random_spinors(SITES, 1);
    for (unsigned i = 0; i < 3; i++) {
        unsigned iterations = 0;
        nsd_solver_options options = usual;
        options.method = i == 1 ? NSD_METHOD_CG : NSD_METHOD_AUTO;
        options.precision = i == 2 ? NSD_ITERATE_HALF : NSD_ITERATE_SINGLE;
        options.progress = note_progress;
        options.progress_context = &iterations;
        site_spinor *field = plain_wilson(gauge, &options, x);
        assert_ok(solve(*state, gauge, options, field));
        assert_below(outcome.true_residual, 1e-12);
        assert_below(relative_difference(field, x, SITES), 1e-11);
        assert_int_equal(outcome.iterations, iterations);
        free(field);
    }
    free(x);
    nsd_gauge_destroy(gauge);
}

static void failures_name_their_cause(void **state)
{
    nsd_gauge *gauge = random_gauge(extent, 1);
    site_spinor *field = random_spinors(SITES, 1);
    nsd_solver_options options = usual;
    options.max_iterations = 8;
    assert_fails(solve(*state, gauge, options, field), NSD_NOT_CONVERGED, "limit of 8 iterations");
    assert_below(outcome.true_residual, 1e-3);
    options = usual;
    options.tolerance = 1e-25;
    assert_fails(solve(*state, gauge, options, field), NSD_NOT_CONVERGED, "cannot be reached");
    assert_below(outcome.true_residual, 1e-14);
    options.kappa = 1e200;
    assert_fails(solve(*state, gauge, options, field), NSD_NOT_CONVERGED, "broke down");
    options.precision = NSD_ITERATE_DOUBLE;
    assert_fails(solve(*state, gauge, options, field), NSD_UNSUPPORTED, "no double precision");
    free(field);
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_method_and_precision_reaches_double),
                                       cmocka_unit_test(failures_name_their_cause)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
