#include "host/schedule/slice.h"

#include "cl/schedule/protocol.clh"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/schedule/setting.h"
#include "partition/tasks.h"

/* Indices in a slice are 32 bits wide, and need room to be rounded up to whole draws. */
#define MAX_SLICE_TASKS ((size_t)1 << 30)

_Static_assert(sizeof(unsigned long) == sizeof(cl_ulong), "nsd_slice_range needs a 64-bit host");

/* Updates the progress with the last launch's result. It waits only if tasks can stall. */
static nsd_status collect(nsd_job *job)
{
    if (!job->in_flight)
        return NSD_OK;
    nsd_slice_result tally = {0};
    if (nsd_job_stalls(job))
        NSD_TRY(nsd_buffer_read(job->parking.tally, 0, sizeof tally, &tally));
    nsd_job_progress *progress = &job->progress;
    const uint64_t ended = progress->begun - tally.parked;
    progress->advanced = tally.advanced || ended > progress->ended;
    progress->ended = ended;
    progress->parked = tally.parked;
    job->in_flight = false;
    return NSD_OK;
}

static nsd_status make_room_to_park(nsd_job *job, size_t tasks)
{
    static const nsd_slice_result nothing;
    nsd_parking *parking = &job->parking;
    nsd_buffer **states = &parking->lots[parking->turn];
    const size_t bytes = tasks * job->options.state_bytes;
    if (!parking->tally)
        NSD_TRY(nsd_buffer_create(job->device, sizeof nothing, &parking->tally));
    if (!*states || nsd_buffer_size(*states) < bytes) {
        nsd_buffer_destroy(*states);
        NSD_TRY(nsd_buffer_create(job->device, bytes, states));
    }
    return nsd_enqueue_write(job->device, nsd_buffer_mem(parking->tally), 0, sizeof nothing,
                             &nothing, NULL);
}

nsd_status nsd_slice_variant(nsd_job *job, const nsd_slice *slice, nsd_variant **variant)
{
    if (slice->profile)
        return nsd_job_variant(job, (nsd_label){"-DNSD_PROFILE"}, variant);
    return nsd_job_variant(
        job, nsd_schedule_options(job->device, slice->schedule, nsd_job_stalls(job)), variant);
}

static size_t group_size_for(const nsd_job *job, const nsd_schedule *schedule,
                             const nsd_variant *variant)
{
    if (schedule->group_size)
        return schedule->group_size;
    const bool given = schedule->policy == NSD_PLAIN && job->options.group_size;
    return nsd_min(given ? job->options.group_size : nsd_default_group_size(job->device, schedule),
                   variant->max_group_size);
}

static nsd_status enqueue(nsd_job *job, const nsd_slice *slice, size_t total)
{
    nsd_variant *variant;
    NSD_TRY(nsd_slice_variant(job, slice, &variant));
    NSD_TRY(nsd_job_pass_args(job, variant));
    const nsd_schedule *schedule = slice->schedule;
    const size_t group_size = group_size_for(job, schedule, variant);
    const size_t batch =
        nsd_batch_size(job->device, schedule, nsd_job_stalls(job), group_size, total);
    const nsd_slice_range record = {job->progress.begun, (cl_uint)job->progress.parked,
                                    (cl_uint)total, (cl_uint)batch, job->options.patience};
    const nsd_parking *parking = &job->parking;
    cl_mem resume = nsd_buffer_mem(parking->lots[!parking->turn]);
    cl_mem park = nsd_buffer_mem(parking->lots[parking->turn]);
    cl_mem tally = nsd_buffer_mem(parking->tally), profile = nsd_buffer_mem(slice->profile);
    const nsd_arg args[NSD_SCHEDULE_PARAMETERS - NSD_QUEUE_PARAMETERS] = {
        NSD_ARG(resume), NSD_ARG(park), NSD_ARG(tally), NSD_ARG(profile), NSD_ARG(record)};
    NSD_REQUIRE(nsd_set_args(variant->kernel, job->arg_count, args, NSD_COUNT_OF(args)) == NSD_OK,
                NSD_BAD_ARGUMENT, "the parameters of '%s' must end with NSD_SCHEDULE", job->name);
    const nsd_tasks draws = {.count = nsd_divide_up(total, batch * group_size),
                             .group_size = group_size,
                             .groups_per_unit = nsd_groups_per_unit(schedule, group_size),
                             .done = nsd_stopwatch_event(slice->watch)};
    nsd_stopwatch_note_launch(slice->watch, total, &variant->largest_launch);
    return nsd_enqueue_tasks(job->device, variant->kernel, &draws);
}

nsd_status nsd_launch_slice(nsd_job *job, const nsd_slice *slice)
{
    NSD_TRY(collect(job));
    nsd_job_progress *progress = &job->progress;
    const size_t room = nsd_job_stalls(job) ? job->options.most_parked : MAX_SLICE_TASKS;
    const size_t fresh =
        nsd_min(nsd_min(slice->new_tasks, job->count - progress->begun), room - progress->parked);
    const size_t total = progress->parked + fresh;
    progress->advanced = false;
    if (total == 0)
        return NSD_OK;
    if (nsd_job_stalls(job))
        NSD_TRY(make_room_to_park(job, total));
    NSD_TRY(enqueue(job, slice, total));
    progress->begun += fresh;
    job->parking.turn = !job->parking.turn;
    job->in_flight = true;
    return NSD_OK;
}

/* `stuck_since` is when launches stopped advancing, or 0. */
static nsd_status serve_parked(nsd_job *job, double *stuck_since)
{
    const nsd_job_options *options = &job->options;
    if (job->progress.advanced)
        *stuck_since = 0;
    else if (*stuck_since == 0)
        *stuck_since = nsd_now();
    else
        NSD_REQUIRE(nsd_now() - *stuck_since < options->stall_seconds, NSD_DEVICE_ERROR,
                    "%ju tasks of '%s' have been stalled for %g s", (uintmax_t)job->progress.parked,
                    job->name, options->stall_seconds);
    return job->progress.parked && options->serve ? options->serve(options->serve_context) : NSD_OK;
}

nsd_status nsd_run_until(nsd_job *job, const nsd_schedule *schedule, uint64_t end,
                         nsd_stopwatch *watch)
{
    double stuck_since = 0;
    NSD_TRY(collect(job));
    while (job->progress.ended < end) {
        NSD_TRY(serve_parked(job, &stuck_since));
        const uint64_t begun = nsd_min(job->progress.begun, end);
        NSD_TRY(nsd_launch_slice(
            job, &(nsd_slice){.schedule = schedule, .new_tasks = end - begun, .watch = watch}));
        NSD_TRY(collect(job));
    }
    return NSD_OK;
}

nsd_status nsd_job_begin(nsd_job *job, uint64_t count)
{
    NSD_REQUIRE_GIVEN(job);
    job->count = count;
    job->progress = (nsd_job_progress){.advanced = true};
    job->in_flight = false;
    return NSD_OK;
}

nsd_status nsd_job_run_as(nsd_job *job, uint64_t count, const nsd_schedule *schedule)
{
    nsd_schedule taken;
    NSD_TRY(nsd_take_schedule(schedule, &taken));
    NSD_TRY(nsd_job_begin(job, count));
    return nsd_run_until(job, &taken, count, NULL);
}

nsd_status nsd_job_advance(nsd_job *job, const nsd_schedule *schedule, uint64_t new_tasks)
{
    NSD_REQUIRE_GIVEN(job);
    nsd_schedule taken;
    NSD_TRY(nsd_take_schedule(schedule, &taken));
    NSD_TRY(nsd_launch_slice(job, &(nsd_slice){.schedule = &taken, .new_tasks = new_tasks}));
    return nsd_opencl(clFlush(job->device->queue), "start a launch");
}

nsd_status nsd_job_wait(nsd_job *job, const nsd_job_progress **progress)
{
    NSD_REQUIRE_GIVEN(job && progress);
    *progress = &job->progress;
    NSD_TRY(collect(job));
    return nsd_device_finish(job->device);
}
