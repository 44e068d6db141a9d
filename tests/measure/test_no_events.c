/* Where no event can be opened, or the build has no PAPI, everything still runs. */
#include "host/measure/tally.h"
#include "tests/measure/load.h"

#include <stdio.h>
#include <string.h>

static void figures_are_null_or_come_from_the_system(void **state)
{
    const loaded_region run = measure_load(
        *state, "cycles,PAPI_L1_DCM,perf::BRANCHES,perf::TASK-CLOCK,perf::PAGE-FAULTS,launches");
    const char *reason = HAS_PAPI ? "PAPI" : "this build has no PAPI";
    assert_withheld(run.region, "cycles", reason);
    assert_withheld(run.region, "PAPI_L1_DCM", reason);
    assert_withheld(run.region, "perf::BRANCHES", reason);
    const double seconds = measured(run.region, "cpu_seconds", "the operating system");
    assert_near(seconds / run.process_seconds, 1, 0.2);
    assert_near(1e-9 * measured(run.region, "perf::TASK-CLOCK", "the operating system") / seconds,
                1, 0.01);
    measured(run.region, "perf::PAGE-FAULTS", "the operating system");
    assert_true(measured(run.region, "launches", "nearside") == run.launches);
    nsd_region_destroy(run.region);
}

static void names_are_still_checked(void **state)
{
    (void)state;
    assert_fails(nsd_tally_check_names("instrucions"), NSD_BAD_ARGUMENT, "'instrucions'");
    char many[512] = "cycles";
    for (int i = 0; i < 16; i++)
        sprintf(many + strlen(many), ",sde:::other::event%d", i);
    assert_fails(nsd_tally_check_names(many), NSD_BAD_ARGUMENT, "at most 16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_are_null_or_come_from_the_system),
        cmocka_unit_test(names_are_still_checked),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
