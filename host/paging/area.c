#include "host/paging/area.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/vendor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    IO_ALIGNMENT = 4096
};

static nsd_status create_on_device(nsd_area *area, size_t bytes)
{
    NSD_TRY(nsd_buffer_create(area->device, bytes, &area->buffer));
    area->memory = nsd_buffer_mem(area->buffer);
    return NSD_OK;
}

static nsd_status create_mirrored(nsd_area *area, size_t bytes)
{
    NSD_TRY(create_on_device(area, bytes));
    if (area->device->info.shares_host_memory)
        NSD_TRY(nsd_host_allocate(bytes, "staging pages", &area->allocation));
    else
        NSD_TRY(nsd_pinned_create(area->device, bytes, &area->pinned));
    area->host = area->allocation ? area->allocation : area->pinned.host;
    return NSD_OK;
}

static nsd_status create_host_resident(nsd_area *area, size_t bytes)
{
    NSD_TRY(nsd_vendor_create_host_resident(area->device, bytes, &area->memory));
    NSD_TRY(nsd_map_buffer(area->device, area->memory, bytes, &area->allocation));
    area->host = area->allocation;
    return NSD_OK;
}

/* A buffer created over SVM aliases it, and can be a job's argument. */
static nsd_status create_in_svm(nsd_area *area, size_t bytes)
{
    const cl_svm_mem_flags flags =
        CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    cl_context context = area->device->context;
    NSD_TRY(nsd_device_require_room(area->device, bytes, bytes, "the page cache"));
    area->host = area->allocation = clSVMAlloc(context, flags, bytes, 0);
    NSD_REQUIRE(area->host, NSD_OUT_OF_MEMORY, "cannot allocate %s of fine-grained SVM",
                nsd_bytes_label(bytes).chars);
    cl_int code;
    area->memory = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, area->host, &code);
    return nsd_opencl(code, "make a buffer of SVM");
}

static nsd_status create_of_kind(nsd_area *area, size_t bytes)
{
    switch (area->kind) {
    case NSD_AREA_MIRRORED:
        return create_mirrored(area, bytes);
    case NSD_AREA_HOST_RESIDENT:
        return create_host_resident(area, bytes);
    case NSD_AREA_SVM:
        return create_in_svm(area, bytes);
    default:
        return create_on_device(area, bytes);
    }
}

nsd_status nsd_area_create(nsd_device *device, nsd_area_kind kind, size_t bytes, bool for_pages,
                           nsd_area *area)
{
    *area = (nsd_area){.kind = kind, .device = device};
    const bool aligns = for_pages && kind != NSD_AREA_DEVICE;
    NSD_TRY(create_of_kind(area, bytes + (aligns ? IO_ALIGNMENT : 0)));
    if (!area->host)
        return NSD_OK;
    if (!aligns) {
        memset(area->host, 0, bytes);
        return NSD_OK;
    }
    area->skew = -(uintptr_t)area->host % IO_ALIGNMENT;
    area->host += area->skew;
    /* Huge pages are physically contiguous, which allows larger disk requests. */
    if (kind == NSD_AREA_SVM)
        madvise(area->host, bytes, MADV_HUGEPAGE);
    return NSD_OK;
}

void nsd_area_destroy(nsd_area *area)
{
    if (!area->device)
        return;
    if (area->kind == NSD_AREA_HOST_RESIDENT && area->allocation)
        nsd_enqueue_unmap(area->device, area->memory, area->allocation);
    clFinish(area->device->queue);
    if (area->memory && !area->buffer)
        clReleaseMemObject(area->memory);
    if (area->kind == NSD_AREA_SVM && area->allocation)
        clSVMFree(area->device->context, area->allocation);
    if (area->kind == NSD_AREA_MIRRORED)
        free(area->allocation);
    nsd_buffer_destroy(area->buffer);
    nsd_pinned_destroy(&area->pinned);
    *area = (nsd_area){0};
}

nsd_status nsd_area_push(const nsd_area *area, size_t offset, size_t bytes)
{
    if (area->kind != NSD_AREA_MIRRORED || bytes == 0)
        return NSD_OK;
    return nsd_enqueue_write(area->device, area->memory, area->skew + offset, bytes,
                             area->host + offset, NULL);
}

nsd_status nsd_area_pull(const nsd_area *area, size_t offset, size_t bytes)
{
    if (area->kind != NSD_AREA_MIRRORED || bytes == 0)
        return NSD_OK;
    return nsd_enqueue_read(area->device, area->memory, area->skew + offset, bytes,
                            area->host + offset, NULL);
}
