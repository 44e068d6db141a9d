#include "host/managed/host_store.h"

#include "host/managed/allocation.h"
#include "host/managed/migrate.h"
#include "host/paging/coherence.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <string.h>

static nsd_pages pages_of(const nsd_transfer *transfer)
{
    nsd_allocation *allocation = transfer->object;
    const size_t page_bytes = allocation->info.page_bytes;
    return (nsd_pages){allocation, transfer->offset / page_bytes,
                       nsd_divide_up(transfer->offset + transfer->bytes, page_bytes)};
}

/* The host loses its rights as the device takes pages, while other copies run. */
static nsd_status note(const nsd_transfer *transfer)
{
    const nsd_pages pages = pages_of(transfer);
    nsd_allocation_count(pages.allocation,
                         transfer->writes ? NSD_MANAGED_BYTES_TO_HOST : NSD_MANAGED_BYTES_TO_DEVICE,
                         transfer->bytes);
    return transfer->writes ? nsd_note_device_use(pages, true) : nsd_note_load(pages);
}

static nsd_status start(nsd_host_store *store, unsigned worker, const nsd_transfer *transfer)
{
    NSD_TRY_LOCKED(note(transfer));
    const nsd_storage *storage = &((const nsd_allocation *)transfer->object)->storage;
    char *host = storage->alias + transfer->offset;
    if (!transfer->frames) {
        memcpy(transfer->writes ? host : transfer->memory,
               transfer->writes ? transfer->memory : host, transfer->bytes);
        return NSD_OK;
    }
    if (nsd_gather_takes(&store->gathers[worker], transfer, storage->device_address))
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
        status = start(store, worker, &batch[i]);
    status = nsd_first_failure(
        status, nsd_gather_start(&store->gathers[worker], batch->frames, store->queues[worker]));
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

/* A live engine whose frames are in the host's memory has no use for them. */
static nsd_status open_gathers(nsd_host_store *store, nsd_paging_mode mode)
{
    nsd_coherence_mode link;
    NSD_TRY(nsd_coherence_mode_of(store->device, &link));
    if (link.kind == NSD_AREA_MIRRORED || (link.kind == NSD_AREA_SVM && mode != NSD_PAGING_REPLAY))
        return NSD_OK;
    for (unsigned i = 0; i < NSD_HOST_STORE_WORKERS; i++)
        NSD_TRY(nsd_gather_open(store->device, link.kind, &store->gathers[i]));
    return NSD_OK;
}

nsd_status nsd_host_store_open(nsd_device *device, nsd_paging_mode mode, nsd_host_store *store,
                               nsd_store *for_engine)
{
    *store = (nsd_host_store){.device = device};
    /* Copying into one part of a buffer while a kernel uses another is more than OpenCL 1.2 allows.
     * A driver with SVM keeps its memory in one place, where that is safe. */
    *for_engine = (nsd_store){.context = store,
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
        nsd_gather_close(&store->gathers[i]);
        if (store->queues[i])
            clReleaseCommandQueue(store->queues[i]);
    }
}
