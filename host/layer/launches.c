#include "host/layer/launches.h"

#include "host/layer/events.h"
#include "host/layer/kernels.h"
#include "host/layer/queues.h"
#include "host/layer/settings.h"
#include "host/layer/stage.h"
#include "host/layer/timing.h"
#include "host/schedule/ordinary/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The arguments of a launch, and the layer's records of its objects. */
typedef struct {
    cl_command_queue queue_handle;
    cl_kernel kernel_handle;
    cl_uint dimensions;
    const size_t *offset, *items, *group;
    cl_uint wait_count;
    const cl_event *wait_list;
    bool is_task;
    nsd_queue_record *queue;
    nsd_kernel_record *kernel;
} launch_call;

static cl_icd_dispatch below;

/* What the layer makes of a launch. */
typedef struct {
    nsd_launch_setting setting;
    nsd_trial trial;
} launch_choice;

static cl_int pass_on(const launch_call *call, cl_event *event)
{
    if (call->is_task)
        return BELOW(clEnqueueTask)(call->queue_handle, call->kernel_handle, call->wait_count,
                                    call->wait_list, event);
    return BELOW(clEnqueueNDRangeKernel)(call->queue_handle, call->kernel_handle, call->dimensions,
                                         call->offset, call->items, call->group, call->wait_count,
                                         call->wait_list, event);
}

static cl_int launch_as_given(const launch_call *call, nsd_ordinary_launch *launch)
{
    return pass_on(call, launch->wants_event ? &launch->last : NULL);
}

/* A launch that finds its partition full would have all its groups dealt to other units. So it
 * waits for the one before it, unless that could be waiting for the program. The caller frees the
 * list. */
static cl_event *wait_for_latest(nsd_part *part, nsd_ordinary_launch *launch)
{
    const nsd_device *other = part->latest_queue;
    if (!part->latest || (other == launch->device && !launch->out_of_order) ||
        other->context != launch->device->context || nsd_user_events_are_open() ||
        !launch->wait_count != !launch->wait_list)
        return NULL;
    cl_event *list = malloc((launch->wait_count + 1) * sizeof *list);
    if (!list)
        return NULL;
    if (launch->wait_list)
        memcpy(list, launch->wait_list, launch->wait_count * sizeof *list);
    list[launch->wait_count++] = part->latest;
    launch->wait_list = list;
    clFlush(other->queue);
    return list;
}

static nsd_status launch_in_turn(nsd_part *part, nsd_ordinary_launch *launch,
                                 const nsd_launch_setting *setting)
{
    launch->wants_event = true;
    pthread_mutex_lock(&part->lock);
    cl_event *list = wait_for_latest(part, launch);
    const nsd_status status = nsd_launch_ordinary(launch, setting);
    free(list);
    if (status == NSD_OK) {
        nsd_release_event(&part->latest);
        clRetainEvent(part->latest = launch->last);
        part->latest_queue = launch->device;
    }
    pthread_mutex_unlock(&part->lock);
    return status;
}

static nsd_status launch_our_way(const launch_call *call, nsd_ordinary_launch *launch,
                                 launch_choice *choice)
{
    NSD_TRY(nsd_kernel_code(call->kernel, launch->device, &launch->code));
    NSD_TRY(nsd_take_range(launch->code, call->dimensions, call->offset, call->items, call->group,
                           &launch->range));
    if (nsd_layer_settings_get()->adaptive) {
        if (nsd_adaptive_awaits_times())
            nsd_timing_poll();
        choice->trial = nsd_adaptive_choose(launch, &choice->setting);
        launch->wants_event |= choice->trial.role != NSD_UNTIMED;
        nsd_queue_prepare(call->queue, choice->trial.role != NSD_UNTIMED, NULL);
    }
    nsd_part *part = call->queue->part;
    if (nsd_needs_confining(launch->device) && (part->queues > 1 || launch->out_of_order))
        return launch_in_turn(part, launch, &choice->setting);
    return nsd_launch_ordinary(launch, &choice->setting);
}

/* Whatever is wrong with a launch, the driver gets to say so itself. */
static cl_int enqueue(const launch_call *call, nsd_ordinary_launch *launch, launch_choice *choice)
{
    const bool confines = nsd_needs_confining(launch->device);
    if (!confines && (call->is_task || !nsd_layer_settings_get()->adaptive))
        return launch_as_given(call, launch);
    if (launch_our_way(call, launch, choice) == NSD_OK)
        return CL_SUCCESS;
    const cl_int code = launch->first ? CL_OUT_OF_RESOURCES : launch_as_given(call, launch);
    nsd_adaptive_record(&choice->trial, code == CL_SUCCESS ? INFINITY : NAN);
    *choice = (launch_choice){0};
    if (confines && code == CL_SUCCESS)
        nsd_ledger_note("%s ran as it is, on the whole device: %s.", call->kernel->name,
                        nsd_last_error());
    return code;
}

/* A trial's setting is not shown, and the label is written only for launches that are timed. */
static void announce(const launch_call *call, const nsd_ordinary_launch *launch,
                     const launch_choice *choice, nsd_timing timing)
{
    nsd_timed_row *row = call->kernel->row;
    const nsd_role role = choice->trial.role;
    if (timing != NSD_SKIPPED && role != NSD_CHALLENGE)
        nsd_ledger_set_setting(
            row->row, nsd_setting_label(call->dimensions, call->group, &choice->setting).chars);
    /* A trial is not a fair sample of the other launches. */
    nsd_timing_announce(row, role ? NSD_TIMED : timing, &choice->trial,
                        (nsd_command){.device = launch->device,
                                      .queue = launch->device->queue,
                                      .kernel = launch->kernel,
                                      .name = call->kernel->name,
                                      .event = launch->last,
                                      .first = launch->first});
}

static cl_int measure_launch(const launch_call *call, cl_event *event)
{
    uint64_t size = 1;
    for (cl_uint axis = 0; call->items && axis < call->dimensions && axis < 3; axis++)
        size *= call->items[axis];
    const nsd_timing timing = nsd_timing_plan(call->kernel->row, call->queue->device, size);
    nsd_ordinary_launch launch = {.device = call->queue->device,
                                  .kernel = call->kernel_handle,
                                  .arguments = &call->kernel->arguments,
                                  .out_of_order =
                                      call->queue->asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
                                  .wants_event = event || timing != NSD_SKIPPED,
                                  .wait_count = call->wait_count,
                                  .wait_list = call->wait_list};
    launch_choice choice = {0};
    nsd_queue_prepare(call->queue, timing != NSD_SKIPPED, event);
    const cl_int code = enqueue(call, &launch, &choice);
    if (code == CL_SUCCESS)
        announce(call, &launch, &choice, timing);
    if (code == CL_SUCCESS && event && launch.first)
        nsd_events_span(launch.first, launch.last);
    if (code == CL_SUCCESS && event)
        *event = launch.last;
    else
        nsd_release_event(&launch.last);
    nsd_release_event(&launch.first);
    return code;
}

static cl_int take_call(launch_call call, cl_event *event)
{
    call.queue = nsd_queue_record_of(call.queue_handle);
    call.kernel = nsd_kernel_record_of(call.kernel_handle);
    if (call.kernel && !call.kernel->row)
        call.kernel->row = nsd_timed_row_for(call.kernel->name, true);
    if (call.queue && call.kernel && call.kernel->row)
        return measure_launch(&call, event);
    const cl_int code = pass_on(&call, event);
    if (code == CL_SUCCESS)
        nsd_ledger_note("Some launches ran as they are, unmeasured: the layer did not know their "
                        "queue or kernel.");
    return code;
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *items, const size_t *group,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return take_call((launch_call){queue, kernel, dimensions, offset, items, group, wait_count,
                                   wait_list, .is_task = false},
                     event);
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    static const size_t one = 1;
    return take_call(
        (launch_call){queue, kernel, 1, NULL, &one, &one, wait_count, wait_list, .is_task = true},
        event);
}

void nsd_layer_stack_launches(cl_icd_dispatch *table)
{
    below = *table;
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;
}
