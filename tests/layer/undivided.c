/* A layer for beneath ours. It plays a driver without sub-devices, and notes the launches that
 * reach the driver. */
#include "tests/layer/undivided.h"

#include <CL/cl_icd.h>
#include <string.h>

static cl_icd_dispatch below, own;

seen_launch undivided_latest;

static cl_int get_device_info(cl_device_id id, cl_device_info key, size_t room, void *value,
                              size_t *needed)
{
    const cl_int code = below.clGetDeviceInfo(id, key, room, value, needed);
    if (!code && value && key == CL_DEVICE_PARTITION_MAX_SUB_DEVICES)
        memset(value, 0, sizeof(cl_uint));
    return code;
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *items, const size_t *group,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    undivided_latest.group_x = group ? group[0] : 0;
    undivided_latest.items_x = items ? items[0] : 0;
    const cl_int code = below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items,
                                                     group, wait_count, wait_list, event);
    if (!code && event && wait_count && wait_list[0] == undivided_latest.gate &&
        !below.clRetainEvent(*event))
        undivided_latest.gated = *event;
    return code;
}

cl_int clGetLayerInfo(cl_uint key, size_t room, void *value, size_t *needed)
{
    const cl_uint api_version_key = 0x4240, version = 100;
    if (key != api_version_key || (value && room < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (needed)
        *needed = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                   const cl_icd_dispatch **table)
{
    *own_count = sizeof own / sizeof own.clFinish;
    if (count < *own_count)
        return CL_INVALID_VALUE;
    own = below = *target;
    own.clGetDeviceInfo = get_device_info;
    own.clEnqueueNDRangeKernel = enqueue_range;
    *table = &own;
    return CL_SUCCESS;
}
