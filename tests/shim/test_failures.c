/* Each allocation and enqueue of each job fails in turn. The job then ends with an error that has a
 * message, or finds another way to the right result, and nothing is left behind.
 *
 * SHIM_REPEATS=N fails the first N calls from each place, and not just the first. */
#include "tests/shim/jobs.h"
#include "tests/shim/shim.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LONGEST_RUN_SECONDS = 200
};

/* Opening a device is the same for every job, so only one job sweeps that. After a failed self-test
 * the others would compile all their kernels again, without vendor extras. */
static nsd_status run_in_sweep(device_job job)
{
    nsd_device *device;
    if (job == measure_a_kernel)
        shim_begin_run();
    NSD_TRY(nsd_device_open("cpu", &device));
    if (job != measure_a_kernel)
        shim_begin_run();
    const nsd_status status = job(device);
    nsd_device_close(device);
    return status;
}

/* Tells whether a call was left to fail. */
static bool run_with_a_failure(device_job job, unsigned *errors)
{
    nsd_set_error("%s", "");
    alarm(LONGEST_RUN_SECONDS);
    const nsd_status status = run_in_sweep(job);
    const char *call = shim_end_run();
    alarm(0);
    assert_that(call || status == NSD_OK, "with no failure: %s", nsd_last_error());
    assert_that(status == NSD_OK || (*nsd_last_error() && status != NSD_BAD_ARGUMENT),
                "a failed %s gives status %d and '%s'", call, status, nsd_last_error());
    assert_that(!shim_unbalanced(), "after a failed %s ('%s') the %s are unbalanced", call,
                nsd_last_error(), shim_unbalanced());
    *errors += status != NSD_OK;
    return call;
}

static void sweep(device_job job, shim_plan plan)
{
    const char *repeats = getenv("SHIM_REPEATS");
    unsigned runs = 0, errors = 0;
    plan.repeats = repeats ? (unsigned)strtoul(repeats, NULL, 10) : 1;
    shim_begin_sweep(plan);
    while (run_with_a_failure(job, &errors))
        runs++;
    printf("%u %s failures gave %u errors\n", runs, plan.lasting ? "lasting" : "single", errors);
    assert_true(errors > 0);
}

static void each_call_fails_in_turn(void **state)
{
    const device_job job = *(device_job *)*state;
    shim_end_run();
    assert_ok(run_on_fresh_device(job));
    /* A cached program that fails to load is compiled again, slowly, so only one job tests that. */
    sweep(job, (shim_plan){.spared = job == measure_a_kernel ? NULL : "clCreateProgramWithBinary"});
    sweep(job, (shim_plan){.lasting = true});
}

#define SWEEP(job)                                                                                 \
    {                                                                                              \
        .name = #job, .test_func = each_call_fails_in_turn, .initial_state = &(device_job){job},   \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SWEEP(measure_a_kernel),
        SWEEP(run_tasks_on_partitions),
        SWEEP(schedule_steps),
        SWEEP(tune_a_kernel),
        SWEEP(count_into_a_file),
        SWEEP(add_and_gather_rows),
        SWEEP(count_into_a_file_by_replay),
        SWEEP(count_into_managed_memory),
        SWEEP(share_a_pointer),
        SWEEP(traverse_a_graph),
        SWEEP(apply_the_dslash),
        SWEEP(apply_the_dslash_on_partitions),
        SWEEP(solve_a_system),
    };
    require_cpu_device();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
