/* nearside devices --check */
#include "tests/support/program.h"

#include <nearside/check.h>

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const program_run *run_crashing(const char *kernel, int number, const char *options)
{
    return run_shell("CRASH_AT=%s CRASH_SIGNAL=%d LD_PRELOAD=\"$LD_PRELOAD %s\" "
                     "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "
                     "$nearside devices --check %s",
                     kernel, number, CRASHING_DRIVER, options);
}

static int ask_for_driver(void **state)
{
    static char driver[256];
    const json_t *context =
        json_object_get(run_shell("$nearside devices --json")->document, "context");
    snprintf(driver, sizeof driver, "%s", text_at(context, "driver"));
    *state = driver;
    return 0;
}

static void every_check_has_a_row_and_none_fails(void **state)
{
    const program_run *run = run_shell("$nearside devices --check --json");
    unsigned count = 0;
    for (; nsd_check_name(count); count++) {
        const json_t *row = result_of(run, count);
        assert_string_equal(text_at(row, "name"), nsd_check_name(count));
        if (strcmp(text_at(row, "result"), "passed") != 0) {
            assert_string_equal(text_at(row, "result"), "unsupported");
            assert_true(*text_at(row, "reason"));
        }
    }
    assert_int_equal(json_array_size(json_object_get(run->document, "results")), count);
    assert_string_equal(text_at(result_named(run, "graphs"), "result"), "passed");
    assert_string_equal(text_at(json_object_get(run->document, "context"), "driver"), *state);
}

static void a_crash_costs_one_row(void **state)
{
    const program_run *run = run_crashing("check_greedy", SIGKILL, "");
    assert_refused(run, 1, "1 of ");
    assert_contains(run->out, *state);
    assert_contains(run->out, "\ntasks             passed");
    assert_contains(run->out, "\nscheduler         failed");
    assert_contains(run->out, "the process crashed: Killed\npaging-replay     passed");
}

/* The signal stands in for the alarm that ends a check that hangs. */
static void a_hang_costs_one_row_of_the_document(void **state)
{
    (void)state;
    const program_run *run = run_crashing("check_greedy", SIGALRM, "--json");
    assert_refused(run, 1, "1 of ");
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(run->document, "results"), index, row)
        if (strcmp(text_at(row, "name"), "scheduler") == 0)
            assert_contains(text_at(row, "reason"), "no result after");
    assert_true(index > 0 && !nsd_check_name((unsigned)index));
}

static void a_missing_device_is_refused(void **state)
{
    (void)state;
    assert_refused(run_shell("$nearside devices --check --device no-such-card"), 1, "no-such-card");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_check_has_a_row_and_none_fails),
        cmocka_unit_test(a_crash_costs_one_row),
        cmocka_unit_test(a_hang_costs_one_row_of_the_document),
        cmocka_unit_test(a_missing_device_is_refused),
    };
    return cmocka_run_group_tests(tests, ask_for_driver, NULL);
}
