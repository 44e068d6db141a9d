#include "host/schedule/ordinary/resident.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/ordinary/pieces.h"
#include "host/schedule/ordinary/ptx.h"
#include "host/schedule/ordinary/ptx_loop.h"
#include "partition/split.h"
#include "partition/tasks.h"

#include <stdlib.h>
#include <string.h>

/* What the launches of one queue share. */
typedef struct {
    cl_mem counter;
    uint32_t own_units[NSD_MAX_UNITS / 32];
} queue_state;

static const char state_key;

static nsd_status create_counter(const nsd_device *device, cl_mem *counter)
{
    cl_ulong zero = 0;
    cl_int code;
    *counter = clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, &code);
    return nsd_opencl(code, "create a counter");
}

static void release_state(void *state)
{
    clReleaseMemObject(((queue_state *)state)->counter);
    free(state);
}

static nsd_status attach_state(nsd_device *device)
{
    queue_state *state = calloc(1, sizeof *state);
    NSD_REQUIRE_MEMORY(state);
    for (unsigned unit = 0; unit < NSD_MAX_UNITS; unit++)
        state->own_units[unit / 32] |= (uint32_t)nsd_partition_owns_unit(device, unit) << unit % 32;
    const nsd_status status = create_counter(device, &state->counter);
    if (status != NSD_OK)
        free(state);
    return status == NSD_OK ? nsd_device_attach(device, &state_key, state, release_state) : status;
}

/* A program's threads may share a queue. */
static nsd_status state_of(nsd_device *device, const queue_state **state)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const nsd_status status =
        nsd_device_attached(device, &state_key) ? NSD_OK : attach_state(device);
    *state = nsd_device_attached(device, &state_key);
    pthread_mutex_unlock(&lock);
    return status;
}

/* OpenCL C 2.0 allows them, and NVIDIA need not report their size. */
static bool has_global_variables(const nsd_code *code, const char *ptx)
{
    return (strstr(code->options, "CL2.") || strstr(code->options, "CL3.") || !*code->source) &&
           (strstr(ptx, "\n.global ") || strstr(ptx, "\n.visible .global "));
}

static nsd_status write_ptx(const nsd_code *code, const nsd_kernel_form *form, nsd_text *ptx)
{
    (void)form;
    char *binary;
    nsd_status status = nsd_code_binary(code, &binary);
    if (status == NSD_OK && has_global_variables(code, binary))
        status = NSD_FAIL(NSD_UNSUPPORTED, "its program may have global variables");
    if (status == NSD_OK)
        status = nsd_ptx_make_resident(binary, code->name, ptx);
    free(binary);
    return status;
}

static uint32_t floor_log(size_t value)
{
    return value > 1 ? 63 - (uint32_t)__builtin_clzll(value) : 0;
}

/* Granlund and Montgomery's division by a constant. */
static nsd_divider divider_for(size_t divisor)
{
    const uint32_t shift = floor_log(2 * divisor - 1);
    const uint64_t excess = (UINT64_C(1) << shift) - divisor;
    return (nsd_divider){(uint32_t)divisor, (uint32_t)((excess << 32) / divisor + 1), shift};
}

/* A draw for each task would slow short ones, so most come in batches. The last come singly, so
 * that all groups end together. */
static void plan_tickets(size_t tasks, size_t workers, size_t group_size, nsd_resident_plan *plan)
{
    const size_t wanted = nsd_max(4, 1024 / group_size);
    plan->batch_log = floor_log(nsd_min(wanted, tasks / workers / 3));
    const size_t singles = nsd_min(tasks, workers << plan->batch_log);
    const size_t batches = (tasks - singles) >> plan->batch_log;
    plan->batches = (uint32_t)batches;
    plan->tickets = (uint32_t)(tasks - (batches << plan->batch_log) + batches);
}

static nsd_status make_plan(nsd_device *device, const nsd_ndrange *range,
                            const nsd_launch_setting *setting, nsd_resident_plan *plan)
{
    size_t groups[3], tasks = 1, group_size = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        groups[axis] = range->items[axis] / range->group[axis];
        tasks *= groups[axis];
        group_size *= range->group[axis];
    }
    NSD_REQUIRE(tasks <= INT32_MAX, NSD_UNSUPPORTED, "it has over 2^31 work-groups");
    const size_t units = device->info.compute_units;
    size_t per_unit = nsd_divide_up(nsd_min(tasks, nsd_resident_groups(device, group_size)), units);
    if (setting->resident)
        per_unit = nsd_min(per_unit, setting->resident);
    /* The driver deals groups to every unit of the whole device. */
    *plan = (nsd_resident_plan){
        .launched = (uint32_t)(per_unit * nsd_device_root(device)->info.compute_units),
        .x = divider_for(groups[0]),
        .y = divider_for(groups[1]),
        .groups_z = (uint32_t)groups[2]};
    while (2U << plan->rows_log <= setting->rows && groups[1] % (2U << plan->rows_log) == 0)
        plan->rows_log++;
    plan_tickets(tasks, per_unit * units, group_size, plan);
    return NSD_OK;
}

static nsd_status enqueue(nsd_ordinary_launch *launch, const nsd_ndrange *range, cl_mem counter,
                          const nsd_resident_plan *plan)
{
    nsd_code *code = launch->code;
    NSD_TRY(nsd_code_set_arguments(code, &code->resident, launch->arguments));
    cl_kernel kernel = code->resident.kernel;
    const nsd_arg own[] = {NSD_ARG(counter), NSD_ARG(*plan)};
    NSD_TRY(nsd_set_args(kernel, code->argument_count, own, NSD_COUNT_OF(own)));
    nsd_ndrange resident = *range;
    memcpy(resident.items, range->group, sizeof resident.items);
    resident.items[0] *= plan->launched;
    return nsd_enqueue_part(launch, kernel, &resident, true);
}

nsd_status nsd_launch_resident(nsd_ordinary_launch *launch, const nsd_ndrange *range,
                               const nsd_launch_setting *setting)
{
    const queue_state *state;
    nsd_resident_plan plan;
    NSD_TRY(nsd_code_build_form(launch->code, &launch->code->resident, true, write_ptx));
    NSD_TRY(state_of(launch->device, &state));
    NSD_TRY(make_plan(launch->device, range, setting, &plan));
    memcpy(plan.own_units, state->own_units, sizeof plan.own_units);
    if (!launch->out_of_order)
        return enqueue(launch, range, state->counter, &plan);
    /* Launches that may overlap cannot share a counter. */
    cl_mem counter;
    NSD_TRY(create_counter(launch->device, &counter));
    const nsd_status status = enqueue(launch, range, counter, &plan);
    clReleaseMemObject(counter);
    return status;
}
