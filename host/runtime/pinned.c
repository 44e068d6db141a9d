/* Page-locked host memory: the caller's own, and the piece that a device keeps for long copies. */
#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

/* The key under which a device keeps its staging memory. */
static const char staging_key;

static void unpin(nsd_pinned *pinned)
{
    if (pinned->host) {
        nsd_enqueue_unmap(pinned->device, pinned->memory, pinned->host);
        clFinish(pinned->device->queue);
    }
    if (pinned->memory)
        clReleaseMemObject(pinned->memory);
    *pinned = (nsd_pinned){0};
}

/* Takes no reference to the device. */
static nsd_status pin(nsd_device *device, size_t bytes, nsd_pinned *pinned)
{
    cl_int code;
    *pinned = (nsd_pinned){.device = device};
    pinned->memory = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    NSD_TRY(nsd_opencl(code, "allocate pinned host memory"));
    const nsd_status status = nsd_map_buffer(device, pinned->memory, bytes, &pinned->host);
    if (status != NSD_OK)
        unpin(pinned);
    return status;
}

nsd_status nsd_pinned_create(nsd_device *device, size_t bytes, nsd_pinned *pinned)
{
    NSD_TRY(pin(device, bytes, pinned));
    nsd_device_retain(device);
    return NSD_OK;
}

void nsd_pinned_destroy(nsd_pinned *pinned)
{
    nsd_device *device = pinned->device;
    unpin(pinned);
    nsd_device_close(device);
}

static void release_staging(void *pinned)
{
    unpin(pinned);
    free(pinned);
}

/* The device's staging memory, or NULL if it cannot be pinned. Pinning is slow, so it is done once.
 */
static void *pinned_staging(nsd_device *device)
{
    nsd_pinned *kept = nsd_device_attached(device, &staging_key);
    if (!kept) {
        kept = calloc(1, sizeof *kept);
        if (!kept || nsd_device_attach(device, &staging_key, kept, release_staging) != NSD_OK)
            return NULL;
    }
    return kept->host || pin(device, NSD_STAGING_BYTES, kept) == NSD_OK ? kept->host : NULL;
}

nsd_status nsd_staging_take(nsd_device *device, size_t total_bytes, void **memory)
{
    const bool worth_pinning = total_bytes >= NSD_STAGING_BYTES && !device->info.shares_host_memory;
    *memory = worth_pinning ? pinned_staging(device) : NULL;
    if (*memory)
        return NSD_OK;
    return nsd_host_allocate(nsd_min(total_bytes, NSD_STAGING_BYTES), "a transfer", memory);
}

void nsd_staging_give_back(nsd_device *device, void *memory)
{
    const nsd_pinned *kept = nsd_device_attached(device, &staging_key);
    if (!kept || kept->host != memory)
        free(memory);
}
