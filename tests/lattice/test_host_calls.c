/* What a host code calls between solves, against the tests' own operator. The lattice and the
 * right-hand sides are those of test_solver.c, so that the kernels are shared. */
#include "tests/lattice/plain_wilson.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITES = 4 * 4 * 4 * 6,
    RHS = 4,
    ALL = RHS * SITES
};

static const unsigned extent[4] = {4, 4, 4, 6};
static const nsd_dslash_options four = {
    .size = sizeof four, .time_boundary = NSD_ANTIPERIODIC, .rhs = RHS};
static const nsd_solver_options usual = {sizeof usual, .kappa = 0.15, .csw = 1.1, .dslash = &four};

static void *device;
static nsd_gauge *gauge;
static nsd_solver *solver;
static site_spinor *b, x[ALL], y[ALL];

static int set_up(void **state)
{
    (void)state;
    assert_int_equal(open_test_device(&device), 0);
    gauge = random_gauge(extent, 1);
    b = random_spinors(ALL, 1);
    assert_ok(nsd_solver_create(device, gauge, &usual, &solver));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    free(b);
    return close_test_device(&device);
}

/* The worst |M in - expected| / |expected| of the right-hand sides. */
static double mismatch(const nsd_gauge *links, const nsd_solver_options *options, site_spinor *in,
                       site_spinor *expected)
{
    double worst = 0;
    for (size_t first = 0; first < ALL; first += SITES) {
        site_spinor *product = plain_wilson(links, options, in + first);
        const double difference = relative_difference(product, expected + first, SITES);
        worst = difference <= worst ? worst : difference;
        free(product);
    }
    return worst;
}

static nsd_status apply(site_spinor *out, site_spinor *in, bool dagger)
{
    return nsd_solver_apply(solver, out, in, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, dagger);
}

static nsd_status solve(site_spinor *out, nsd_solve_options options)
{
    options.size = sizeof options;
    return nsd_solve_with(solver, out, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &options);
}

static unsigned iterations_of(unsigned j)
{
    return nsd_solver_get_rhs_info(solver, j)->iterations;
}

static double complex dot(site_spinor *left, site_spinor *right)
{
    double complex sum = 0;
    for (size_t i = 0; i < (size_t)12 * ALL; i++)
        sum += conj(left[i / 12][i / 3 % 4][i % 3]) * right[i / 12][i / 3 % 4][i % 3];
    return sum;
}

static void m_and_its_adjoint(void **state)
{
    (void)state;
    site_spinor *a = random_spinors(ALL, 2);
    assert_ok(apply(x, b, false));
    assert_below(mismatch(gauge, &usual, b, x), 1e-14);
    memcpy(y, a, sizeof y);
    assert_ok(apply(y, y, true));
    assert_below(cabs(dot(y, b) / dot(a, x) - 1), 1e-11);
    a[ALL - 1][3][2] = NAN;
    assert_fails(apply(y, a, false), NSD_BAD_DATA, "NaN");
    assert_fails(apply(NULL, b, false), NSD_BAD_ARGUMENT, "NULL");
    free(a);
}

/* The guesses are the solution, one near it, one that overflows when it is scaled, and zero. */
static void each_source_stops_on_its_own(void **state)
{
    (void)state;
    assert_ok(solve(x, (nsd_solve_options){.tolerance = 1e-13}));
    assert_below(mismatch(gauge, &usual, x, b), 1.01e-13);
    assert_ok(solve(y, (nsd_solve_options){0}));
    const double from_zero = nsd_solver_get_info(solver)->iterations;
    memcpy(y, x, sizeof y);
    y[SITES][0][0] += 1e-7;
    y[2 * SITES][0][0] = 1e308;
    memset(y + 3 * SITES, 0, SITES * sizeof *y);
    assert_ok(solve(y, (nsd_solve_options){.guess = y}));
    assert_below(mismatch(gauge, &usual, y, b), 1.01e-12);
    assert_int_equal(iterations_of(0), 0);
    assert_in_range(iterations_of(1), 1, (unsigned)from_zero / 2);
    assert_near(iterations_of(2), from_zero, 0.2 * from_zero);
    assert_near(iterations_of(3), from_zero, 0.2 * from_zero);
    assert_below(nsd_solver_get_rhs_info(solver, 0)->true_residual, 1.01e-13);
    assert_null(nsd_solver_get_rhs_info(solver, RHS));
}

static void options_last_for_one_solve(void **state)
{
    (void)state;
    assert_ok(solve(x, (nsd_solve_options){.tolerance = 1e-4}));
    assert_below(mismatch(gauge, &usual, x, b), 1e-4);
    assert_below(1e-7, nsd_solver_get_info(solver)->true_residual);
    assert_fails(solve(x, (nsd_solve_options){.max_iterations = 3}), NSD_NOT_CONVERGED,
                 "limit of 3 iterations");
    assert_fails(solve(x, (nsd_solve_options){.tolerance = NAN}), NSD_BAD_ARGUMENT, "tolerance");
    y[0][0][0] = INFINITY;
    assert_fails(solve(x, (nsd_solve_options){.guess = y}), NSD_BAD_DATA, "guess");
    assert_ok(nsd_solve(solver, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_below(mismatch(gauge, &usual, x, b), 1.01e-12);
}

/* Going back gives the same bits, so the sloppy operator is changed as well as the precise one. */
static void kappa_and_the_links_change(void **state)
{
    (void)state;
    nsd_solver_options lighter = usual;
    nsd_solver *changed = solver;
    nsd_gauge *other = random_gauge(extent, 2);
    lighter.kappa = 0.16;
    assert_ok(nsd_solver_set_kappa(solver, 1e200));
    assert_ok(nsd_solver_set_kappa(solver, lighter.kappa));
    assert_ok(solve(x, (nsd_solve_options){0}));
    assert_below(mismatch(gauge, &lighter, x, b), 1.01e-12);
    assert_ok(nsd_solver_set_gauge(solver, other));
    nsd_gauge_destroy(other);
    assert_ok(solve(x, (nsd_solve_options){0}));

    other = random_gauge(extent, 2);
    assert_below(mismatch(other, &lighter, x, b), 1.01e-12);
    assert_ok(nsd_solver_create(device, other, &lighter, &solver));
    assert_ok(solve(y, (nsd_solve_options){0}));
    assert_memory_equal(x, y, sizeof x);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(other);
    solver = changed;
    assert_ok(nsd_solver_set_gauge(solver, gauge));
    assert_ok(nsd_solver_set_kappa(solver, usual.kappa));
}

/* Links that have been rounded to single precision cannot be rebuilt from two rows in double. */
static nsd_gauge *rounded_gauge(void)
{
    static float links[SITES][4][18];
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 6}};
    nsd_gauge *rounded;
    assert_ok(nsd_gauge_copy_to(gauge, links, NSD_ORDER_LEXICOGRAPHIC, NSD_SINGLE));
    assert_ok(
        nsd_gauge_create_from(&lattice, links, NSD_ORDER_LEXICOGRAPHIC, NSD_SINGLE, &rounded));
    return rounded;
}

static void a_refused_change_changes_nothing(void **state)
{
    (void)state;
    nsd_gauge *longer = random_gauge((unsigned[]){4, 4, 4, 8}, 1), *rounded = rounded_gauge();
    assert_fails(nsd_solver_set_kappa(solver, 0), NSD_BAD_ARGUMENT, "kappa");
    assert_fails(nsd_solver_set_kappa(solver, NAN), NSD_BAD_ARGUMENT, "kappa");
    assert_fails(nsd_solver_set_gauge(solver, NULL), NSD_BAD_ARGUMENT, "NULL");
    assert_fails(nsd_solver_set_gauge(solver, longer), NSD_BAD_ARGUMENT, "4x4x4x8");
    if (has_fp64())
        assert_fails(nsd_solver_set_gauge(solver, rounded), NSD_UNSUPPORTED, "link_reals = 18");
    assert_ok(apply(x, b, false));
    assert_below(mismatch(gauge, &usual, b, x), 1e-14);
    nsd_gauge_destroy(longer);
    nsd_gauge_destroy(rounded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(m_and_its_adjoint), cmocka_unit_test(each_source_stops_on_its_own),
        cmocka_unit_test(options_last_for_one_solve), cmocka_unit_test(kappa_and_the_links_change),
        cmocka_unit_test(a_refused_change_changes_nothing)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
