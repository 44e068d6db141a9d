/* The self-check of the scheduler, and nsd_job_create(), which it guards. */
#include "host/schedule/check.h"

#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/self_check.h"
#include "host/schedule/job.h"
#include "host/tune/tuner.h"

#include <stdlib.h>

enum {
    MIN_TASKS = 1501,
    BATCH = 8,
    /* As in cl/schedule/check.cl. */
    MAX_STEPS = 4,
    SLOTS = 4,
    ACTIVE = 2
};

typedef struct {
    nsd_device *device;
    const char *source;
    cl_uint tasks;
    cl_uint *results; /* `sums`, on the host */
    nsd_buffer *sums;
    nsd_job *job;
} policy_check;

static cl_uint sum_of_task(cl_uint number)
{
    cl_uint sum = 1;
    for (cl_uint step = 0; step <= number % MAX_STEPS; step++)
        sum = 3 * sum + number;
    return sum;
}

/* Each launch lets the tasks take one more step, so a quarter of them end and the rest park. */
static nsd_status run_tasks(nsd_job *job, cl_uint tasks, const nsd_schedule *schedule)
{
    NSD_TRY(nsd_job_begin(job, tasks));
    uint64_t ended = 0;
    for (cl_uint open = 1; open <= MAX_STEPS; open++) {
        const nsd_job_progress *progress;
        NSD_TRY(nsd_job_set_arg(job, 1, sizeof open, &open));
        NSD_TRY(nsd_job_advance(job, schedule, tasks));
        NSD_TRY(nsd_job_wait(job, &progress));
        ended += (tasks + MAX_STEPS - open) / MAX_STEPS;
        NSD_REQUIRE(progress->ended == ended, NSD_BAD_DATA,
                    "the %s policy parked %ju tasks instead of %ju",
                    nsd_policy_name(schedule->policy), (uintmax_t)progress->parked,
                    (uintmax_t)(tasks - ended));
    }
    return NSD_OK;
}

static nsd_status check_policy(policy_check *check, const char *kernel, nsd_policy policy)
{
    const nsd_job_options options = {.size = sizeof options, .state_bytes = 16, .patience = 4};
    const nsd_schedule schedule = {.size = sizeof schedule,
                                   .policy = policy,
                                   .slots = SLOTS,
                                   .active = ACTIVE,
                                   .warps = check->device->traits.resident_groups > 1,
                                   .batch = BATCH};
    cl_uint *sums = check->results = calloc(check->tasks, sizeof *sums);
    const size_t bytes = check->tasks * sizeof *sums;
    NSD_REQUIRE_MEMORY(sums);
    NSD_TRY(nsd_buffer_create(check->device, bytes, &check->sums));
    NSD_TRY(nsd_job_create_unchecked(check->device, check->source, kernel, &options, &check->job));
    check->job->has_own_policy = true;
    NSD_TRY(nsd_job_set_buffer(check->job, 0, check->sums));
    NSD_TRY(run_tasks(check->job, check->tasks, &schedule));
    NSD_TRY(nsd_buffer_read(check->sums, 0, bytes, sums));
    for (cl_uint i = 0; i < check->tasks; i++)
        NSD_REQUIRE(sums[i] == sum_of_task(i), NSD_BAD_DATA,
                    "task %u gave %u instead of %u under the %s policy", i, sums[i], sum_of_task(i),
                    nsd_policy_name(policy));
    return NSD_OK;
}

static nsd_status run_check(void *context)
{
    static const struct {
        const char *kernel;
        nsd_policy policy;
    } cases[] = {
        {"check_plain", NSD_PLAIN}, {"check_greedy", NSD_GTO}, {"check_turns", NSD_TWO_LEVEL}};
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < NSD_COUNT_OF(cases) && status == NSD_OK; i++) {
        policy_check check = *(const policy_check *)context;
        status = check_policy(&check, cases[i].kernel, cases[i].policy);
        nsd_job_destroy(check.job);
        nsd_buffer_destroy(check.sums);
        free(check.results);
    }
    return status;
}

nsd_status nsd_check_scheduler(nsd_device *device)
{
    static const char serial[] = "#include <nearside/schedule/check.cl>";
    static const char resident[] =
        "#define NSD_TASKS_RESIDENT\n#include <nearside/schedule/check.cl>";
    policy_check check = {.device = device, .source = serial, .tasks = MIN_TASKS};
    /* More tasks than one warp a unit takes at once, so that resident groups draw the rest. */
    if (device->traits.resident_groups > 1) {
        check.source = resident;
        check.tasks += device->info.compute_units * NSD_WARP_ITEMS * BATCH;
    }
    return nsd_self_check(device, "the scheduler", check.source, run_check, &check);
}

nsd_status nsd_job_create(nsd_device *device, const char *source, const char *name,
                          const nsd_job_options *options, nsd_job **job)
{
    NSD_REQUIRE_GIVEN(job);
    *job = NULL;
    NSD_REQUIRE_GIVEN(device && source && name);
    NSD_TRY(nsd_job_create_unchecked(device, source, name, options, job));
    const nsd_status status = nsd_check_scheduler(device);
    if (status != NSD_OK) {
        nsd_job_destroy(*job);
        *job = NULL;
    }
    return status;
}
