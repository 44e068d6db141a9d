/* Opens devices. The self-test builds and runs a kernel, so this comes after the rest of the
 * module. */
#include "host/runtime/capabilities.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/vendor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nsd_status allocate(cl_device_id id, nsd_device **device)
{
    *device = calloc(1, sizeof **device);
    NSD_REQUIRE_MEMORY(*device);
    clRetainDevice(id);
    (*device)->id = id;
    (*device)->label = (nsd_label){"device"};
    atomic_init(&(*device)->references, 1);
    return NSD_OK;
}

static nsd_status keep_if_ready(nsd_status status, nsd_device **device)
{
    if (status != NSD_OK) {
        nsd_device_close(*device);
        *device = NULL;
    }
    return status;
}

/* Gives the device a queue in `shared`, or in a context of its own. */
static nsd_status connect_queue(nsd_device *device, cl_context shared)
{
    cl_int code = shared ? clRetainContext(shared) : CL_SUCCESS;
    device->context = shared ? shared : clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    NSD_TRY(nsd_opencl(code, "open the device"));
    device->timed = true;
    return nsd_device_create_queue(device, &device->queue);
}

static nsd_status learn_capabilities(nsd_device *device)
{
    NSD_TRY(nsd_query_capabilities(device->id, &device->info));
    device->traits = nsd_query_traits(device->id, &device->info);
    if (device->queue)
        nsd_vendor_enable_extras(device);
    else if (nsd_switched_on("NEARSIDE_PORTABLE"))
        nsd_device_forgo_extras(device);
    return NSD_OK;
}

nsd_status nsd_device_describe(cl_device_id id, nsd_device **device)
{
    NSD_TRY(allocate(id, device));
    return keep_if_ready(learn_capabilities(*device), device);
}

nsd_status nsd_device_open_id(cl_device_id id, nsd_device **device)
{
    NSD_TRY(allocate(id, device));
    nsd_status status = connect_queue(*device, NULL);
    if (status == NSD_OK)
        status = learn_capabilities(*device);
    return keep_if_ready(status, device);
}

/* Some drivers let a context serve its device's sub-devices, which can then share memory. */
static bool accepts(cl_context context, cl_device_id sub_device)
{
    cl_command_queue queue = clCreateCommandQueue(context, sub_device, 0, NULL);
    if (queue)
        clReleaseCommandQueue(queue);
    return queue != NULL;
}

static nsd_status allocate_child(nsd_device *parent, cl_device_id id, nsd_device **child)
{
    NSD_TRY(allocate(id, child));
    (*child)->parent = nsd_device_retain(parent);
    (*child)->info = parent->info;
    (*child)->traits = parent->traits;
    memcpy((*child)->defines, parent->defines, sizeof parent->defines);
    return NSD_OK;
}

nsd_status nsd_device_borrow(nsd_device *model, cl_context context, cl_command_queue queue,
                             nsd_device **device)
{
    static atomic_uint count;
    NSD_TRY(allocate_child(model, model->id, device));
    nsd_device *child = *device;
    child->context = context;
    child->queue = queue;
    child->timed = child->borrowed = true;
    snprintf(child->label.chars, sizeof child->label.chars, "%.40s queue %u", model->label.chars,
             atomic_fetch_add(&count, 1));
    return NSD_OK;
}

nsd_status nsd_device_open_part(nsd_device *parent, cl_device_id id, unsigned index,
                                nsd_device **part)
{
    NSD_TRY(allocate_child(parent, id, part));
    nsd_device *child = *part;
    snprintf(child->label.chars, sizeof child->label.chars, "%.50s.%u", parent->label.chars, index);
    const bool shares = id == parent->id || accepts(parent->context, id);
    return keep_if_ready(connect_queue(child, shares ? parent->context : NULL), part);
}

#define QUERY_QUEUE(queue, key, value)                                                             \
    nsd_opencl(clGetCommandQueueInfo(queue, key, sizeof(value), &(value), NULL), "wrap the queue")

nsd_status nsd_device_wrap(cl_context context, cl_command_queue queue, nsd_device **device)
{
    NSD_REQUIRE_GIVEN(device);
    *device = NULL;
    NSD_REQUIRE_GIVEN(context && queue);
    NSD_TRY(nsd_opencl(nsd_enter_opencl(), "wrap the queue"));
    cl_device_id id;
    cl_context owner;
    cl_command_queue_properties properties;
    NSD_TRY(QUERY_QUEUE(queue, CL_QUEUE_DEVICE, id));
    NSD_TRY(QUERY_QUEUE(queue, CL_QUEUE_CONTEXT, owner));
    NSD_TRY(QUERY_QUEUE(queue, CL_QUEUE_PROPERTIES, properties));
    NSD_REQUIRE(owner == context, NSD_BAD_ARGUMENT, "the queue belongs to another context");
    NSD_REQUIRE(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), NSD_BAD_ARGUMENT,
                "the queue runs out of order: pass an in-order one");

    NSD_TRY(allocate(id, device));
    clRetainContext(context);
    clRetainCommandQueue(queue);
    (*device)->context = context;
    (*device)->queue = queue;
    (*device)->timed = properties & CL_QUEUE_PROFILING_ENABLE;
    return keep_if_ready(learn_capabilities(*device), device);
}
