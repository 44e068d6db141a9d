/* PAPI: the events that the library publishes, and those that it reads on a simulated PMU. */
#include "host/measure/tally.h"
#include "host/runtime/counters.h"
#include "tests/measure/load.h"
#include "tests/measure/mock_pmu.h"

#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static void a_papi_tool_reads_the_librarys_totals(void **state)
{
    int set = PAPI_NULL;
    assert_int_equal(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    assert_int_equal(PAPI_create_eventset(&set), PAPI_OK);
    for (nsd_count_kind kind = 0; kind < NSD_COUNT_KINDS; kind++) {
        char name[PAPI_MAX_STR_LEN];
        snprintf(name, sizeof name, "sde:::nearside::%s", nsd_count_name(kind));
        assert_int_equal(PAPI_add_named_event(set, name), PAPI_OK);
    }
    load work = load_create(*state, 1);
    char bytes[40];
    long long counts[NSD_COUNT_KINDS];
    assert_int_equal(PAPI_start(set), PAPI_OK);
    for (int i = 0; i < 3; i++)
        assert_ok(nsd_kernel_launch(*state, work.kernel, 1, 1));
    assert_ok(nsd_buffer_read(work.output, 0, sizeof bytes, bytes));
    assert_int_equal(PAPI_stop(set, counts), PAPI_OK);
    assert_int_equal(counts[NSD_COUNT_LAUNCHES], 3);
    assert_int_equal(counts[NSD_COUNT_BYTES_TO_HOST], sizeof bytes);
    assert_int_equal(counts[NSD_COUNT_BYTES_TO_DEVICE], 0);
    load_destroy(&work);
}

static void a_region_reads_software_defined_events(void **state)
{
    const loaded_region run = measure_load(*state, "sde:::nearside::launches,sde:::other::thing");
    assert_true(measured(run.region, "sde:::nearside::launches", "PAPI") == run.launches);
    assert_withheld(run.region, "sde:::other::thing", "nothing publishes");
    nsd_region_destroy(run.region);
}

/* The simulation needs the kernel's software events, which a sandbox may deny. */
static void require_simulation(const nsd_device *device)
{
    nsd_events *events = NULL;
    mock_pmu = PMU_SIMULATED;
    const nsd_status status = nsd_events_add(&events, "perf::TASK-CLOCK", 0);
    nsd_events_destroy(events);
    skip_unless(status == NSD_OK && nsd_device_get_info(device)->type == NSD_DEVICE_CPU,
                "this needs a CPU device, and the kernel's software events");
}

static void hardware_events_cover_the_workers(void **state)
{
    require_simulation(*state);
    const loaded_region run = measure_load(*state, NULL);
    assert_below(run.caller_seconds, 0.5 * run.process_seconds);
    assert_near(measured(run.region, "cpu_seconds", "PAPI perf::TASK-CLOCK") / run.process_seconds,
                1, 0.2);
    static const char *const defaults[] = {"cycles", "instructions", "cache_misses"};
    for (size_t i = 0; i < NSD_COUNT_OF(defaults); i++)
        assert_near(1e-9 * measured(run.region, defaults[i], "PAPI") / run.process_seconds, 1, 0.2);
    nsd_region_destroy(run.region);
}

static void two_names_may_mean_one_event(void **state)
{
    require_simulation(*state);
    const loaded_region run = measure_load(*state, "perf::PAGE-FAULTS,perf::TASK-CLOCK");
    assert_near(1e-9 * measured(run.region, "perf::TASK-CLOCK", "PAPI"),
                measured(run.region, "cpu_seconds", "PAPI"), 1e-9);
    nsd_region_destroy(run.region);
}

static void the_callers_count_is_never_passed_off(void **state)
{
    require_simulation(*state);
    mock_pmu = PMU_SOFTWARE_ONLY;
    const loaded_region run = measure_load(*state, "cycles,perf::MINOR-FAULTS");
    assert_withheld(run.region, "cycles", "no hardware counters");
    assert_withheld(run.region, "perf::MINOR-FAULTS", "cannot attach");
    assert_near(measured(run.region, "cpu_seconds", "operating system") / run.process_seconds, 1,
                0.2);
    nsd_region_destroy(run.region);
}

static void an_inner_region_leaves_the_outer_its_counters(void **state)
{
    require_simulation(*state);
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.counters = "cycles,sde:::nearside::launches";
    nsd_region *outer;
    assert_ok(nsd_region_begin(*state, &options, &outer));
    const loaded_region inner = measure_load(*state, options.counters);
    assert_withheld(inner.region, "sde:::nearside::launches", "already counting");
    assert_near(measured(inner.region, "cpu_seconds", "all") / inner.process_seconds, 1, 0.2);
    nsd_region_destroy(inner.region);
    assert_ok(nsd_region_end(outer));
    assert_below(0.8 * inner.process_seconds, 1e-9 * measured(outer, "cycles", "PAPI"));
    assert_true(measured(outer, "sde:::nearside::launches", "PAPI") == inner.launches + 1);
    nsd_region_destroy(outer);
}

static void *spin_and_end(void *region)
{
    struct timespec used = {0};
    while (used.tv_nsec < 100000000)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return nsd_region_end(region) == NSD_OK ? region : NULL;
}

static void a_new_thread_is_counted_and_may_end_the_region(void **state)
{
    require_simulation(*state);
    nsd_region *region;
    pthread_t thread;
    void *ended;
    assert_ok(nsd_region_begin(*state, NULL, &region));
    assert_int_equal(pthread_create(&thread, NULL, spin_and_end, region), 0);
    assert_int_equal(pthread_join(thread, &ended), 0);
    assert_non_null(ended);
    assert_below(0.08, measured(region, "cpu_seconds", "PAPI"));
    nsd_region_destroy(region);
}

static void misspelt_events_are_refused(void **state)
{
    assert_fails(nsd_tally_check_names("PAPI_TOT_CYCLES"), NSD_BAD_ARGUMENT, "'PAPI_TOT_CYCLES'");
    require_simulation(*state);
    assert_fails(nsd_tally_check_names("perf::CYKLES"), NSD_BAD_ARGUMENT, "'perf::CYKLES'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_papi_tool_reads_the_librarys_totals),
        cmocka_unit_test(a_region_reads_software_defined_events),
        cmocka_unit_test(hardware_events_cover_the_workers),
        cmocka_unit_test(two_names_may_mean_one_event),
        cmocka_unit_test(the_callers_count_is_never_passed_off),
        cmocka_unit_test(an_inner_region_leaves_the_outer_its_counters),
        cmocka_unit_test(a_new_thread_is_counted_and_may_end_the_region),
        cmocka_unit_test(misspelt_events_are_refused),
    };
    mock_pmu = PMU_SIMULATED;
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
