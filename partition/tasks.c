/* The host half of cl/partition/tasks.clh. */
#include "partition/tasks.h"

#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/sides.h"

#include <stdlib.h>

typedef struct {
    cl_mem memory;
    cl_uint turn;
    bool knows_sides;
} queue_state;

static const char task_queue_key;

static void release_queue(void *state)
{
    queue_state *queue = state;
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
    *queue = (queue_state){.memory = memory, .knows_sides = by_side};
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

static size_t groups_to_launch(nsd_device *device, const nsd_tasks *tasks)
{
    const size_t units = device->info.compute_units;
    const size_t allowed = tasks->groups_per_unit ? units * tasks->groups_per_unit : SIZE_MAX;
    const size_t wanted = nsd_min(tasks->count, allowed);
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

static nsd_status set_task_args(cl_kernel kernel, const queue_state *queue, const nsd_tasks *tasks)
{
    const nsd_task_launch launch = {(cl_uint)tasks->count,
                                    (cl_uint)(tasks->by_side ? tasks->on_side_0 : tasks->count),
                                    queue->turn};
    const nsd_arg args[] = {NSD_ARG(queue->memory), NSD_ARG(launch)};
    cl_uint total = 0;
    NSD_TRY(nsd_opencl(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof total, &total, NULL),
                       "query a kernel"));
    NSD_REQUIRE(total >= 2 && nsd_set_args(kernel, total - 2, args, 2) == NSD_OK, NSD_BAD_ARGUMENT,
                "a task kernel's parameters must end with NSD_TASKS");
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
    NSD_TRY(set_task_args(kernel, queue, tasks));
    const nsd_ordering ordering = {.after = tasks->after, .done = tasks->done};
    NSD_TRY(nsd_enqueue_kernel(device, kernel, groups_to_launch(device, tasks), tasks->group_size,
                               &ordering));
    queue->turn = !queue->turn;
    return NSD_OK;
}

nsd_status nsd_tasks_launch(nsd_device *device, cl_kernel kernel, size_t count, size_t group_size)
{
    const nsd_tasks tasks = {.count = count, .group_size = group_size};
    return nsd_enqueue_tasks(device, kernel, &tasks);
}

nsd_status nsd_tasks_launch_by_side(nsd_device *device, cl_kernel kernel, size_t count,
                                    size_t on_side_0, size_t group_size)
{
    const nsd_tasks tasks = {
        .count = count, .group_size = group_size, .by_side = true, .on_side_0 = on_side_0};
    return nsd_enqueue_tasks(device, kernel, &tasks);
}
