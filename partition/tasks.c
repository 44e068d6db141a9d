/* The host half of cl/partition/tasks.clh. */
#define NSD_WATCHDOG /* for the longer form of nsd_task_launch */
#include "partition/tasks.h"

#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/sides.h"

#include <math.h>
#include <stdlib.h>

/* How much of a kernel's work fits in one launch under a watchdog. */
typedef struct {
    cl_kernel kernel; /* retained, so that no other kernel gets its address */
    double items;     /* work-items a launch; 0 until one was timed */
    cl_event timed;   /* a launch that has not been seen to end, or NULL */
    double timed_items, enqueued_at;
} pace;

typedef struct {
    cl_mem memory;
    cl_uint turn;
    bool knows_sides;
    pace paces[64]; /* of the latest kernels */
    unsigned paces_begun;
} queue_state;

static const char task_queue_key;

static void forget_pace(pace *known)
{
    nsd_release_event(&known->timed);
    nsd_release_kernel(known->kernel);
    *known = (pace){0};
}

static void release_queue(void *state)
{
    queue_state *queue = state;
    for (size_t i = 0; i < NSD_COUNT_OF(queue->paces); i++)
        forget_pace(&queue->paces[i]);
    if (queue->memory)
        clReleaseMemObject(queue->memory);
    free(queue);
}

/* Replaces the queue's memory; launches that use the old one keep it until they end. */
static nsd_status lay_out_queue(nsd_device *device, bool by_side, queue_state *queue)
{
    const nsd_sides *sides = NULL;
    if (by_side)
        NSD_TRY(nsd_sides_of(device, &sides));
    nsd_task_queue image = {0};
    for (unsigned unit = 0; unit < NSD_MAX_UNITS; unit++) {
        const cl_uchar side = sides && sides->info.found ? sides->side_of_unit[unit] : unit & 1;
        image.home_of_unit[unit] = nsd_partition_owns_unit(device, unit) ? side : NSD_FOREIGN_UNIT;
    }
    cl_int code;
    cl_mem memory =
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, sizeof image, &image, &code);
    NSD_TRY(nsd_opencl(code, "create a task queue"));
    if (queue->memory)
        clReleaseMemObject(queue->memory);
    queue->memory = memory;
    queue->turn = 0;
    queue->knows_sides = by_side;
    return NSD_OK;
}

static nsd_status queue_of(nsd_device *device, bool by_side, queue_state **queue)
{
    *queue = nsd_device_attached(device, &task_queue_key);
    if (!*queue) {
        *queue = calloc(1, sizeof **queue);
        NSD_REQUIRE_MEMORY(*queue);
        NSD_TRY(nsd_device_attach(device, &task_queue_key, *queue, release_queue));
    }
    if (!(*queue)->memory || (by_side && !(*queue)->knows_sides))
        return lay_out_queue(device, by_side, *queue);
    return NSD_OK;
}

/* Fills the units that the partition owns, and half of those that it shares. */
size_t nsd_resident_groups(const nsd_device *device, size_t group_size)
{
    const bool exclusive = nsd_partition_get_info(device)->isolation != NSD_LIMITED_GROUPS;
    const size_t units = device->info.compute_units;
    const size_t items = device->traits.resident_items / (exclusive ? 1 : 2);
    if (group_size > items)
        return nsd_max(1, units * items / group_size);
    return units * nsd_min(items / group_size, device->traits.resident_groups);
}

static size_t groups_to_launch(nsd_device *device, const nsd_tasks *tasks, size_t count)
{
    const size_t units = device->info.compute_units;
    const size_t allowed = tasks->groups_per_unit ? units * tasks->groups_per_unit : SIZE_MAX;
    const size_t wanted = nsd_min(count, allowed);
    const size_t resident = nsd_min(wanted, nsd_resident_groups(device, tasks->group_size));
    switch (nsd_partition_get_info(device)->isolation) {
    case NSD_OWN_UNITS:
        /* The driver deals groups to every unit of the whole device. */
        return nsd_device_root(device)->info.compute_units * nsd_divide_up(resident, units);
    case NSD_LIMITED_GROUPS:
        return resident;
    default:
        return wanted;
    }
}

/* Launches the tasks from `first` to before `end`. */
static nsd_status launch_range(nsd_device *device, cl_kernel kernel, queue_state *queue,
                               const nsd_tasks *tasks, size_t first, size_t end, cl_event *done)
{
    const nsd_task_launch launch = {(cl_uint)tasks->count,
                                    (cl_uint)(tasks->by_side ? tasks->on_side_0 : tasks->count),
                                    queue->turn, (cl_uint)first, (cl_uint)end};
    const bool watched = device->traits.max_launch_seconds > 0;
    const nsd_arg args[] = {NSD_ARG(queue->memory),
                            {watched ? sizeof launch : offsetof(nsd_task_launch, first), &launch}};
    cl_uint total = 0;
    NSD_TRY(nsd_opencl(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof total, &total, NULL),
                       "query a kernel"));
    NSD_REQUIRE(total >= 2 && !nsd_is_other_parameter(device, kernel, total - 1, "nsd_launch") &&
                    nsd_set_args(kernel, total - 2, args, 2) == NSD_OK,
                NSD_BAD_ARGUMENT, "a task kernel's parameters must end with NSD_TASKS");
    NSD_TRY(nsd_enqueue_kernel(device, kernel, groups_to_launch(device, tasks, end - first),
                               tasks->group_size,
                               &(nsd_ordering){.after = tasks->after, .done = done}));
    queue->turn = !queue->turn;
    return NSD_OK;
}

static pace *pace_of(queue_state *queue, cl_kernel kernel)
{
    for (size_t i = 0; i < NSD_COUNT_OF(queue->paces); i++)
        if (queue->paces[i].kernel == kernel)
            return &queue->paces[i];
    pace *oldest = &queue->paces[queue->paces_begun++ % NSD_COUNT_OF(queue->paces)];
    forget_pace(oldest);
    clRetainKernel(kernel);
    oldest->kernel = kernel;
    return oldest;
}

/* Never waits. Without the device's times, the time since the enqueue serves as an upper bound.
 * Growth is limited, because later tasks may cost more than those that were timed. */
static void update_pace(pace *known, double max_seconds)
{
    const double max_growth = 16;
    cl_int state = CL_QUEUED;
    if (known->timed)
        clGetEventInfo(known->timed, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        return;
    cl_ulong start = 0, end = 0;
    clGetEventProfilingInfo(known->timed, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(known->timed, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    const double seconds =
        end > start ? 1e-9 * (double)(end - start) : nsd_now() - known->enqueued_at;
    known->items = known->timed_items * fmin(max_seconds / seconds, max_growth);
    nsd_release_event(&known->timed);
}

/* Each launch gets as many tasks as have been seen to fit in the time allowed, and at least those
 * that are resident at once. A flush keeps the driver from submitting two launches as one. */
static nsd_status launch_in_pieces(nsd_device *device, cl_kernel kernel, queue_state *queue,
                                   const nsd_tasks *tasks)
{
    const size_t resident = nsd_resident_groups(device, tasks->group_size);
    pace *known = pace_of(queue, kernel);
    for (size_t first = 0, end = 0; end < tasks->count; first = end) {
        update_pace(known, device->traits.max_launch_seconds);
        const size_t waves = (size_t)known->items / tasks->group_size / resident;
        end = nsd_min(first + nsd_max(waves, 1) * resident, tasks->count);
        cl_event done = NULL;
        NSD_TRY(launch_range(device, kernel, queue, tasks, first, end, &done));
        if (!known->timed && end - first >= resident && clRetainEvent(done) == CL_SUCCESS)
            *known = (pace){kernel, known->items, done, (double)((end - first) * tasks->group_size),
                            nsd_now()};
        if (end == tasks->count && tasks->done)
            *tasks->done = done;
        else
            nsd_release_event(&done);
        if (end < tasks->count)
            NSD_TRY(nsd_opencl(clFlush(device->queue), "start a launch"));
    }
    return NSD_OK;
}

nsd_status nsd_enqueue_tasks(nsd_device *device, cl_kernel kernel, const nsd_tasks *tasks)
{
    NSD_REQUIRE_GIVEN(device && kernel);
    NSD_REQUIRE(tasks->count <= INT32_MAX && tasks->on_side_0 <= tasks->count && tasks->group_size,
                NSD_BAD_ARGUMENT, "cannot launch %zu tasks, %zu on side 0, in groups of %zu",
                tasks->count, tasks->on_side_0, tasks->group_size);
    if (tasks->count == 0)
        return NSD_OK;
    queue_state *queue;
    NSD_TRY(queue_of(device, tasks->by_side, &queue));
    if (device->traits.max_launch_seconds > 0)
        return launch_in_pieces(device, kernel, queue, tasks);
    return launch_range(device, kernel, queue, tasks, 0, tasks->count, tasks->done);
}
