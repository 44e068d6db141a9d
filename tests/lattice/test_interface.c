/* Host arrays, the fused form, the built-in check, and refusals. */
#include "host/runtime/device.h"
#include "tests/lattice/plain_dslash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITES = 6 * 4 * 10 * 2
};

static const unsigned extent[4] = {6, 4, 10, 2};

static nsd_dslash_options widest = NSD_DSLASH_OPTIONS_INIT;
static nsd_device *device;
static nsd_gauge *gauge;
static nsd_dslash *dslash;
static nsd_spinor *even, *odd, *other_even;

static int set_up(void **state)
{
    (void)state;
    assert_ok(nsd_device_open(NULL, &device));
    widest.precision = widest_precision();
    gauge = random_gauge(extent, 1);
    assert_ok(nsd_dslash_create(device, gauge, &widest, &dslash));
    assert_ok(nsd_spinor_create(dslash, NSD_EVEN, &even));
    assert_ok(nsd_spinor_create(dslash, NSD_ODD, &odd));
    assert_ok(nsd_spinor_create(dslash, NSD_EVEN, &other_even));
    return 0;
}

/* In the most awkward order that is allowed. */
static int tear_down(void **state)
{
    (void)state;
    nsd_device_close(device);
    nsd_gauge_destroy(gauge);
    nsd_dslash_destroy(dslash);
    nsd_spinor_destroy(even);
    nsd_spinor_destroy(odd);
    nsd_spinor_destroy(other_even);
    return 0;
}

static bool is_odd(size_t site)
{
    unsigned at[4];
    plain_coordinates(extent, site, at);
    return (at[0] + at[1] + at[2] + at[3]) % 2;
}

static void host_orders_are_as_documented(void **state)
{
    (void)state;
    static site_spinor qdp[SITES], back[SITES];
    static float half[SITES / 2][24];
    site_spinor *psi = random_spinors(SITES, 1);
    for (size_t i = 0; !has_fp64() && i < (size_t)24 * SITES; i++)
        ((double *)psi)[i] = (float)((double *)psi)[i];
    assert_ok(nsd_spinor_upload(odd, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_ok(nsd_spinor_download(odd, qdp, NSD_ORDER_QDP, NSD_DOUBLE));
    assert_ok(nsd_spinor_download(odd, half, NSD_ORDER_ONE_PARITY, NSD_SINGLE));
    assert_ok(nsd_spinor_upload(even, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_ok(nsd_spinor_download(even, qdp, NSD_ORDER_MILC, NSD_DOUBLE));
    for (size_t site = 0; site < SITES; site++) {
        assert_memory_equal(qdp[(is_odd(site) ? SITES / 2 : 0) + site / 2], psi[site], sizeof *psi);
        assert_true(!is_odd(site) || half[site / 2][23] == (float)cimag(psi[site][3][2]));
    }
    assert_ok(nsd_spinor_upload(other_even, qdp, NSD_ORDER_QDP, NSD_DOUBLE));
    assert_ok(nsd_spinor_upload(odd, half, NSD_ORDER_ONE_PARITY, NSD_SINGLE));
    assert_ok(nsd_spinor_download(other_even, back, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_ok(nsd_spinor_download(odd, back, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_below(relative_difference(back, psi, SITES), 1e-7);
    free(psi);
}

static void xpay_is_x_plus_a_d_y(void **state)
{
    (void)state;
    site_spinor *psi = random_spinors(SITES, 2), *got = random_spinors(SITES, 3);
    for (int dagger = 0; dagger < 2; dagger++) {
        site_spinor *expected = library_dslash(dslash, psi, SITES, dagger);
        for (size_t i = 0; i < (size_t)12 * SITES; i++) {
            const size_t site = i / 12, spin = i / 3 % 4, colour = i % 3;
            double complex *number = &expected[site][spin][colour];
            *number =
                is_odd(site) ? got[site][spin][colour] : psi[site][spin][colour] - 0.3 * *number;
        }
        nsd_spinor *out = dagger ? even : other_even;
        assert_ok(nsd_spinor_upload(even, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        assert_ok(nsd_spinor_upload(odd, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        assert_ok(nsd_dslash_xpay(dslash, out, even, -0.3, odd, dagger));
        assert_ok(nsd_spinor_download(out, got, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        assert_below(relative_difference(got, expected, SITES), has_fp64() ? 1e-14 : 1e-6);
        free(expected);
    }
    free(psi);
    free(got);
}

static double checked_error(void)
{
    double error;
    uint64_t sites;
    assert_ok(nsd_dslash_check(even, gauge, 7, &error, &sites));
    assert_int_equal(sites, SITES / 2);
    return error;
}

static void the_check_can_fail(void **state)
{
    (void)state;
    const double rounding = has_fp64() ? 1e-13 : 1e-6, damage = has_fp64() ? 1e-6 : 1;
    static double out[SITES / 2 * 24];
    double norm2, expected = 0;
    assert_ok(nsd_spinor_randomize(odd, 7));
    assert_ok(nsd_dslash_apply(dslash, even, odd, false));
    assert_below(checked_error(), rounding);
    assert_ok(nsd_spinor_norm2(even, &norm2));
    assert_ok(nsd_spinor_download(even, out, NSD_ORDER_ONE_PARITY, NSD_DOUBLE));
    for (size_t i = 0; i < NSD_COUNT_OF(out); i++)
        expected += out[i] * out[i];
    assert_near(norm2 / expected, 1, 1e-13);

    out[1234] += damage;
    assert_ok(nsd_spinor_upload(even, out, NSD_ORDER_ONE_PARITY, NSD_DOUBLE));
    assert_near(checked_error(), damage / sqrt(norm2), 10 * rounding);
    out[99] = INFINITY;
    assert_ok(nsd_spinor_upload(even, out, NSD_ORDER_ONE_PARITY, NSD_DOUBLE));
    assert_true(isnan(checked_error()));
}

static void inexact_links_are_kept_whole(void **state)
{
    (void)state;
    static float rounded[SITES * 72];
    nsd_lattice lattice = NSD_LATTICE_INIT;
    nsd_gauge *inexact;
    memcpy(lattice.extent, extent, sizeof extent);
    assert_ok(nsd_gauge_copy_to(gauge, rounded, NSD_ORDER_QDP, NSD_SINGLE));
    assert_ok(nsd_gauge_create_from(&lattice, rounded, NSD_ORDER_QDP, NSD_SINGLE, &inexact));
    nsd_dslash_options options = {.precision = NSD_DOUBLE, .link_reals = 12};
    if (has_fp64())
        assert_int_equal(assert_matches_plain(device, inexact, inexact, options).link_reals, 18);
    options.precision = NSD_SINGLE;
    assert_int_equal(assert_matches_plain(device, inexact, inexact, options).link_reals, 12);
    nsd_gauge_destroy(inexact);
}

static void wrong_spinors_are_refused(void **state)
{
    (void)state;
    nsd_dslash *second;
    assert_fails(nsd_dslash_apply(dslash, even, other_even, false), NSD_BAD_ARGUMENT, "parity");
    assert_fails(nsd_dslash_xpay(dslash, even, odd, 1, odd, false), NSD_BAD_ARGUMENT, "parity");
    assert_fails(nsd_dslash_apply(dslash, even, NULL, false), NSD_BAD_ARGUMENT, "NULL");
    assert_ok(nsd_dslash_create(device, gauge, &widest, &second));
    assert_fails(nsd_dslash_apply(second, even, odd, false), NSD_BAD_ARGUMENT, "another operator");
    nsd_dslash_destroy(second);
}

static void what_a_device_lacks_is_named(void **state)
{
    (void)state;
    nsd_device *poor;
    nsd_dslash *refused;
    assert_ok(nsd_device_open(NULL, &poor));
    poor->info.max_buffer_bytes = 1 << 14;
    assert_fails(nsd_dslash_create(poor, gauge, &widest, &refused), NSD_OUT_OF_MEMORY,
                 "in one buffer");
    poor->info.memory_bytes = 1 << 14;
    assert_fails(nsd_dslash_create(poor, gauge, &widest, &refused), NSD_OUT_OF_MEMORY,
                 "16.0 KiB free");
    poor->info.fp64 = false;
    const nsd_dslash_options in_double = {.size = sizeof in_double, .precision = NSD_DOUBLE};
    assert_fails(nsd_dslash_create(poor, gauge, &in_double, &refused), NSD_UNSUPPORTED,
                 "no double precision");
    assert_null(refused);
    assert_int_equal(nsd_device_bytes_in_use(poor), 0);
    nsd_device_close(poor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_orders_are_as_documented),
        cmocka_unit_test(xpay_is_x_plus_a_d_y),
        cmocka_unit_test(the_check_can_fail),
        cmocka_unit_test(inexact_links_are_kept_whole),
        cmocka_unit_test(wrong_spinors_are_refused),
        cmocka_unit_test(what_a_device_lacks_is_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
