/* The capability, the SVM calls, and the points at which a program synchronizes. */
#include "host/layer/svm.h"

#include "host/layer/svm_buffers.h"
#include "host/layer/svm_commands.h"
#include "host/layer/svm_kernels.h"
#include "host/layer/timing.h"
#include "host/managed/vm/threads.h"

#include <stdlib.h>
#include <string.h>

static cl_int get_device_info(cl_device_id device, cl_device_info key, size_t room, void *value,
                              size_t *needed)
{
    static const cl_device_svm_capabilities offered =
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (key == CL_DEVICE_SVM_CAPABILITIES && nsd_svm_is_emulated_on(device))
        return nsd_layer_answer(&offered, sizeof offered, room, value, needed);
    return BELOW(clGetDeviceInfo)(device, key, room, value, needed);
}

static cl_int release_context(cl_context context)
{
    if (nsd_svm_in_use) {
        nsd_svm_leave_context(context);
        /* The events of the library's copies hold the context until their times are taken. */
        nsd_timing_poll();
    }
    return BELOW(clReleaseContext)(context);
}

static void *allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment)
{
    if (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER && nsd_svm_is_emulated_in(context))
        return nsd_svm_allocate(context, flags, bytes, alignment);
    return BELOW(clSVMAlloc)(context, flags, bytes, alignment);
}

static void free_now(cl_context context, void *pointer)
{
    if (!nsd_svm_free(pointer))
        BELOW(clSVMFree)(context, pointer);
}

static bool is_emulated(const void *pointer)
{
    nsd_svm_block *block = nsd_svm_find(pointer);
    nsd_svm_release(block);
    return block != NULL;
}

typedef void(CL_CALLBACK *free_function)(cl_command_queue queue, cl_uint count, void *pointers[],
                                         void *data);

typedef struct {
    cl_context context;
    cl_command_queue queue;
    free_function function;
    void *data;
    cl_uint count;
    void *pointers[];
} free_request;

static void free_requested(void *data)
{
    free_request *request = data;
    if (request->function)
        request->function(request->queue, request->count, request->pointers, request->data);
    for (cl_uint i = 0; i < request->count && !request->function; i++)
        free_now(request->context, request->pointers[i]);
}

/* Freeing managed memory waits for the driver, which the driver's own threads must not do. */
static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void *pointers[],
                           free_function function, void *data, cl_uint waits, const cl_event *list,
                           cl_event *event)
{
    bool any = false;
    for (cl_uint i = 0; pointers && i < count && !any; i++)
        any = is_emulated(pointers[i]);
    cl_context context;
    if (!any || clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL))
        return BELOW(clEnqueueSVMFree)(queue, count, pointers, function, data, waits, list, event);
    free_request *request = malloc(sizeof *request + count * sizeof *pointers);
    if (!request)
        return CL_OUT_OF_HOST_MEMORY;
    *request = (free_request){context, queue, function, data, count};
    memcpy(request->pointers, pointers, count * sizeof *pointers);
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_HOST, queue, CL_FALSE, waits, list, event);
    nsd_svm_defer(&command, free_requested, request);
    return nsd_svm_mark(&command);
}

static cl_int copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                   size_t bytes, cl_uint waits, const cl_event *list, cl_event *event)
{
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_HOST, queue, blocking, waits, list, event);
    from = nsd_svm_use(&command, from, bytes, NSD_MANAGED_READ);
    to = nsd_svm_use(&command, to, bytes, NSD_MANAGED_READ_WRITE);
    if (nsd_svm_begin(&command))
        command.code = BELOW(clEnqueueSVMMemcpy)(queue, command.blocking, to, from, bytes,
                                                 NSD_SVM_ORDERING(command));
    return nsd_svm_end(&command);
}

static cl_int fill(cl_command_queue queue, void *pointer, const void *pattern, size_t pattern_bytes,
                   size_t bytes, cl_uint waits, const cl_event *list, cl_event *event)
{
    /* The pattern may be in the memory that the device is about to borrow. */
    cl_long16 copied;
    if (pattern && pattern_bytes <= sizeof copied)
        pattern = memcpy(&copied, pattern, pattern_bytes);
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_DEVICE, queue, CL_FALSE, waits, list, event);
    nsd_svm_use(&command, pointer, bytes, NSD_MANAGED_READ_WRITE);
    if (nsd_svm_begin(&command))
        command.code = BELOW(clEnqueueSVMMemFill)(queue, pointer, pattern, pattern_bytes, bytes,
                                                  NSD_SVM_ORDERING(command));
    return nsd_svm_end(&command);
}

/* The driver must not see a map or an unmap: it would copy over the newer side. */
static cl_int map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                  size_t bytes, cl_uint waits, const cl_event *list, cl_event *event)
{
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_HOST, queue, blocking, waits, list, event);
    nsd_svm_use(&command, pointer, bytes,
                flags == CL_MAP_READ ? NSD_MANAGED_READ : NSD_MANAGED_READ_WRITE);
    if (command.job)
        return nsd_svm_mark(&command);
    if (nsd_svm_begin(&command))
        command.code =
            BELOW(clEnqueueSVMMap)(queue, blocking, flags, pointer, bytes, waits, list, event);
    return nsd_svm_end(&command);
}

static cl_int unmap(cl_command_queue queue, void *pointer, cl_uint waits, const cl_event *list,
                    cl_event *event)
{
    if (!is_emulated(pointer))
        return BELOW(clEnqueueSVMUnmap)(queue, pointer, waits, list, event);
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_HOST, queue, CL_FALSE, waits, list, event);
    return nsd_svm_mark(&command);
}

/* It is deferred so that the call need not wait for the copies. As a hint, it may leave out the
 * coarse-grained ranges of a mixed list. */
static cl_int migrate(cl_command_queue queue, cl_uint count, const void **pointers,
                      const size_t *sizes, cl_mem_migration_flags flags, cl_uint waits,
                      const cl_event *list, cl_event *event)
{
    const bool to_host = flags & CL_MIGRATE_MEM_OBJECT_HOST;
    nsd_svm_command command =
        NSD_SVM_COMMAND(to_host ? NSD_HOST : NSD_DEVICE, queue, CL_FALSE, waits, list, event);
    for (cl_uint i = 0; pointers && i < count; i++) {
        if (sizes && sizes[i])
            nsd_svm_use(&command, pointers[i], sizes[i], NSD_MANAGED_READ);
        else
            nsd_svm_use_all(&command, pointers[i]);
        if (!pointers[i])
            command.code = CL_INVALID_VALUE;
    }
    if (!command.job)
        return BELOW(clEnqueueSVMMigrateMem)(queue, count, pointers, sizes, flags, waits, list,
                                             event);
    if (flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        command.code = CL_INVALID_VALUE;
    nsd_svm_defer(&command, NULL, NULL);
    return nsd_svm_mark(&command);
}

static cl_int finish(cl_command_queue queue)
{
    const cl_int code = BELOW(clFinish)(queue);
    nsd_svm_synchronize();
    return code;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    const cl_int code = BELOW(clWaitForEvents)(count, events);
    nsd_svm_synchronize();
    return code;
}

static cl_int get_event_info(cl_event event, cl_event_info key, size_t room, void *value,
                             size_t *needed)
{
    const cl_int code = BELOW(clGetEventInfo)(event, key, room, value, needed);
    if (code == CL_SUCCESS && key == CL_EVENT_COMMAND_EXECUTION_STATUS && value &&
        *(const cl_int *)value <= CL_COMPLETE)
        nsd_svm_synchronize();
    return code;
}

typedef void(CL_CALLBACK *event_function)(cl_event event, cl_int state, void *data);

typedef struct {
    event_function function;
    cl_event event;
    cl_int state;
    void *data;
} callback;

static void *run_callback(void *data)
{
    callback *call = data;
    call->function(call->event, call->state, call->data);
    BELOW(clReleaseEvent)(call->event);
    free(call);
    return NULL;
}

static void *synchronize_and_run(void *data)
{
    nsd_svm_synchronize();
    return run_callback(data);
}

/* A callback may read the results. The driver's thread cannot wait for the copies that this needs.
 */
static void CL_CALLBACK leave_drivers_thread(cl_event event, cl_int state, void *data)
{
    (void)event;
    ((callback *)data)->state = state;
    pthread_t thread;
    if (nsd_managed_start_thread(synchronize_and_run, data, &thread) == NSD_OK)
        pthread_detach(thread);
    else
        run_callback(data);
}

static cl_int set_callback(cl_event event, cl_int state, event_function function, void *data)
{
    if (!nsd_svm_in_use || !event || !function || state != CL_COMPLETE)
        return BELOW(clSetEventCallback)(event, state, function, data);
    callback *call = malloc(sizeof *call);
    if (!call)
        return CL_OUT_OF_HOST_MEMORY;
    *call = (callback){function, event, state, data};
    BELOW(clRetainEvent)(event);
    const cl_int code = BELOW(clSetEventCallback)(event, state, leave_drivers_thread, call);
    if (code != CL_SUCCESS) {
        BELOW(clReleaseEvent)(event);
        free(call);
    }
    return code;
}

void nsd_layer_stack_svm(cl_icd_dispatch *table)
{
    below = *table;
    table->clGetDeviceInfo = get_device_info;
    table->clReleaseContext = release_context;
    table->clSVMAlloc = allocate;
    table->clSVMFree = free_now;
    table->clEnqueueSVMFree = enqueue_free;
    table->clEnqueueSVMMemcpy = copy;
    table->clEnqueueSVMMemFill = fill;
    table->clEnqueueSVMMap = map;
    table->clEnqueueSVMUnmap = unmap;
    table->clEnqueueSVMMigrateMem = migrate;
    table->clFinish = finish;
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_event_info;
    table->clSetEventCallback = set_callback;
    nsd_svm_stack_user_events(table);
    nsd_svm_stack_kernels(table);
    nsd_svm_stack_buffers(table);
}
