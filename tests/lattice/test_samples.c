/* The Dslash on other codes' configurations. */
#include "host/runtime/device.h"
#include "tests/lattice/plain_dslash.h"

#include <stdio.h>
#include <string.h>

static void assert_sample(nsd_device *device, const char *name, bool needs_lattice)
{
    const nsd_lattice four = {.size = sizeof four, .extent = {4, 4, 4, 4}};
    char path[300];
    nsd_gauge *gauge;
    snprintf(path, sizeof path, "gauge/%s", name);
    assert_ok(nsd_gauge_load(sample_path(path).chars, needs_lattice ? &four : NULL, NULL, &gauge));
    for (nsd_precision precision = NSD_SINGLE; precision <= widest_precision(); precision++)
        assert_matches_plain(device, gauge, gauge,
                             (nsd_dslash_options){.precision = precision,
                                                  .link_reals = 12,
                                                  .time_boundary = NSD_ANTIPERIODIC});
    nsd_gauge_destroy(gauge);
}

static void every_readable_sample(void **state)
{
    FILE *list = fopen(sample_path("gauge/EXPECTED.tsv").chars, "r");
    assert_non_null(list);
    char name[256], outcome[64];
    unsigned tried = 0;
    while (fscanf(list, " %255[^\t]\t%63[^\t]%*[^\n]", name, outcome) == 2) {
        const bool needs_lattice = strcmp(outcome, "needs --lattice") == 0;
        if (needs_lattice || strcmp(outcome, "read") == 0) {
            assert_sample(*state, name, needs_lattice);
            tried++;
        }
    }
    fclose(list);
    assert_true(tried >= 15);
}

static void the_same_without_vendor_extras(void **state)
{
    nsd_device_forgo_extras(*state);
    every_readable_sample(state);
}

int main(void)
{
    require_samples();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_readable_sample),
        cmocka_unit_test(the_same_without_vendor_extras),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
