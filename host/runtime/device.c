#include "host/runtime/device.h"

#include "host/runtime/error.h"

#include <stdlib.h>
#include <unistd.h>

struct nsd_attachment {
    const void *key;
    void *state;
    void (*release)(void *state);
    nsd_attachment *next;
};

nsd_status nsd_device_create_queue(const nsd_device *device, cl_command_queue *queue)
{
    cl_int code;
    *queue = clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    return nsd_opencl(code, "create a queue");
}

void nsd_device_forgo_extras(nsd_device *device)
{
    device->defines[0] = '\0';
    device->traits.extras = NSD_EXTRAS_NONE;
    device->info.streaming_hints = device->info.unit_ids = false;
}

nsd_device *nsd_device_retain(nsd_device *device)
{
    atomic_fetch_add(&device->references, 1);
    return device;
}

static void release_attachments(nsd_device *device)
{
    while (device->attached) {
        nsd_attachment *first = device->attached;
        device->attached = first->next;
        first->release(first->state);
        free(first);
    }
}

/* Events hold their queue, and PoCL's workers drop theirs only after clFinish() has returned. */
static bool events_are_gone(cl_command_queue queue)
{
    const int max_waits = 200;
    for (int waits = 0; waits < max_waits; waits++) {
        cl_uint references = 1;
        clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof references, &references,
                              NULL);
        if (references == 1)
            return true;
        usleep(500);
    }
    return false;
}

static void destroy(nsd_device *device)
{
    if (device->borrowed) {
        device->queue = NULL;
        device->context = NULL;
    }
    if (device->queue)
        clFinish(device->queue);
    release_attachments(device);
    const bool is_sub_device = device->parent && device->parent->id != device->id;
    const bool still_used = is_sub_device && device->queue && !events_are_gone(device->queue);
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context)
        clReleaseContext(device->context);
    /* Released last, or leaked if still in use, because PoCL's queues do not retain their
     * sub-device. */
    if (!still_used)
        clReleaseDevice(device->id);
    free(device);
}

void nsd_device_close(nsd_device *device)
{
    while (device && atomic_fetch_sub(&device->references, 1) == 1) {
        nsd_device *parent = device->parent;
        destroy(device);
        device = parent;
    }
}

nsd_device *nsd_device_root(nsd_device *device)
{
    while (device->parent)
        device = device->parent;
    return device;
}

const nsd_device_info *nsd_device_get_info(const nsd_device *device)
{
    return &device->info;
}

cl_device_id nsd_device_id(const nsd_device *device)
{
    return device->id;
}

cl_context nsd_device_context(const nsd_device *device)
{
    return device->context;
}

cl_command_queue nsd_device_queue(const nsd_device *device)
{
    return device->queue;
}

nsd_status nsd_device_finish(nsd_device *device)
{
    NSD_REQUIRE_GIVEN(device);
    return device->queue ? nsd_opencl(clFinish(device->queue), "finish the device's work") : NSD_OK;
}

nsd_status nsd_device_attach(nsd_device *device, const void *key, void *state,
                             void (*release)(void *state))
{
    nsd_attachment *attachment = malloc(sizeof *attachment);
    if (!attachment)
        release(state);
    NSD_REQUIRE_MEMORY(attachment);
    *attachment = (nsd_attachment){key, state, release, device->attached};
    device->attached = attachment;
    return NSD_OK;
}

void *nsd_device_attached(const nsd_device *device, const void *key)
{
    for (const nsd_attachment *each = device->attached; each; each = each->next)
        if (each->key == key)
            return each->state;
    return NULL;
}
