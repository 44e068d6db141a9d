#include "host/managed/host_memory.h"

#include "host/paging/coherence.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"

#include <string.h>

static nsd_status find_address(const nsd_area *area, uint64_t *address)
{
    cl_kernel kernel;
    NSD_TRY(nsd_kernel_build(area->device, "#include <nearside/managed/host_memory.cl>", NULL,
                             "write_own_address", &kernel));
    nsd_status status = NSD_SET_ARGS(kernel, NSD_ARG(area->memory));
    if (status == NSD_OK)
        status = nsd_kernel_launch(area->device, kernel, 1, 1);
    if (status == NSD_OK)
        status = nsd_device_finish(area->device);
    clReleaseKernel(kernel);
    memcpy(address, area->host, sizeof *address);
    memset(area->host, 0, sizeof *address);
    return status;
}

static nsd_status create_reachable(nsd_device *device, size_t bytes, nsd_host_memory *memory)
{
    NSD_TRY(nsd_area_create(device, NSD_AREA_HOST_RESIDENT, bytes, false, &memory->reachable));
    memory->start = memory->reachable.host;
    return find_address(&memory->reachable, &memory->device_address);
}

static nsd_status create_pinned(nsd_device *device, size_t bytes, nsd_host_memory *memory)
{
    NSD_TRY(nsd_pinned_create(device, bytes, &memory->pinned));
    memory->start = memset(memory->pinned.host, 0, bytes);
    return NSD_OK;
}

void nsd_host_memory_create(nsd_device *device, size_t bytes, nsd_host_memory *memory)
{
    nsd_coherence_mode link;
    *memory = (nsd_host_memory){0};
    if (device->info.shares_host_memory || device->info.type == NSD_DEVICE_CPU ||
        bytes > device->info.max_buffer_bytes || nsd_coherence_mode_of(device, &link) != NSD_OK)
        return;
    const nsd_status status = link.kind == NSD_AREA_HOST_RESIDENT
                                  ? create_reachable(device, bytes, memory)
                                  : create_pinned(device, bytes, memory);
    if (status != NSD_OK)
        nsd_host_memory_destroy(memory);
}

void nsd_host_memory_destroy(nsd_host_memory *memory)
{
    nsd_area_destroy(&memory->reachable);
    nsd_pinned_destroy(&memory->pinned);
    *memory = (nsd_host_memory){0};
}
