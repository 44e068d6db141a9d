/* The calls that enqueue something. */
#include "tests/shim/inside.h"

static cl_int with_event(cl_int code, const cl_event *event)
{
    if (code == CL_SUCCESS && event)
        shim_counted(EVENTS, *event);
    return code;
}

#define ORDERING cl_uint waits, const cl_event *wait_list, cl_event *event
#define ENQUEUE(function, ...)                                                                     \
    (shim_fails(#function)                                                                         \
         ? CL_OUT_OF_RESOURCES                                                                     \
         : with_event(REAL(function)(__VA_ARGS__, waits, wait_list, event), event))

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              ORDERING)
{
    size_t group_size = 1;
    for (cl_uint i = 0; local && i < dimensions; i++)
        group_size *= local[i];
    if (shim_played.group_size && group_size > shim_played.group_size)
        return CL_INVALID_WORK_GROUP_SIZE;
    return ENQUEUE(clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, local);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *ptr, ORDERING)
{
    return ENQUEUE(clEnqueueReadBuffer, queue, buffer, blocking, offset, size, ptr);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *ptr, ORDERING)
{
    return ENQUEUE(clEnqueueWriteBuffer, queue, buffer, blocking, offset, size, ptr);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src, cl_mem dst, size_t src_offset,
                           size_t dst_offset, size_t size, ORDERING)
{
    return ENQUEUE(clEnqueueCopyBuffer, queue, src, dst, src_offset, dst_offset, size);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, ORDERING)
{
    return ENQUEUE(clEnqueueFillBuffer, queue, buffer, pattern, pattern_size, offset, size);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, ORDERING,
                         cl_int *errcode_ret)
{
    cl_int code = CL_MAP_FAILURE;
    void *mapped = NULL;
    if (!shim_fails(__func__))
        mapped = REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, waits,
                                          wait_list, event, &code);
    with_event(code, event);
    if (errcode_ret)
        *errcode_ret = code;
    return mapped;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memobj, void *mapped, ORDERING)
{
    return ENQUEUE(clEnqueueUnmapMemObject, queue, memobj, mapped);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, ORDERING)
{
    return ENQUEUE(clEnqueueMarkerWithWaitList, queue);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, ORDERING)
{
    return ENQUEUE(clEnqueueBarrierWithWaitList, queue);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *ptr,
                       size_t size, ORDERING)
{
    if (shim_svm_map(queue, flags, ptr, size))
        return ENQUEUE(clEnqueueMarkerWithWaitList, queue);
    return ENQUEUE(clEnqueueSVMMap, queue, blocking, flags, ptr, size);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *ptr, ORDERING)
{
    if (shim_svm_unmap(queue, ptr))
        return ENQUEUE(clEnqueueMarkerWithWaitList, queue);
    return ENQUEUE(clEnqueueSVMUnmap, queue, ptr);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *ptr, const void *pattern,
                           size_t pattern_size, size_t size, ORDERING)
{
    return ENQUEUE(clEnqueueSVMMemFill, queue, shim_on_device(ptr), pattern, pattern_size, size);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *dst, const void *src,
                          size_t size, ORDERING)
{
    if (shim_fails(__func__))
        return CL_OUT_OF_RESOURCES;
    return with_event(shim_svm_copy(queue, blocking, dst, src, size, waits, wait_list, event),
                      event);
}
