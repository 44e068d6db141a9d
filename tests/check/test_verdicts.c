/* What is remembered of a self-check, and for whom. */
#include "host/runtime/device.h"
#include "host/runtime/self_check.h"
#include "tests/support/program.h"

#include <stdio.h>
#include <stdlib.h>

static const char code[] = "#include <nearside/partition/tasks.clh>";
static unsigned runs;
static nsd_status verdict;

static nsd_status counted_check(void *context)
{
    (void)context;
    runs++;
    return verdict == NSD_OK ? NSD_OK : NSD_FAIL(verdict, "2 and 2 made 5");
}

/* A partition remembers nothing but the cache folder, as a new process does, and is quick to open.
 */
static nsd_device *newly_opened(nsd_device *device)
{
    nsd_device *fresh;
    assert_ok(nsd_device_open_part(device, device->id, 0, &fresh));
    return fresh;
}

/* How often a passing check runs on a new device with this driver, when it is asked for twice. */
static unsigned runs_anew(nsd_device *device, const char *driver, const char *family,
                          const char *source)
{
    nsd_device *fresh = newly_opened(device);
    if (driver)
        snprintf(fresh->info.driver, sizeof fresh->info.driver, "%s", driver);
    runs = 0;
    verdict = NSD_OK;
    for (int i = 0; i < 2; i++)
        assert_ok(nsd_self_check(fresh, family, source, counted_check, NULL));
    nsd_device_close(fresh);
    return runs;
}

static void use_cache(const char *name)
{
    setenv("NEARSIDE_CACHE", scratch_path(name).chars, 1);
}

static void a_pass_holds_for_its_driver_family_and_code(void **state)
{
    use_cache("keys");
    for (unsigned expected = 2; expected-- > 0;) {
        assert_int_equal(runs_anew(*state, NULL, "sums", code), expected);
        assert_int_equal(runs_anew(*state, "another driver", "sums", code), expected);
        assert_int_equal(runs_anew(*state, NULL, "products", code), expected);
        assert_int_equal(runs_anew(*state, NULL, "sums", "#define OTHER"), expected);
    }
    /* A header that the code includes only through another is in the key. */
    assert_int_equal(run_shell("grep -q nsd_task_counters $NEARSIDE_CACHE/*.passed")->status, 0);
}

static void only_a_whole_pass_of_this_version_is_trusted(void **state)
{
    static const char *const damages[] = {"truncate -s -1", "truncate -s +1", "truncate -s 0",
                                          "sed -i '1s/self-check 1/self-check 2/'"};
    use_cache("damage");
    assert_int_equal(runs_anew(*state, NULL, "sums", code), 1);
    for (size_t i = 0; i < NSD_COUNT_OF(damages); i++) {
        assert_int_equal(run_shell("%s $NEARSIDE_CACHE/*.passed", damages[i])->status, 0);
        assert_int_equal(runs_anew(*state, NULL, "sums", code), 1);
        assert_int_equal(runs_anew(*state, NULL, "sums", code), 0);
    }
}

static void without_a_cache_each_device_checks_once(void **state)
{
    setenv("NEARSIDE_CACHE", "off", 1);
    for (int i = 0; i < 2; i++)
        assert_int_equal(runs_anew(*state, NULL, "sums", code), 1);
}

static void only_a_wrong_result_erases_a_pass(void **state)
{
    nsd_device *device = *state;
    use_cache("failures");
    assert_int_equal(runs_anew(device, NULL, "sums", code), 1);
    nsd_self_check_ignore_passes(true);
    verdict = NSD_OUT_OF_MEMORY;
    assert_fails(nsd_self_check(device, "sums", code, counted_check, NULL), verdict, "made 5");
    nsd_self_check_ignore_passes(false);
    assert_true(nsd_self_check_passed(device, "sums", code));

    verdict = NSD_BAD_DATA;
    assert_fails(nsd_self_check_run(device, "sums", code, counted_check, NULL), NSD_DEVICE_ERROR,
                 "self-check of sums, 2 and 2 made 5");
    assert_fails(nsd_self_check(device, "sums", code, counted_check, NULL), NSD_DEVICE_ERROR,
                 device->info.driver);
    assert_int_equal(runs_anew(device, NULL, "sums", code), 1);
}

static nsd_status check_within_itself(void *device)
{
    runs++;
    return nsd_self_check(device, "nests", code, check_within_itself, device);
}

static void a_check_does_not_start_itself(void **state)
{
    use_cache("nested");
    runs = 0;
    assert_ok(nsd_self_check(*state, "nests", code, check_within_itself, *state));
    assert_int_equal(runs, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_holds_for_its_driver_family_and_code),
        cmocka_unit_test(only_a_whole_pass_of_this_version_is_trusted),
        cmocka_unit_test(without_a_cache_each_device_checks_once),
        cmocka_unit_test(only_a_wrong_result_erases_a_pass),
        cmocka_unit_test(a_check_does_not_start_itself),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
