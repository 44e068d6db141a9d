/* `bench cache` gives every row, checked. */
#include "host/runtime/system.h"
#include "tests/support/program.h"

static void every_row_is_checked(void **state)
{
    static const char *const names[] = {
        "cache/random-read",   "cache/hit",       "cache/vector-add",        "cache/column-query",
        "cache/graph/bfs",     "cache/misses",    "cache/graph/components",  "cache/stripes/4",
        "cache/page-size/512", "cache/stripes/2", "cache/cache-size/262144", "cache/stripes/1"};
    (void)state;
    const program_run *run = run_shell("$nearside bench cache --quick --json");
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++) {
        const json_t *row = result_named(run, names[i]);
        assert_that(json_is_true(json_object_get(row, "verified")), "%s is unchecked", names[i]);
        assert_true(number_at(row, "value") > 0 && number_at(row, "hit_rate") <= 1);
    }
    const json_t *hit = result_named(run, "cache/hit");
    assert_true(number_at(hit, "hit_rate") == 1 && number_at(hit, "iops") == 0);
    const json_t *random = result_named(run, "cache/random-read");
    assert_true(number_at(random, "hit_rate") == 0 && number_at(random, "amplification") == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_checked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
