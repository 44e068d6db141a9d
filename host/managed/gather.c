#include "host/managed/gather.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <string.h>

/* From this size on, the driver's copy is as fast. */
static const size_t large_transfer = (size_t)1 << 20;

static nsd_status launch(const nsd_gather *gather, cl_mem frames, cl_command_queue queue)
{
    nsd_device *device = gather->list.device;
    const cl_uint sharers = device->info.type == NSD_DEVICE_CPU ? 1 : 16;
    const nsd_ordering ordering = {.queue = queue};
    NSD_TRY(NSD_SET_ARGS(gather->kernel, NSD_ARG(gather->list.memory), NSD_ARG(sharers),
                         NSD_ARG(frames)));
    return nsd_enqueue_kernel(device, gather->kernel, nsd_max(gather->count, 1) * sharers,
                              nsd_min(128, device->info.max_group_size), &ordering);
}

nsd_status nsd_gather_open(nsd_device *device, nsd_area_kind kind, nsd_gather *gather)
{
    *gather = (nsd_gather){0};
    NSD_TRY(nsd_area_create(device, kind, NSD_MAX_STORE_BATCH * sizeof(cl_ulong4), false,
                            &gather->list));
    NSD_TRY(nsd_kernel_build(device, "#include <nearside/managed/host_memory.cl>", NULL,
                             "copy_scattered", &gather->kernel));
    /* An empty copy loads the kernel before any task waits for it. */
    NSD_TRY(launch(gather, gather->list.memory, device->queue));
    return nsd_device_finish(device);
}

void nsd_gather_close(nsd_gather *gather)
{
    nsd_release_kernel(gather->kernel);
    nsd_area_destroy(&gather->list);
}

bool nsd_gather_takes(nsd_gather *gather, const nsd_transfer *transfer, uint64_t address)
{
    if (!gather->kernel || !address || transfer->bytes >= large_transfer)
        return false;
    const cl_ulong4 copy = {{address + transfer->offset, transfer->frames_offset,
                             nsd_divide_up(transfer->bytes, sizeof(cl_uint4)), transfer->writes}};
    memcpy(gather->list.host + gather->count++ * sizeof copy, &copy, sizeof copy);
    return true;
}

nsd_status nsd_gather_start(nsd_gather *gather, cl_mem frames, cl_command_queue queue)
{
    const nsd_status status = gather->count ? launch(gather, frames, queue) : NSD_OK;
    gather->count = 0;
    return status;
}
