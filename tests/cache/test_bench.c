/* `bench cache` gives every row, checked. */
#include "host/runtime/system.h"
#include "tests/support/program.h"

/* A scan reads 256 elements of 16 bytes from a page of 4 KiB, which misses once. */
#define SCAN (1 - 1.0 / 256)

/* The hit rates that follow from each access pattern. Reading ahead can only raise a scan's. */
static const struct {
    const char *name;
    double min, max;
} hit_rates[] = {
    /* No page is used twice, and the cache starts empty. */
    {"cache/random-read", 0, 0},
    {"cache/misses", 0, 0},
    {"cache/page-size/512", 0, 0},
    /* Of 327 rows in 2048 pages few share one, unless they are drawn by Zipf's law. */
    {"cache/gather/uniform", 0, 0.1},
    {"cache/gather/zipf", 0.2, 0.6},
    /* All the data is in the cache. */
    {"cache/hit", 1, 1},
    /* The cache can hold all 64 pages, so at most 64 of the 128 lookups miss. */
    {"cache/cache-size/262144", 0.5, 1},
    /* The cache starts empty, so at least one of the 65,536 accesses misses. */
    {"cache/stripes/1", SCAN, 1 - 1.0 / 65536},
    {"cache/stripes/2", SCAN, 1 - 1.0 / 65536},
    {"cache/stripes/4", SCAN, 1 - 1.0 / 65536},
    /* Hundreds of elements share a page, but one that is evicted early can miss a few times. */
    {"cache/vector-add", 0.98, 1 - 1e-6},
    {"cache/column-query", 0.98, 1 - 1e-6},
    {"cache/selectivity/100", 0.98, 1 - 1e-6},
    {"cache/graph/bfs", 0.98, 1 - 1e-6},
    {"cache/graph/components", 0.98, 1 - 1e-6},
};

static void every_row_is_checked(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench cache --quick --json");
    for (size_t i = 0; i < NSD_COUNT_OF(hit_rates); i++) {
        const char *name = hit_rates[i].name;
        const json_t *row = result_named(run, name);
        const double rate = number_at(row, "hit_rate");
        assert_that(json_is_true(json_object_get(row, "verified")), "%s is unchecked", name);
        assert_true(number_at(row, "value") > 0);
        assert_that(rate >= hit_rates[i].min && rate <= hit_rates[i].max, "%s hits %g", name, rate);
    }
    assert_true(number_at(result_named(run, "cache/hit"), "iops") == 0);
    assert_true(number_at(result_named(run, "cache/random-read"), "amplification") == 1);
    assert_true(number_at(result_named(run, "cache/cache-size/32768"), "hit_rate") <
                number_at(result_named(run, "cache/cache-size/262144"), "hit_rate"));
    assert_true(json_is_true(json_object_get(result_named(run, "cache/vector-add"), "headline")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_checked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
