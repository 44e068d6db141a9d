#include "host/layer/queues.h"

#include "host/layer/ledger.h"
#include "host/layer/stage.h"
#include "host/layer/timing.h"
#include "host/runtime/commands.h"

#include <nearside/partition.h>

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PROPERTIES = 64
};

static cl_icd_dispatch below;
static nsd_handles queues = NSD_HANDLES_INIT;

nsd_queue_record *nsd_queue_record_of(cl_command_queue queue)
{
    return nsd_handles_find(&queues, queue);
}

void nsd_queue_prepare(nsd_queue_record *queue, bool timed, const cl_event *event)
{
    if (!queue->device->traits.switches_profiling || queue->asked & CL_QUEUE_PROFILING_ENABLE ||
        (!timed && !event) || atomic_exchange(&queue->paused, !timed) == !timed)
        return;
    BELOW(clSetCommandQueueProperty)(queue->record.handle, CL_QUEUE_PROFILING_ENABLE, timed, NULL);
}

static void destroy(nsd_queue_record *record)
{
    if (!record)
        return;
    nsd_part *part = record->part;
    part->queues--;
    pthread_mutex_lock(&part->lock);
    if (part->latest_queue == record->device)
        nsd_release_event(&part->latest);
    pthread_mutex_unlock(&part->lock);
    nsd_device_close(record->device);
    if (record->for_images)
        clReleaseCommandQueue(record->for_images);
    free(record->list);
    free(record);
}

static void note_partition(const nsd_device *part)
{
    static const char *const guarantees[] = {
        [NSD_SUB_DEVICE] = "the driver kept its kernels there",
        [NSD_OWN_UNITS] =
            "its kernels were rewritten to stay there; the L2 cache, memory bandwidth "
            "and power were shared",
        [NSD_LIMITED_GROUPS] = "that only limited how many of its work-groups ran at once"};
    const nsd_isolation isolation = nsd_partition_get_info(part)->isolation;
    nsd_ledger_note("The program had %u of the %u compute units of %s: %s.",
                    part->info.compute_units, nsd_device_root(part->parent)->info.compute_units,
                    part->info.name, guarantees[isolation]);
    if (isolation == NSD_OWN_UNITS)
        nsd_ledger_note("Two processes on one NVIDIA GPU take turns, whatever their partitions.");
}

static cl_command_queue queue_for_images(cl_context context, const nsd_queue_record *record)
{
    const nsd_device *part = record->part->model;
    cl_device_id listed = NULL;
    if (!part->parent ||
        clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof listed, &listed, NULL) ||
        listed == part->id)
        return NULL;
    return clCreateCommandQueue(context, listed, record->asked | CL_QUEUE_PROFILING_ENABLE, NULL);
}

/* `wanted` has all but the record's handle, device and list. */
static cl_command_queue adopt(cl_command_queue queue, cl_context context, nsd_queue_record wanted,
                              const cl_queue_properties *list, cl_int *code)
{
    if (!queue || !wanted.part)
        return queue;
    destroy(nsd_handles_remove(&queues, queue));
    nsd_queue_record *record = malloc(sizeof *record);
    if (record) {
        *record = wanted;
        wanted.part->queues++;
        record->list = list ? malloc(wanted.list_bytes) : NULL;
    }
    if (!record || (list && !record->list) ||
        nsd_device_borrow(wanted.part->model, context, queue, &record->device) != NSD_OK ||
        !nsd_handles_add(&queues, queue, record) || !nsd_timing_begin(wanted.part->real)) {
        nsd_handles_remove(&queues, queue);
        destroy(record);
        clReleaseCommandQueue(queue);
        return nsd_layer_refuse(CL_OUT_OF_HOST_MEMORY, code);
    }
    if (list)
        memcpy(record->list, list, wanted.list_bytes);
    record->for_images = queue_for_images(context, record);
    if (wanted.part->model->parent)
        note_partition(wanted.part->model);
    return queue;
}

static cl_command_queue create_queue(cl_context context, cl_device_id shown,
                                     cl_command_queue_properties asked, cl_int *code)
{
    cl_command_queue queue = BELOW(clCreateCommandQueue)(context, nsd_real_device(shown),
                                                         asked | CL_QUEUE_PROFILING_ENABLE, code);
    const nsd_queue_record wanted = {.part = queue ? nsd_part_of(shown) : NULL, .asked = asked};
    return adopt(queue, context, wanted, NULL, code);
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id shown,
                                                     const cl_queue_properties *list, cl_int *code)
{
    cl_queue_properties changed[MAX_PROPERTIES] = {CL_QUEUE_PROPERTIES};
    size_t length = 0, kept = 2;
    for (; list && list[length]; length += 2) {
        if (kept + 2 >= MAX_PROPERTIES)
            return nsd_layer_refuse(CL_INVALID_VALUE, code);
        if (list[length] == CL_QUEUE_PROPERTIES) {
            changed[1] = list[length + 1];
            continue;
        }
        changed[kept++] = list[length];
        changed[kept++] = list[length + 1];
    }
    nsd_queue_record wanted = {.asked = changed[1],
                               .list_bytes = list ? (length + 1) * sizeof *list : 0};
    if (!(wanted.asked & CL_QUEUE_ON_DEVICE))
        changed[1] |= CL_QUEUE_PROFILING_ENABLE;
    cl_command_queue queue =
        BELOW(clCreateCommandQueueWithProperties)(context, nsd_real_device(shown), changed, code);
    if (queue && !(wanted.asked & CL_QUEUE_ON_DEVICE))
        wanted.part = nsd_part_of(shown);
    return adopt(queue, context, wanted, list, code);
}

static cl_int retain_queue(cl_command_queue queue)
{
    nsd_handles_retain(&queues, queue);
    return BELOW(clRetainCommandQueue)(queue);
}

static cl_int release_queue(cl_command_queue queue)
{
    nsd_queue_record *record = nsd_handles_release(&queues, queue);
    if (record)
        nsd_timing_poll();
    destroy(record);
    return BELOW(clReleaseCommandQueue)(queue);
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info key, size_t room,
                             void *value, size_t *needed)
{
    const nsd_queue_record *record = nsd_queue_record_of(queue);
    if (record && key == CL_QUEUE_DEVICE)
        return nsd_layer_answer(&record->part->shown, sizeof(cl_device_id), room, value, needed);
    if (record && key == CL_QUEUE_PROPERTIES)
        return nsd_layer_answer(&record->asked, sizeof record->asked, room, value, needed);
    if (record && key == CL_QUEUE_PROPERTIES_ARRAY)
        return nsd_layer_answer(record->list, record->list_bytes, room, value, needed);
    return BELOW(clGetCommandQueueInfo)(queue, key, room, value, needed);
}

static cl_int set_queue_property(cl_command_queue queue, cl_command_queue_properties properties,
                                 cl_bool enables, cl_command_queue_properties *before)
{
    nsd_queue_record *record = nsd_queue_record_of(queue);
    if (!record)
        return BELOW(clSetCommandQueueProperty)(queue, properties, enables, before);
    const cl_command_queue_properties kept = enables ? 0 : CL_QUEUE_PROFILING_ENABLE;
    nsd_queue_prepare(record, true, NULL);
    const cl_int code = BELOW(clSetCommandQueueProperty)(queue, properties & ~kept, enables, NULL);
    if (code == CL_SUCCESS && before)
        *before = record->asked;
    if (code == CL_SUCCESS)
        record->asked = enables ? record->asked | properties : record->asked & ~properties;
    return code;
}

static cl_int set_default_queue(cl_context context, cl_device_id shown, cl_command_queue queue)
{
    return BELOW(clSetDefaultDeviceCommandQueue)(context, nsd_real_device(shown), queue);
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info key, size_t room, void *value,
                                 size_t *needed)
{
    cl_command_queue queue = NULL;
    clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    const nsd_queue_record *record = nsd_queue_record_of(queue);
    if (record && !(record->asked & CL_QUEUE_PROFILING_ENABLE))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return BELOW(clGetEventProfilingInfo)(event, key, room, value, needed);
}

/* The ledger is up to date whenever the program has waited, in case it then crashes. */
static cl_int finish(cl_command_queue queue)
{
    const cl_int code = BELOW(clFinish)(queue);
    nsd_timing_poll();
    return code;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    const cl_int code = BELOW(clWaitForEvents)(count, events);
    nsd_timing_poll();
    return code;
}

void nsd_layer_stack_queues(cl_icd_dispatch *table)
{
    below = *table;
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
    table->clRetainCommandQueue = retain_queue;
    table->clReleaseCommandQueue = release_queue;
    table->clGetCommandQueueInfo = get_queue_info;
    table->clSetCommandQueueProperty = set_queue_property;
    table->clSetDefaultDeviceCommandQueue = set_default_queue;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clFinish = finish;
    table->clWaitForEvents = wait_for_events;
}
