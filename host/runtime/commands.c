#include "host/runtime/commands.h"

#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/text.h"

#include <string.h>

typedef void (*command_watcher)(const nsd_command *command);

static _Atomic command_watcher current_watcher;

void nsd_watch_commands(command_watcher watcher)
{
    atomic_store(&current_watcher, watcher);
}

static nsd_label name_of(cl_kernel kernel)
{
    nsd_label name = {"a kernel"};
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name.chars, name.chars, NULL);
    return name;
}

nsd_status nsd_explain_argument(cl_int code, cl_kernel kernel, unsigned index, size_t bytes)
{
    NSD_REQUIRE(code != CL_INVALID_ARG_INDEX, NSD_BAD_ARGUMENT, "'%s' has no argument %u",
                name_of(kernel).chars, index);
    NSD_REQUIRE(code != CL_INVALID_ARG_SIZE, NSD_BAD_ARGUMENT,
                "argument %u of '%s' does not take a value of %zu bytes", index,
                name_of(kernel).chars, bytes);
    NSD_REQUIRE(code != CL_INVALID_ARG_VALUE && code != CL_INVALID_MEM_OBJECT, NSD_BAD_ARGUMENT,
                "argument %u of '%s' does not take that kind of value", index,
                name_of(kernel).chars);
    return nsd_opencl(code, "set a kernel argument");
}

nsd_status nsd_set_args(cl_kernel kernel, unsigned first, const nsd_arg *args, size_t count)
{
    for (unsigned i = 0; i < count; i++)
        NSD_TRY(nsd_explain_argument(clSetKernelArg(kernel, first + i, args[i].size, args[i].value),
                                     kernel, first + i, args[i].size));
    return NSD_OK;
}

bool nsd_is_other_parameter(const nsd_device *device, cl_kernel kernel, unsigned index,
                            const char *name)
{
    char found[256];
    return device->traits.ignores_argument_sizes &&
           clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof found, found, NULL) ==
               CL_SUCCESS &&
           strcmp(found, name) != 0;
}

void nsd_release_kernel(cl_kernel kernel)
{
    if (kernel)
        clReleaseKernel(kernel);
}

void nsd_release_event(cl_event *event)
{
    if (*event)
        clReleaseEvent(*event);
    *event = NULL;
}

nsd_status nsd_await_event(cl_event *event)
{
    const cl_int code = *event ? clWaitForEvents(1, event) : CL_SUCCESS;
    nsd_release_event(event);
    return nsd_opencl(code, "finish a command");
}

/* A command being enqueued. */
typedef struct {
    nsd_command command;
    command_watcher watcher;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    cl_event *done;
} submission;

/* The three arguments that every clEnqueue function ends with. */
#define EVENTS(next) (next).wait_count, (next).wait_list, (next).event

static void prepare(submission *next, nsd_device *device, const nsd_ordering *ordering)
{
    static const nsd_ordering defaults = {0};
    if (!ordering)
        ordering = &defaults;
    *next = (submission){
        .command = {.device = device, .queue = ordering->queue ? ordering->queue : device->queue},
        /* A watcher retains the device, which it must not do to one that is being destroyed. */
        .watcher = atomic_load(&device->references) ? atomic_load(&current_watcher) : NULL,
        .wait_count = ordering->after ? 1 : ordering->wait_count,
        .wait_list = ordering->after ? &ordering->after : ordering->wait_list,
        .done = ordering->done,
    };
    if (next->watcher || next->done)
        next->event = &next->command.event;
}

void nsd_announce_command(const nsd_command *command)
{
    const command_watcher watcher = atomic_load(&current_watcher);
    nsd_count(NSD_COUNT_COMMANDS, 1);
    if (command->kernel)
        nsd_count(NSD_COUNT_LAUNCHES, 1);
    if (watcher && command->event)
        watcher(command);
}

bool nsd_commands_are_watched(void)
{
    return atomic_load(&current_watcher) != NULL;
}

static void announce(submission *sent)
{
    nsd_count(NSD_COUNT_COMMANDS, 1);
    if (sent->watcher)
        sent->watcher(&sent->command);
    if (sent->done)
        *sent->done = sent->command.event;
    else
        nsd_release_event(&sent->command.event);
}

/* Ends the submission of a command that is no launch. `name` also completes "cannot ...". */
static nsd_status submitted(submission *sent, cl_int code, const char *name)
{
    NSD_TRY(nsd_opencl(code, name));
    sent->command.name = name;
    announce(sent);
    return NSD_OK;
}

/* The same for a copy or a fill, whose bytes are added to `counter`. */
static nsd_status transferred(submission *sent, cl_int code, const char *name,
                              nsd_count_kind counter, size_t bytes)
{
    sent->command.bytes = bytes;
    sent->command.is_work = true;
    NSD_TRY(submitted(sent, code, name));
    nsd_count(counter, bytes);
    return NSD_OK;
}

nsd_status nsd_kernel_max_group_size(const nsd_device *device, cl_kernel kernel, size_t *size)
{
    NSD_REQUIRE_GIVEN(device && kernel && size);
    return nsd_opencl(clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                               sizeof *size, size, NULL),
                      "query a kernel");
}

static nsd_status explain_refusal(const nsd_device *device, cl_kernel kernel, size_t group_size,
                                  cl_int code)
{
    size_t limit = 0;
    NSD_REQUIRE(code != CL_INVALID_KERNEL_ARGS, NSD_BAD_ARGUMENT, "an argument of '%s' is not set",
                name_of(kernel).chars);
    NSD_TRY(nsd_kernel_max_group_size(device, kernel, &limit));
    NSD_REQUIRE(group_size <= limit, NSD_UNSUPPORTED,
                "a work-group of %zu is over this kernel's limit of %zu on %s", group_size, limit,
                device->info.name);
    return nsd_opencl(code, "launch a kernel");
}

cl_int nsd_enqueue_unannounced(cl_command_queue queue, cl_kernel kernel, const nsd_ndrange *range,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    bool has_offset = false;
    for (cl_uint axis = 0; axis < range->dimensions; axis++)
        has_offset |= range->offset[axis] != 0;
    return clEnqueueNDRangeKernel(
        queue, kernel, range->dimensions, has_offset ? range->offset : NULL, range->items,
        range->group[0] ? range->group : NULL, wait_count, wait_list, event);
}

nsd_status nsd_enqueue_ndrange(nsd_device *device, cl_kernel kernel, const nsd_ndrange *range,
                               const nsd_ordering *ordering)
{
    NSD_REQUIRE(range->dimensions >= 1 && range->dimensions <= 3, NSD_BAD_ARGUMENT,
                "cannot launch in %u dimensions", range->dimensions);
    size_t group_size = 1;
    for (cl_uint axis = 0; axis < range->dimensions; axis++)
        group_size *= range->group[axis];
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = nsd_enqueue_unannounced(next.command.queue, kernel, range, EVENTS(next));
    if (code != CL_SUCCESS)
        return explain_refusal(device, kernel, group_size, code);
    next.command.kernel = kernel;
    next.command.is_work = true;
    nsd_count(NSD_COUNT_LAUNCHES, 1);
    announce(&next);
    return NSD_OK;
}

nsd_status nsd_enqueue_by_callback(nsd_device *device, cl_kernel kernel,
                                   cl_int (*enqueue)(cl_command_queue queue, cl_kernel kernel,
                                                     void *context),
                                   void *context)
{
    submission next;
    prepare(&next, device, NULL);
    NSD_TRY(nsd_opencl(enqueue(next.command.queue, kernel, context), "launch a kernel"));
    if (next.event && clEnqueueMarkerWithWaitList(next.command.queue, EVENTS(next)) != CL_SUCCESS)
        next.watcher = NULL;
    next.command.kernel = kernel;
    nsd_count(NSD_COUNT_LAUNCHES, 1);
    announce(&next);
    return NSD_OK;
}

nsd_status nsd_enqueue_kernel_from(nsd_device *device, cl_kernel kernel, size_t first_item,
                                   size_t groups, size_t group_size, const nsd_ordering *ordering)
{
    NSD_REQUIRE(groups > 0 && group_size > 0 && groups <= SIZE_MAX / group_size, NSD_BAD_ARGUMENT,
                "cannot launch %zu work-groups of %zu", groups, group_size);
    const nsd_ndrange range = {1, {first_item}, {groups * group_size}, {group_size}};
    return nsd_enqueue_ndrange(device, kernel, &range, ordering);
}

nsd_status nsd_enqueue_kernel(nsd_device *device, cl_kernel kernel, size_t groups,
                              size_t group_size, const nsd_ordering *ordering)
{
    return nsd_enqueue_kernel_from(device, kernel, 0, groups, group_size, ordering);
}

nsd_status nsd_kernel_launch(nsd_device *device, cl_kernel kernel, size_t groups, size_t group_size)
{
    NSD_REQUIRE_GIVEN(device && kernel);
    return nsd_enqueue_kernel(device, kernel, groups, group_size, NULL);
}

nsd_status nsd_enqueue_write(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                             const void *from, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueWriteBuffer(next.command.queue, memory, CL_FALSE, offset, bytes,
                                             from, EVENTS(next));
    return transferred(&next, code, "copy to device", NSD_COUNT_BYTES_TO_DEVICE, bytes);
}

nsd_status nsd_enqueue_read(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                            void *to, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code =
        clEnqueueReadBuffer(next.command.queue, memory, CL_FALSE, offset, bytes, to, EVENTS(next));
    return transferred(&next, code, "copy to host", NSD_COUNT_BYTES_TO_HOST, bytes);
}

nsd_status nsd_enqueue_copy(nsd_device *device, cl_mem from, size_t from_offset, cl_mem to,
                            size_t to_offset, size_t bytes, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueCopyBuffer(next.command.queue, from, to, from_offset, to_offset,
                                            bytes, EVENTS(next));
    return transferred(&next, code, "copy on device", NSD_COUNT_BYTES_ON_DEVICE, bytes);
}

nsd_status nsd_enqueue_fill(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                            nsd_arg pattern, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueFillBuffer(next.command.queue, memory, pattern.value, pattern.size,
                                            offset, bytes, EVENTS(next));
    return transferred(&next, code, "fill memory", NSD_COUNT_BYTES_ON_DEVICE, bytes);
}

nsd_status nsd_enqueue_marker(nsd_device *device, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueMarkerWithWaitList(next.command.queue, EVENTS(next));
    return submitted(&next, code, "mark a queue");
}

nsd_status nsd_enqueue_barrier(nsd_device *device, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueBarrierWithWaitList(next.command.queue, EVENTS(next));
    return submitted(&next, code, "wait for events");
}

cl_int nsd_enqueue_nothing(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event)
{
    static char to, from;
    return clEnqueueSVMMemcpy(queue, CL_FALSE, &to, &from, 1, wait_count, wait_list, event);
}

nsd_status nsd_map_buffer(nsd_device *device, cl_mem memory, size_t bytes, void **host)
{
    submission next;
    prepare(&next, device, NULL);
    cl_int code;
    *host = clEnqueueMapBuffer(next.command.queue, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               bytes, EVENTS(next), &code);
    return submitted(&next, code, "map memory");
}

nsd_status nsd_enqueue_unmap(nsd_device *device, cl_mem memory, void *host)
{
    submission next;
    prepare(&next, device, NULL);
    const cl_int code = clEnqueueUnmapMemObject(next.command.queue, memory, host, EVENTS(next));
    return submitted(&next, code, "unmap memory");
}

nsd_status nsd_enqueue_svm_fill(nsd_device *device, void *pointer, size_t bytes, nsd_arg pattern,
                                const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueSVMMemFill(next.command.queue, pointer, pattern.value,
                                            pattern.size, bytes, EVENTS(next));
    return transferred(&next, code, "fill memory", NSD_COUNT_BYTES_ON_DEVICE, bytes);
}

nsd_status nsd_enqueue_svm_copy(nsd_device *device, void *pointer, size_t bytes, void *host,
                                bool to_host, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    const cl_int code = clEnqueueSVMMemcpy(next.command.queue, CL_FALSE, to_host ? host : pointer,
                                           to_host ? pointer : host, bytes, EVENTS(next));
    return to_host ? transferred(&next, code, "copy to host", NSD_COUNT_BYTES_TO_HOST, bytes)
                   : transferred(&next, code, "copy to device", NSD_COUNT_BYTES_TO_DEVICE, bytes);
}

nsd_status nsd_enqueue_svm_refresh(nsd_device *device, void *pointer, size_t bytes, bool to_host,
                                   const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    /* The event belongs to whichever of the two commands moves the bytes. */
    cl_int code = clEnqueueSVMMap(
        next.command.queue, CL_FALSE, to_host ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION,
        pointer, bytes, next.wait_count, next.wait_list, to_host ? next.event : NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueSVMUnmap(next.command.queue, pointer, 0, NULL, to_host ? NULL : next.event);
    if (code != CL_SUCCESS)
        nsd_release_event(&next.command.event);
    return to_host ? transferred(&next, code, "copy to host", NSD_COUNT_BYTES_TO_HOST, bytes)
                   : transferred(&next, code, "copy to device", NSD_COUNT_BYTES_TO_DEVICE, bytes);
}
