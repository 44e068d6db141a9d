/* The library's correlator, against CL2QCD's inverter_test_ref4. */
#include "tests/support/support.h"

#include <nearside/correlator.h>

static void count_columns(void *context, unsigned first, unsigned count, const double *x,
                          const double *b)
{
    unsigned *done = context;
    assert_int_equal(first, *done);
    assert_true(!x && !b);
    *done += count;
}

/* The unit field is the same from any source, and five right-hand sides do not divide twelve. */
static void the_free_field_from_any_site(void **state)
{
    const double expected[4] = {1.83008474327911e-02, 3.14850262023767e-03, 7.81590667980677e-04,
                                3.14850262023767e-03};
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 4}};
    const nsd_dslash_options dslash = {.size = sizeof dslash, .rhs = 5};
    const nsd_solver_options solving = {sizeof solving, .kappa = 0.15, .dslash = &dslash};
    unsigned done = 0;
    nsd_correlator_options options = {
        sizeof options, {1, 2, 3, 1}, NSD_ALONG_Z, count_columns, .context = &done};
    nsd_gauge *gauge;
    nsd_solver *solver;
    double correlator[4] = {1, 1, 1, 1};
    assert_ok(nsd_gauge_create_unit(&lattice, &gauge));
    assert_ok(nsd_solver_create(*state, gauge, &solving, &solver));
    assert_ok(nsd_pion_correlator(solver, &options, correlator, 4));
    assert_int_equal(done, NSD_PROPAGATOR_COLUMNS);
    for (int z = 0; z < 4; z++)
        assert_near(correlator[z] * 0.3 * 0.3 / 64 / expected[z], 1, 1e-9);

    assert_fails(nsd_pion_correlator(solver, &options, correlator, 3), NSD_BAD_ARGUMENT,
                 "4 slices");
    options.source[1] = 4;
    assert_fails(nsd_pion_correlator(solver, &options, correlator, 4), NSD_BAD_ARGUMENT, "outside");
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_free_field_from_any_site)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
