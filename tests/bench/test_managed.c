/* `bench managed` gives every row, checked, and leads with whole workloads. */
#include "tests/support/program.h"

#include <stdio.h>
#include <string.h>

static const json_t *checked_row(const program_run *run, const char *name)
{
    const json_t *row = result_named(run, name);
    assert_that(json_is_true(json_object_get(row, "verified")), "%s is unchecked", name);
    assert_true(number_at(row, "ratio") > 0);
    assert_null(json_object_get(row, "verdict"));
    return row;
}

/* A quick move is of 2 MiB, all in one direction. */
static void assert_moved(const program_run *run, const char *name, bool to_host)
{
    const json_t *row = checked_row(run, name);
    if (strcmp(text_at(row, "memory"), "shared") == 0)
        return;
    assert_near(number_at(row, "managed_bytes_to_host") / (2 << 20), to_host, 0.25);
    assert_near(number_at(row, "managed_bytes_to_device") / (2 << 20), !to_host, 0.25);
    assert_null(json_object_get(row, "headline"));
}

static void every_row_is_checked(void **state)
{
    static const char *const workloads[] = {"sort", "streaming", "random", "ping-pong"};
    static const char *const hints[] = {"no-hint",     "prefetch",      "read-mostly",
                                        "prefer-host", "prefer-device", "accessed-by"};
    (void)state;
    const program_run *run = run_shell("$nearside bench managed --quick --json");
    for (size_t i = 0; i < NSD_COUNT_OF(workloads); i++)
        for (size_t hint = 0; hint < NSD_COUNT_OF(hints); hint++) {
            char name[64];
            snprintf(name, sizeof name, "managed/%s/%s", workloads[i], hints[hint]);
            assert_int_equal(json_is_true(json_object_get(checked_row(run, name), "headline")),
                             hint == 0);
        }
    assert_moved(run, "managed/move/on-demand/to-device", false);
    assert_moved(run, "managed/move/on-demand/to-host", true);
    assert_moved(run, "managed/move/prefetch/to-device", false);
    assert_moved(run, "managed/move/prefetch/to-host", true);
    assert_null(json_object_get(checked_row(run, "managed/on-demand"), "headline"));
    checked_row(run, "managed/prefetch");
    checked_row(run, "managed/resident");
    checked_row(run, "managed/tree/build");
    checked_row(run, "managed/tree/launch");
    checked_row(run, "managed/oversubscribed/accessed-by");
    assert_true(number_at(checked_row(run, "managed/oversubscribed"), "managed_evictions") > 0);
    assert_true(number_at(checked_row(run, "managed/oversubscribed/replay"), "managed_evictions") >
                0);
}

static void the_table_leads_with_the_headline_and_has_no_verdict(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench managed --quick --only ping-pong");
    const char *headline = strstr(run->out, "\nheadline "), *others = strstr(run->out, "\ncase ");
    const char *row = strstr(run->out, "managed/ping-pong/no-hint");
    assert_that(headline && row && others && headline < row && row < others, "%s", run->out);
    assert_false(strstr(run->out, " lost") || strstr(run->out, " won") ||
                 strstr(run->out, " tied") || strstr(run->out, " noisy"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_checked),
        cmocka_unit_test(the_table_leads_with_the_headline_and_has_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
