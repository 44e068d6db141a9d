/* Stalled tasks are parked and resumed, under any policy and on partitions. */
#include "host/runtime/device.h"
#include "tests/schedule/gated.h"

#include <nearside/partition.h>

enum {
    TASKS = 3001
};

static const nsd_schedule schedules[] = {
    {.size = sizeof(nsd_schedule), .policy = NSD_PLAIN},
    {.size = sizeof(nsd_schedule),
     .policy = NSD_GTO,
     .slots = 3,
     .warps = 1,
     .group_size = 8,
     .batch = 3},
    {.size = sizeof(nsd_schedule), .policy = NSD_LRR, .slots = 2},
    {.size = sizeof(nsd_schedule), .policy = NSD_TWO_LEVEL, .slots = 4},
};

static void assert_replays(nsd_device *device, const nsd_schedule *schedule, size_t most_parked)
{
    const nsd_job_options options = {.state_bytes = GATED_STATE_BYTES,
                                     .patience = 1,
                                     .most_parked = most_parked,
                                     .serve = gated_open_further};
    gated test;
    gated_create(device, options, TASKS + 100, &test);
    assert_ok(nsd_job_run_as(test.job, TASKS, schedule));
    assert_int_equal(test.open_steps, GATED_MAX_STEPS);
    assert_each_step_once(&test, TASKS);
    gated_destroy(&test);
}

static void parked_tasks_resume_with_no_step_repeated(void **state)
{
    for (size_t i = 0; i < NSD_COUNT_OF(schedules); i++) {
        assert_replays(*state, &schedules[i], 0);
        assert_replays(*state, &schedules[i], 100);
    }
}

static void a_run_carries_on_under_another_policy(void **state)
{
    gated test;
    const nsd_job_progress *progress;
    gated_create(*state, (nsd_job_options){.state_bytes = GATED_STATE_BYTES}, TASKS, &test);
    assert_ok(nsd_job_begin(test.job, TASKS));
    assert_ok(nsd_job_advance(test.job, NULL, 1000));
    assert_ok(nsd_job_wait(test.job, &progress));
    assert_true(progress->begun == 1000 && progress->parked == 1000 && !progress->advanced);
    for (unsigned open = 1; open <= GATED_MAX_STEPS; open++) {
        assert_ok(gated_open_further(&test));
        assert_ok(nsd_job_advance(test.job, &schedules[open % NSD_COUNT_OF(schedules)], 2001));
        assert_ok(nsd_job_wait(test.job, &progress));
        assert_true(progress->advanced);
        assert_int_equal(progress->ended, 1 + open * (TASKS / GATED_MAX_STEPS));
        assert_int_equal(progress->parked, TASKS - progress->ended);
    }
    assert_each_step_once(&test, TASKS);
    gated_destroy(&test);
}

static nsd_status refuse(void *context)
{
    (void)context;
    return NSD_FAIL(NSD_IO_ERROR, "the disk is gone");
}

static void a_stall_that_never_ends_is_an_error(void **state)
{
    gated test;
    nsd_job_options options = {.state_bytes = GATED_STATE_BYTES, .stall_seconds = 0.02};
    gated_create(*state, options, TASKS, &test);
    for (size_t i = 0; i < NSD_COUNT_OF(schedules); i++)
        assert_fails(nsd_job_run_as(test.job, TASKS, &schedules[i]), NSD_DEVICE_ERROR,
                     "3001 tasks of 'gated' have been stalled");
    assert_each_step_once(&test, 0);
    gated_destroy(&test);

    options.serve = refuse;
    gated_create(*state, options, TASKS, &test);
    assert_fails(nsd_job_run_as(test.job, TASKS, NULL), NSD_IO_ERROR, "the disk is gone");
    gated_destroy(&test);
}

/* A device with sub-devices is also split in software. */
static void jobs_run_on_partitions(void **state)
{
    nsd_device *device = *state, *part;
    skip_unless(device->info.compute_units >= 2, "the device has one compute unit");
    const unsigned half = device->info.compute_units / 2;
    for (int kinds = device->info.sub_devices ? 2 : 1; kinds > 0; kinds--) {
        assert_ok(nsd_partition_by_counts(device, 1, &half, &part));
        assert_replays(part, &schedules[0], 0);
        assert_replays(part, &schedules[1], 0);
        nsd_device_close(part);
        device->info.sub_devices = false;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parked_tasks_resume_with_no_step_repeated),
        cmocka_unit_test(a_run_carries_on_under_another_policy),
        cmocka_unit_test(a_stall_that_never_ends_is_an_error),
        cmocka_unit_test(jobs_run_on_partitions),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
