/* The self-check of the task queue, and the public launches, which it guards. */
#include "partition/check.h"

#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/self_check.h"
#include "host/runtime/system.h"
#include "partition/tasks.h"

#include <nearside/partition.h>

#include <stdlib.h>

enum {
    EXTRA_TASKS = 37, /* beyond the resident groups, so that groups draw again */
    ON_SIDE_0 = 11,
    MAX_GROUP_SIZE = 8,
    /* Launches alternate between two sets of counters, and each clears the other's. */
    LAUNCHES = 4
};

typedef struct {
    nsd_device *device;
    bool by_side;
    const char *source;
    cl_kernel kernel;
    nsd_buffer *words;
    cl_uint *results; /* `words`, on the host */
} task_check;

static nsd_status launch_and_compare(task_check *check)
{
    nsd_device *device = check->device;
    const size_t items = nsd_min(MAX_GROUP_SIZE, device->info.max_group_size);
    const nsd_tasks tasks = {.count = nsd_resident_groups(device, items) + EXTRA_TASKS,
                             .group_size = items,
                             .by_side = check->by_side,
                             .on_side_0 = ON_SIDE_0};
    /* The last word belongs to no task. */
    const size_t bytes = (tasks.count + 1) * sizeof(cl_uint);
    cl_uint *words = check->results = malloc(bytes);
    NSD_REQUIRE_MEMORY(words);
    NSD_TRY(nsd_kernel_build(device, check->source, NULL, "check_tasks", &check->kernel));
    NSD_TRY(nsd_buffer_create(device, bytes, &check->words));
    cl_mem memory = nsd_buffer_mem(check->words);
    NSD_TRY(NSD_SET_ARGS(check->kernel, NSD_ARG(memory)));
    for (unsigned i = 0; i < LAUNCHES; i++)
        NSD_TRY(nsd_enqueue_tasks(device, check->kernel, &tasks));
    NSD_TRY(nsd_buffer_read(check->words, 0, bytes, words));
    for (size_t i = 0; i <= tasks.count; i++)
        NSD_REQUIRE(words[i] == (i < tasks.count ? LAUNCHES * items * (items + 1) / 2 : 0),
                    NSD_BAD_DATA, "task %zu did not run as often as it was launched", i);
    return NSD_OK;
}

static nsd_status run_check(void *context)
{
    task_check *check = context;
    const nsd_status status = launch_and_compare(check);
    nsd_buffer_destroy(check->words);
    nsd_release_kernel(check->kernel);
    free(check->results);
    return status;
}

nsd_status nsd_check_tasks(nsd_device *device, bool by_side)
{
    static const char plain[] = "#include <nearside/partition/check.cl>";
    static const char sided[] = "#define NSD_TASKS_BY_SIDE\n#include <nearside/partition/check.cl>";
    task_check check = {.device = device, .by_side = by_side, .source = by_side ? sided : plain};
    return nsd_self_check(device, "the task queue", check.source, run_check, &check);
}

nsd_status nsd_tasks_launch(nsd_device *device, cl_kernel kernel, size_t count, size_t group_size)
{
    NSD_REQUIRE_GIVEN(device && kernel);
    NSD_TRY(nsd_check_tasks(device, false));
    const nsd_tasks tasks = {.count = count, .group_size = group_size};
    return nsd_enqueue_tasks(device, kernel, &tasks);
}

nsd_status nsd_tasks_launch_by_side(nsd_device *device, cl_kernel kernel, size_t count,
                                    size_t on_side_0, size_t group_size)
{
    NSD_REQUIRE_GIVEN(device && kernel);
    NSD_TRY(nsd_check_tasks(device, true));
    const nsd_tasks tasks = {
        .count = count, .group_size = group_size, .by_side = true, .on_side_0 = on_side_0};
    return nsd_enqueue_tasks(device, kernel, &tasks);
}
