/* Regions, with whatever counters this machine has. */
#include "host/measure/busy.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "tests/measure/load.h"

#include <stdlib.h>

static void cpu_time_is_the_whole_process(void **state)
{
    const loaded_region run = measure_load(*state, "launches");
    assert_near(measured(run.region, "cpu_seconds", "all") / run.process_seconds, 1, 0.2);
    assert_true(measured(run.region, "launches", "nearside") == run.launches);
    const double seconds = measured(run.region, "seconds", "clock");
    const double device_seconds = measured(run.region, "device_seconds", "OpenCL");
    assert_true(seconds >= 0.3 && device_seconds > 0);
    assert_below(device_seconds, 1.01 * seconds);
    assert_fails(nsd_region_end(run.region), NSD_BAD_ARGUMENT, "already ended");
    nsd_region_destroy(run.region);
}

static double event_seconds(cl_event *event)
{
    cl_ulong start = 0, end = 0;
    clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    nsd_release_event(event);
    return 1e-9 * (double)(end - start);
}

static void a_region_covers_partitions_but_not_their_siblings(void **state)
{
    nsd_device *device = *state, *parts[2];
    nsd_region *whole, *busy, *idle;
    for (unsigned i = 0; i < 2; i++)
        assert_ok(nsd_device_open_part(device, device->id, i, &parts[i]));
    load work = load_create(parts[0], 1000000);
    assert_ok(nsd_region_begin(device, NULL, &whole));
    assert_ok(nsd_region_begin(parts[0], NULL, &busy));
    assert_ok(nsd_region_begin(parts[1], NULL, &idle));
    cl_event done;
    assert_ok(nsd_enqueue_kernel(parts[0], work.kernel, 4, 1, &(nsd_ordering){.done = &done}));
    nsd_device_close(parts[0]);
    nsd_device_close(parts[1]);

    assert_ok(nsd_region_end(whole));
    const double kernel_seconds = event_seconds(&done);
    assert_ok(nsd_region_end(idle));
    assert_ok(nsd_region_end(busy));
    assert_true(kernel_seconds > 0);
    assert_near(measured(whole, "device_seconds", "OpenCL"), kernel_seconds, 1e-12);
    assert_near(measured(busy, "device_seconds", "OpenCL"), kernel_seconds, 1e-12);
    assert_withheld(idle, "device_seconds", "no launch");
    load_destroy(&work);
    nsd_region_destroy(whole);
    nsd_region_destroy(busy);
    nsd_region_destroy(idle);
}

static void overlapping_commands_count_once_in_little_memory(void **state)
{
    (void)state;
    const int64_t rounds = 100000, intervals[][2] = {{30, 60}, {10, 40}, {35, 45}, {80, 90}};
    nsd_busy_time busy = {0};
    for (int64_t now = 0; now < 100 * rounds; now += 100)
        for (size_t i = 0; i < NSD_COUNT_OF(intervals); i++)
            nsd_busy_add(&busy, &(nsd_timed_command){.is_work = true,
                                                     .timed = true,
                                                     .queued = now,
                                                     .start = now + intervals[i][0],
                                                     .end = now + intervals[i][1]});
    nsd_figure_slot seconds;
    nsd_figure_name(&seconds, "device_seconds");
    nsd_busy_total(&busy, &seconds);
    assert_near(seconds.shown.value, 60e-9 * (double)rounds, 1e-12);
    assert_true(busy.capacity < 1000);
    free(busy.open);
}

static void a_queue_without_times_is_a_reason(void **state)
{
    const nsd_device *device = *state;
    cl_command_queue queue = clCreateCommandQueue(device->context, device->id, 0, NULL);
    nsd_device *wrapped;
    assert_ok(nsd_device_wrap(device->context, queue, &wrapped));
    const loaded_region run = measure_load(wrapped, NULL);
    assert_withheld(run.region, "device_seconds", "CL_QUEUE_PROFILING_ENABLE");
    nsd_region_destroy(run.region);
    nsd_device_close(wrapped);
    clReleaseCommandQueue(queue);
}

static void the_hosts_cycles_never_pass_for_a_gpus(void **state)
{
    nsd_device *device = *state;
    const nsd_traits traits = device->traits;
    nsd_region *region;
    device->traits.on_host = false;
    assert_ok(nsd_region_begin(device, NULL, &region));
    device->traits = traits;
    assert_withheld(region, "seconds", "not ended");
    assert_ok(nsd_region_end(region));
    assert_withheld(region, "cycles", "host's cores");
    measured(region, "cpu_seconds", "not the device");
    nsd_region_destroy(region);
}

static void skipped_figures_are_absent(void **state)
{
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.skip_counters = options.skip_device_time = options.skip_energy = true;
    nsd_region *region;
    assert_ok(nsd_region_begin(*state, &options, &region));
    assert_string_equal(nsd_region_figure(region, 0)->name, "seconds");
    assert_null(nsd_region_figure(region, 1));
    assert_null(nsd_region_find(region, "joules"));
    nsd_region_destroy(region);
}

static void wrong_counter_names_are_refused(void **state)
{
    static const char *const wrong[][2] = {{"cycles,cycels", "'cycels'"},
                                           {"cycles,", "''"},
                                           {"", "''"},
                                           {"sde:::nearside::lunches", "lunches"}};
    for (size_t i = 0; i < NSD_COUNT_OF(wrong); i++) {
        nsd_region_options options = NSD_REGION_OPTIONS_INIT;
        options.counters = wrong[i][0];
        nsd_region *region;
        assert_fails(nsd_region_begin(*state, &options, &region), NSD_BAD_ARGUMENT, wrong[i][1]);
        assert_null(region);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_time_is_the_whole_process),
        cmocka_unit_test(a_region_covers_partitions_but_not_their_siblings),
        cmocka_unit_test(overlapping_commands_count_once_in_little_memory),
        cmocka_unit_test(a_queue_without_times_is_a_reason),
        cmocka_unit_test(the_hosts_cycles_never_pass_for_a_gpus),
        cmocka_unit_test(skipped_figures_are_absent),
        cmocka_unit_test(wrong_counter_names_are_refused),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
