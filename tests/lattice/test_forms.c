/* Half precision, links in 8 reals and many right-hand sides, against the tests' own Dslash. */
#include "host/lattice/dirac/dslash.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "tests/lattice/plain_dslash.h"
#include "tests/support/made_up_sides.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITES = 4 * 4 * 4 * 6
};

static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 6}};

static const nsd_dslash_options eight_in_double = {
    .precision = NSD_DOUBLE, .link_reals = 8, .layout = NSD_LAYOUT_TILES};
static const nsd_dslash_options eight_in_half = {.size = sizeof eight_in_half,
                                                 .precision = NSD_HALF,
                                                 .link_reals = 8,
                                                 .layout = NSD_LAYOUT_TILES};

static void each_short_form(void **state)
{
    const nsd_dslash_options forms[] = {
        eight_in_double,
        eight_in_half,
        {.precision = NSD_SINGLE, .link_reals = 8, .time_boundary = NSD_ANTIPERIODIC},
        {.precision = NSD_HALF, .link_reals = 12, .time_boundary = NSD_DIRICHLET},
        {.precision = NSD_HALF, .link_reals = 18, .layout = NSD_LAYOUT_TILES, .twist = {0, 1}},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(forms); i++)
        if (forms[i].precision != NSD_DOUBLE || has_fp64())
            assert_int_equal(
                assert_random_matches_plain(*state, lattice.extent, forms[i]).link_reals,
                forms[i].link_reals);
}

/* A cyclic permutation with phases that are twelfth roots of unity, after a turn of the first two
 * colours by `angle`. The usual 8-real forms divide by zero on these at an angle of 0. */
static void make_awkward_link(unsigned n, double angle, double complex link[3][3])
{
    const double turn[3][3] = {
        {cos(angle), sin(angle), 0}, {-sin(angle), cos(angle), 0}, {0, 0, 1}};
    const double first = n % 12, second = n / 12 % 12, phases[3] = {first, second, -first - second};
    for (unsigned row = 0; row < 3; row++)
        for (unsigned column = 0; column < 3; column++)
            link[row][column] =
                cexp(I * M_PI * phases[row] / 6) * turn[(row + n / 144) % 3][column];
}

static nsd_gauge *gauge_of(site_links *links)
{
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_from(&lattice, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &gauge));
    return gauge;
}

static void assert_link_reals(nsd_device *device, nsd_gauge *gauge, unsigned in_double,
                              unsigned in_half)
{
    if (has_fp64())
        assert_int_equal(assert_matches_plain(device, gauge, gauge, eight_in_double).link_reals,
                         in_double);
    assert_int_equal(assert_matches_plain(device, gauge, gauge, eight_in_half).link_reals, in_half);
    nsd_gauge_destroy(gauge);
}

static void eight_reals_have_no_singular_point(void **state)
{
    static site_links links[SITES];
    const double angles[] = {0, 1e-160, 1e-8, 1e-3, M_PI / 2, M_PI};
    nsd_gauge *unit;
    assert_ok(nsd_gauge_create_unit(&lattice, &unit));
    assert_link_reals(*state, unit, 8, 8);
    for (size_t i = 0; i < NSD_COUNT_OF(angles); i++) {
        for (unsigned n = 0; n < 4 * SITES; n++)
            make_awkward_link(n, angles[i], links[n / 4][n % 4]);
        assert_link_reals(*state, gauge_of(links), 8, 8);
    }
}

static void eight_reals_give_way_to_accuracy(void **state)
{
    nsd_gauge *random = random_gauge(lattice.extent, 2);
    site_links *links = links_of(random);
    /* Row 2 still follows from the others, but row 0 is too long. */
    for (int column = 0; column < 3; column++)
        for (int row = 0; row < 3; row += 2)
            links[5][1][row][column] *= 1 + 1e-9;
    assert_link_reals(*state, gauge_of(links), 12, 8);
    for (size_t site = SITES - 4 * 4 * 4; site < SITES; site++)
        memset(links[site][3], 0, sizeof links[site][3]);
    assert_link_reals(*state, gauge_of(links), 12, 12);
    free(links);
    nsd_gauge_destroy(random);
}

static void half_precision_has_a_scale_at_each_site(void **state)
{
    nsd_gauge *gauge = random_gauge(lattice.extent, 3);
    site_spinor *in = random_spinors(SITES, 1);
    nsd_dslash *dslash;
    for (size_t i = 0; i < (size_t)12 * SITES; i++)
        in[i / 12][i / 3 % 4][i % 3] *= pow(1e-8, (int)(i / 12 / 64) - 3);
    assert_ok(nsd_dslash_create(*state, gauge, &eight_in_half, &dslash));
    site_spinor *expected = plain_dslash(gauge, &eight_in_half, in, false);
    site_spinor *got = library_dslash(dslash, in, SITES, false);
    for (size_t site = 0; site < SITES; site++)
        assert_below(relative_difference(got + site, expected + site, 1), 4e-4);
    free(got);

    in[0][1][2] = NAN;
    got = library_dslash(dslash, in, SITES, false);
    assert_true(isnan(creal(got[1][0][0])) && !isnan(creal(got[2][0][0])));
    free(got);
    free(expected);
    free(in);
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
}

static void many_right_hand_sides_under_each_placement(void **state)
{
    nsd_dslash_options options = {.precision = NSD_HALF, .link_reals = 12, .rhs = 5};
    assert_int_equal(assert_random_matches_plain(*state, lattice.extent, options).rhs, 5);
    options = eight_in_half;
    options.rhs = 3;
    options.placement = NSD_PLACE_PARTITIONS;
    assert_random_matches_plain(*state, lattice.extent, options);
    options.placement = NSD_PLACE_SIDES;
    nsd_device *sided = open_device_with_sides();
    assert_random_matches_plain(sided, lattice.extent, options);
    nsd_device_close(sided);

    nsd_gauge *gauge = random_gauge(lattice.extent, 1);
    nsd_dslash *refused;
    options.rhs = NSD_MAX_RHS + 1;
    assert_fails(nsd_dslash_create(*state, gauge, &options, &refused), NSD_BAD_ARGUMENT, "limit");
    nsd_gauge_destroy(gauge);
}

static void bricks_and_shared_links_change_no_result(void **state)
{
    const nsd_site_order order = {1 << 16, {16, 4, 2, 2}};
    const nsd_stencil_tuning tuning = {64, 32, 2, &order, 1, 0};
    nsd_dslash_options options = eight_in_half;
    options.rhs = 4;
    nsd_gauge *gauge = random_gauge((unsigned[]){16, 6, 12, 2}, 1);
    nsd_dslash *dslash;
    assert_ok(nsd_dslash_create(*state, gauge, &options, &dslash));
    assert_ok(nsd_dslash_build(dslash, tuning));
    assert_passes_own_check(dslash, gauge, 1);
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
}

/* Only a GPU's kernel has a fixed shape, so a CPU poses as one. */
static void one_kernel_runs_every_order(void **state)
{
    const nsd_site_order orders[] = {{0}, {1 << 14, {0}}, {1 << 15, {8, 4, 2, 1}}};
    nsd_device *device = *state;
    const bool specializes = device->traits.specialize_kernels;
    nsd_gauge *gauge = random_gauge((unsigned[]){16, 16, 16, 4}, 1);
    nsd_dslash *dslash;
    assert_ok(nsd_dslash_create(device, gauge, &eight_in_half, &dslash));
    device->traits.specialize_kernels = true;
    cl_program programs[NSD_COUNT_OF(orders)];
    for (unsigned i = 0; i < NSD_COUNT_OF(orders); i++) {
        assert_ok(nsd_dslash_build(
            dslash, (nsd_stencil_tuning){.orders = orders, .order_count = 3, .order = i}));
        assert_passes_own_check(dslash, gauge, 1);
        clGetKernelInfo(dslash->stencils[0].kernels[NSD_INTERIOR].kernel, CL_KERNEL_PROGRAM,
                        sizeof(cl_program), &programs[i], NULL);
        assert_ptr_equal(programs[i], programs[0]);
    }
    assert_ok(
        nsd_dslash_build(dslash, (nsd_stencil_tuning){.orders = orders + 2, .order_count = 1}));
    assert_passes_own_check(dslash, gauge, 1);
    device->traits.specialize_kernels = specializes;
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_short_form),
        cmocka_unit_test(eight_reals_have_no_singular_point),
        cmocka_unit_test(eight_reals_give_way_to_accuracy),
        cmocka_unit_test(half_precision_has_a_scale_at_each_site),
        cmocka_unit_test(many_right_hand_sides_under_each_placement),
        cmocka_unit_test(bricks_and_shared_links_change_no_result),
        cmocka_unit_test(one_kernel_runs_every_order),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
