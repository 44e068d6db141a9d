#include "host/runtime/commands.h"

#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/text.h"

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

/* A command on its way into a queue, with the arguments that every clEnqueue call ends in. */
typedef struct {
    nsd_command command;
    command_watcher watcher;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    cl_event *done;
} submission;

static void prepare(submission *next, nsd_device *device, const nsd_ordering *ordering)
{
    static const nsd_ordering plain = {0};
    if (!ordering)
        ordering = &plain;
    *next = (submission){
        .command = {.device = device, .queue = ordering->queue ? ordering->queue : device->queue},
        .watcher = atomic_load(&current_watcher),
        .wait_count = ordering->after ? 1 : 0,
        .wait_list = ordering->after ? &ordering->after : NULL,
        .done = ordering->done,
    };
    if (next->watcher || next->done)
        next->event = &next->command.event;
}

static void announce(submission *sent, nsd_count_kind kind, uint64_t amount)
{
    nsd_count(kind, amount);
    if (sent->watcher)
        sent->watcher(&sent->command);
    if (sent->done)
        *sent->done = sent->command.event;
    else
        nsd_release_event(&sent->command.event);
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

nsd_status nsd_enqueue_kernel_from(nsd_device *device, cl_kernel kernel, size_t first_item,
                                   size_t groups, size_t group_size, const nsd_ordering *ordering)
{
    NSD_REQUIRE(groups > 0 && group_size > 0 && groups <= SIZE_MAX / group_size, NSD_BAD_ARGUMENT,
                "cannot launch %zu work-groups of %zu", groups, group_size);
    const size_t items = groups * group_size;
    submission next;
    prepare(&next, device, ordering);
    next.command.kernel = kernel;
    const cl_int code =
        clEnqueueNDRangeKernel(next.command.queue, kernel, 1, first_item ? &first_item : NULL,
                               &items, &group_size, next.wait_count, next.wait_list, next.event);
    if (code != CL_SUCCESS)
        return explain_refusal(device, kernel, group_size, code);
    announce(&next, NSD_COUNT_LAUNCHES, 1);
    return NSD_OK;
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
    next.command.bytes = bytes;
    NSD_TRY(nsd_opencl(clEnqueueWriteBuffer(next.command.queue, memory, CL_FALSE, offset, bytes,
                                            from, next.wait_count, next.wait_list, next.event),
                       "copy to the device"));
    announce(&next, NSD_COUNT_BYTES_TO_DEVICE, bytes);
    return NSD_OK;
}

nsd_status nsd_enqueue_read(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                            void *to, const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    next.command.bytes = bytes;
    next.command.to_host = true;
    NSD_TRY(nsd_opencl(clEnqueueReadBuffer(next.command.queue, memory, CL_FALSE, offset, bytes, to,
                                           next.wait_count, next.wait_list, next.event),
                       "copy from the device"));
    announce(&next, NSD_COUNT_BYTES_TO_HOST, bytes);
    return NSD_OK;
}

nsd_status nsd_enqueue_svm_refresh(nsd_device *device, void *pointer, size_t bytes, bool to_host,
                                   const nsd_ordering *ordering)
{
    submission next;
    prepare(&next, device, ordering);
    next.command.bytes = bytes;
    next.command.to_host = to_host;
    /* The event is of the command that moves the bytes. */
    cl_int code = clEnqueueSVMMap(
        next.command.queue, CL_FALSE, to_host ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION,
        pointer, bytes, next.wait_count, next.wait_list, to_host ? next.event : NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueSVMUnmap(next.command.queue, pointer, 0, NULL, to_host ? NULL : next.event);
    if (code != CL_SUCCESS)
        nsd_release_event(&next.command.event);
    NSD_TRY(nsd_opencl(code, "move shared virtual memory"));
    announce(&next, to_host ? NSD_COUNT_BYTES_TO_HOST : NSD_COUNT_BYTES_TO_DEVICE, bytes);
    return NSD_OK;
}
