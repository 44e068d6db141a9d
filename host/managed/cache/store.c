#include "host/managed/cache/store.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/coherence/migrate.h"
#include "host/paging/coherence.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <string.h>

/* From this size on, the driver's copy is as fast. */
static const size_t large_transfer = (size_t)1 << 20;

static nsd_status launch_gather(const nsd_gather *gather, cl_mem frames, cl_command_queue queue)
{
    nsd_device *device = gather->list.device;
    const cl_uint groups_per_copy = device->traits.simd_width == 1 ? 1 : 16;
    const nsd_ordering ordering = {.queue = queue};
    NSD_TRY(NSD_SET_ARGS(gather->kernel, NSD_ARG(gather->list.memory), NSD_ARG(groups_per_copy),
                         NSD_ARG(frames)));
    return nsd_enqueue_kernel(device, gather->kernel, nsd_max(gather->count, 1) * groups_per_copy,
                              nsd_min(128, device->info.max_group_size), &ordering);
}

static nsd_status open_gather(nsd_device *device, nsd_area_kind kind, nsd_gather *gather)
{
    *gather = (nsd_gather){0};
    NSD_TRY(nsd_area_create(device, kind, NSD_MAX_STORE_BATCH * sizeof(cl_ulong4), false,
                            &gather->list));
    NSD_TRY(nsd_kernel_build(device, "#include <nearside/managed/host_memory.cl>", NULL,
                             "copy_scattered", &gather->kernel));
    /* An empty copy loads the kernel before any task waits for it. */
    NSD_TRY(launch_gather(gather, gather->list.memory, device->queue));
    return nsd_device_finish(device);
}

static void close_gather(nsd_gather *gather)
{
    nsd_release_kernel(gather->kernel);
    nsd_area_destroy(&gather->list);
}

/* Lists the transfer unless the driver's copy would be faster. Kernels reach the store's bytes at
 * `address`, or not at all if that is 0. */
static bool add_to_gather(nsd_gather *gather, const nsd_transfer *transfer, uint64_t address)
{
    if (!gather->kernel || !address || transfer->bytes >= large_transfer)
        return false;
    const cl_ulong4 copy = {{address + transfer->offset, transfer->frames_offset,
                             nsd_divide_up(transfer->bytes, sizeof(cl_uint4)), transfer->writes}};
    memcpy(gather->list.host + gather->count++ * sizeof copy, &copy, sizeof copy);
    return true;
}

/* The queue must finish before anything else is listed. */
static nsd_status start_gather(nsd_gather *gather, cl_mem frames, cl_command_queue queue)
{
    const nsd_status status = gather->count ? launch_gather(gather, frames, queue) : NSD_OK;
    gather->count = 0;
    return status;
}

static nsd_pages pages_of(const nsd_transfer *transfer)
{
    nsd_allocation *allocation = transfer->object;
    const size_t page_bytes = allocation->info.page_bytes;
    return (nsd_pages){allocation, transfer->offset / page_bytes,
                       nsd_divide_up(transfer->offset + transfer->bytes, page_bytes)};
}

/* The host loses access as the device takes pages, while other copies run. */
static nsd_status note_transfer(const nsd_transfer *transfer)
{
    const nsd_pages pages = pages_of(transfer);
    nsd_allocation_count(pages.allocation,
                         transfer->writes ? NSD_MANAGED_BYTES_TO_HOST : NSD_MANAGED_BYTES_TO_DEVICE,
                         transfer->bytes);
    return transfer->writes ? nsd_note_device_use(pages, true) : nsd_note_load(pages);
}

static nsd_status start_transfer(nsd_host_store *store, unsigned worker,
                                 const nsd_transfer *transfer)
{
    NSD_TRY_LOCKED(note_transfer(transfer));
    const nsd_storage *storage = &((const nsd_allocation *)transfer->object)->storage;
    char *host = storage->alias + transfer->offset;
    if (!transfer->frames) {
        memcpy(transfer->writes ? host : transfer->memory,
               transfer->writes ? transfer->memory : host, transfer->bytes);
        return NSD_OK;
    }
    if (add_to_gather(&store->gathers[worker], transfer, storage->device_address))
        return NSD_OK;
    const nsd_ordering ordering = {.queue = store->queues[worker]};
    NSD_TRY(transfer->writes
                ? nsd_enqueue_read(store->device, transfer->frames, transfer->frames_offset,
                                   transfer->bytes, host, &ordering)
                : nsd_enqueue_write(store->device, transfer->frames, transfer->frames_offset,
                                    transfer->bytes, host, &ordering));
    return nsd_opencl(clFlush(ordering.queue), "flush a queue");
}

static void transfer_all(void *context, unsigned worker, nsd_transfer *batch, size_t count)
{
    nsd_host_store *store = context;
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < count && status == NSD_OK; i++)
        status = start_transfer(store, worker, &batch[i]);
    status = nsd_first_failure(
        status, start_gather(&store->gathers[worker], batch->frames, store->queues[worker]));
    const cl_int code = batch->frames ? clFinish(store->queues[worker]) : CL_SUCCESS;
    if (status == NSD_OK)
        status = nsd_opencl(code, "move managed pages");
    if (status == NSD_OK)
        return;
    nsd_managed_lock();
    for (size_t i = 0; i < count; i++)
        batch[i].error = (int)nsd_keep_failure(batch[i].object, status);
    nsd_managed_unlock();
}

static nsd_status explain(void *context, const nsd_transfer *failed)
{
    (void)context;
    NSD_TRY_LOCKED(nsd_require_intact(failed->object));
    return (nsd_status)failed->error;
}

/* A live pager whose frames are in host memory copies with memcpy(), and needs no gathers. */
static nsd_status open_gathers(nsd_host_store *store, nsd_paging_mode mode)
{
    nsd_coherence_mode coherence;
    NSD_TRY(nsd_coherence_mode_of(store->device, &coherence));
    if (coherence.kind == NSD_AREA_MIRRORED ||
        (coherence.kind == NSD_AREA_SVM && mode != NSD_PAGING_REPLAY))
        return NSD_OK;
    for (unsigned i = 0; i < NSD_HOST_STORE_WORKERS; i++)
        NSD_TRY(open_gather(store->device, coherence.kind, &store->gathers[i]));
    return NSD_OK;
}

nsd_status nsd_host_store_open(nsd_device *device, nsd_paging_mode mode, nsd_host_store *store,
                               nsd_store *for_pager)
{
    *store = (nsd_host_store){.device = device};
    /* Copying into one part of a buffer while a kernel uses another is more than OpenCL 1.2 allows.
     * A driver with SVM keeps its memory in one place, where that is safe. */
    *for_pager = (nsd_store){.context = store,
                             .transfer = transfer_all,
                             .explain = explain,
                             .workers = NSD_HOST_STORE_WORKERS,
                             .max_transfer_bytes = 4 << 20,
                             .direct = device->info.coarse_svm};
    for (unsigned i = 0; i < NSD_HOST_STORE_WORKERS; i++)
        NSD_TRY(nsd_device_create_queue(device, &store->queues[i]));
    return open_gathers(store, mode);
}

void nsd_host_store_close(nsd_host_store *store)
{
    for (unsigned i = 0; i < NSD_HOST_STORE_WORKERS; i++) {
        close_gather(&store->gathers[i]);
        if (store->queues[i])
            clReleaseCommandQueue(store->queues[i]);
    }
}
