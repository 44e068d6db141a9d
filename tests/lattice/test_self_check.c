/* A driver that miscompiles a lattice kernel is found out, and a good one is checked just once. */
#include "host/lattice/solver/check.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "host/runtime/self_check.h"
#include "tests/support/support.h"

#include <nearside/dslash.h>

#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *real_driver;
static const char *right_words, *wrong_words; /* of the same length */
static unsigned edits;

static cl_program miscompile(cl_context context, cl_uint count, const char **sources,
                             const size_t *lengths, cl_int *code)
{
    char *source = lengths ? strndup(*sources, *lengths) : strdup(*sources);
    char *found = strstr(source, right_words);
    if (found)
        memcpy(found, wrong_words, strlen(wrong_words)); // NOLINT(bugprone-not-null-*)
    edits += found != NULL;
    cl_program program = (real_driver->clCreateProgramWithSource)(
        context, count, (const char *[]){source}, NULL, code);
    free(source);
    return program;
}

static nsd_status check_dslash(nsd_device *device)
{
    return nsd_check_dslash(device, NSD_SINGLE);
}

static void assert_caught(nsd_status (*check)(nsd_device *), const char *right, const char *wrong)
{
    static cl_icd_dispatch broken;
    real_driver = nsd_dispatch;
    broken = *real_driver;
    broken.clCreateProgramWithSource = miscompile;
    right_words = right;
    wrong_words = wrong;
    edits = 0;
    nsd_device *device;
    nsd_use_dispatch(&broken);
    assert_ok(nsd_device_open(NULL, &device));
    const nsd_status status = check(device);
    nsd_use_dispatch(real_driver);
    assert_true(edits > 0);
    assert_fails(status, NSD_DEVICE_ERROR, nsd_device_get_info(device)->driver);
    nsd_device_close(device);
}

static void a_wrong_hop_is_caught(void **state)
{
    (void)state;
    assert_caught(check_dslash, "halo, settings, c, Z)", "halo, settings, c, Y)");
}

static void a_wrong_clover_term_is_caught(void **state)
{
    (void)state;
    assert_caught(nsd_check_solver, "mu, nu, i % 4)", "mu, nu, i % 3)");
}

static void a_pass_is_not_run_again(void **state)
{
    uint64_t launches[2];
    for (int run = 0; run < 2; run++) {
        const uint64_t before = nsd_count_total(NSD_COUNT_LAUNCHES);
        assert_ok(check_dslash(*state));
        launches[run] = nsd_count_total(NSD_COUNT_LAUNCHES) - before;
    }
    assert_true(launches[0] > 0);
    assert_int_equal(launches[1], 0);
}

/* There is room for the links, and none for the check's spinors. */
static void no_stencil_is_given_out_unchecked(void **state)
{
    (void)state;
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 4}};
    const nsd_dslash_options options = {.size = sizeof options, .precision = NSD_SINGLE};
    nsd_device *device;
    nsd_gauge *gauge;
    nsd_dslash *dslash;
    assert_ok(nsd_gauge_create_random(&lattice, 1, &gauge));
    assert_ok(nsd_device_open(NULL, &device));
    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    device->info.memory_bytes = nsd_device_bytes_in_use(device);
    nsd_dslash_destroy(dslash);
    nsd_self_check_ignore_passes(true);
    assert_fails(nsd_dslash_create(device, gauge, &options, &dslash), NSD_OUT_OF_MEMORY,
                 "a spinor field");
    nsd_self_check_ignore_passes(false);
    assert_null(dslash);
    nsd_device_close(device);
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wrong_hop_is_caught),
                                       cmocka_unit_test(a_wrong_clover_term_is_caught),
                                       cmocka_unit_test(a_pass_is_not_run_again),
                                       cmocka_unit_test(no_stencil_is_given_out_unchecked)};
    setenv("NEARSIDE_CACHE", "off", 1);
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
