#include "host/managed/coherence/transfers.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/coherence/protect.h"
#include "host/managed/vm/faults.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>

/* The launches of one queue. They get an event only when something has to wait for them, so that
 * a launch on resident pages costs what any launch does. */
struct nsd_user {
    nsd_device *device;
    nsd_pages used, written; /* each covers all its launches; `written` may be empty */
    cl_event marker;         /* NULL means the whole queue */
    uint64_t followed;       /* the latest transfer that the queue waits for */
    nsd_user *next;
};

struct nsd_transfer_in_flight {
    nsd_pages pages;
    cl_event done;
    nsd_transfer_in_flight *next;
};

static nsd_pages covering(nsd_pages a, nsd_pages b)
{
    if (a.first == a.end)
        return b;
    return (nsd_pages){b.allocation, nsd_min(a.first, b.first), nsd_max(a.end, b.end)};
}

static bool overlap(nsd_pages a, nsd_pages b)
{
    return a.first < b.end && b.first < a.end;
}

static nsd_user *find_user(const nsd_allocation *allocation, const nsd_device *device)
{
    nsd_user *user = allocation->transfers.users;
    while (user && user->device != device)
        user = user->next;
    return user;
}

nsd_status nsd_note_user(nsd_pages pages, nsd_device *device, bool writes)
{
    nsd_transfers *transfers = &pages.allocation->transfers;
    nsd_user *user = find_user(pages.allocation, device);
    if (!user) {
        user = malloc(sizeof *user);
        NSD_REQUIRE_MEMORY(user);
        *user = (nsd_user){.device = nsd_device_retain(device), .next = transfers->users};
        transfers->users = user;
    }
    nsd_release_event(&user->marker);
    user->used = covering(user->used, pages);
    if (writes)
        user->written = covering(user->written, pages);
    return NSD_OK;
}

static void drop_user(nsd_user **link)
{
    nsd_user *user = *link;
    *link = user->next;
    nsd_release_event(&user->marker);
    nsd_device_close(user->device);
    free(user);
}

/* Another queue may wait for an event only once its own has been flushed. */
nsd_status nsd_mark_queue(nsd_device *device, cl_command_queue queue, cl_event *marker)
{
    if (*marker)
        return NSD_OK;
    NSD_TRY(nsd_enqueue_marker(device, &(nsd_ordering){.queue = queue, .done = marker}));
    return nsd_opencl(clFlush(queue), "flush a queue");
}

static nsd_status wait_in(nsd_device *device, cl_command_queue queue, cl_event event)
{
    return nsd_enqueue_barrier(device, &(nsd_ordering){.queue = queue, .after = event});
}

nsd_status nsd_mark_users(nsd_allocation *allocation, const nsd_device *device)
{
    nsd_user *user = find_user(allocation, device);
    return user ? nsd_mark_queue(user->device, device->queue, &user->marker) : NSD_OK;
}

/* A copy to the host conflicts only with launches that write, and one to the device with all. */
static nsd_status follow_users(nsd_pages pages, nsd_location to)
{
    nsd_transfers *transfers = &pages.allocation->transfers;
    for (nsd_user **link = &transfers->users; *link;) {
        nsd_user *user = *link;
        if (!overlap(pages, to == NSD_HOST ? user->written : user->used)) {
            link = &user->next;
            continue;
        }
        NSD_TRY(nsd_mark_queue(user->device, user->device->queue, &user->marker));
        NSD_TRY(wait_in(pages.allocation->device, transfers->queue, user->marker));
        drop_user(link);
    }
    return NSD_OK;
}

static nsd_status copy_run(nsd_pages run, nsd_location to, cl_event *done)
{
    nsd_allocation *allocation = run.allocation;
    const nsd_ordering ordering = {.queue = allocation->transfers.queue, .done = done};
    nsd_release_event(done);
    NSD_TRY(follow_users(run, to));
    nsd_allocation_count(allocation,
                         to == NSD_HOST ? NSD_MANAGED_BYTES_TO_HOST : NSD_MANAGED_BYTES_TO_DEVICE,
                         nsd_pages_bytes(run));
    return nsd_storage_copy(&allocation->storage, to, nsd_pages_offset(run), nsd_pages_bytes(run),
                            &ordering);
}

static bool has_copy_due(const nsd_allocation *allocation, size_t page)
{
    return allocation->pages[page].copy_due;
}

static nsd_status copy_due_pages(nsd_transfer_in_flight *transfer, nsd_location to)
{
    const nsd_pages all = transfer->pages;
    for (nsd_pages run = nsd_before(all); nsd_next_run(&run, all.end, has_copy_due);)
        NSD_TRY(copy_run(run, to, &transfer->done));
    return nsd_opencl(clFlush(all.allocation->transfers.queue), "flush a queue");
}

nsd_status nsd_issue_transfer(nsd_pages pages, nsd_location to)
{
    nsd_transfers *transfers = &pages.allocation->transfers;
    nsd_transfer_in_flight *transfer = malloc(sizeof *transfer);
    NSD_REQUIRE_MEMORY(transfer);
    *transfer = (nsd_transfer_in_flight){.pages = pages};
    *(transfers->oldest ? &transfers->newest->next : &transfers->oldest) = transfer;
    transfers->newest = transfer;
    transfers->issued++;
    const double start = nsd_now();
    const nsd_status status = copy_due_pages(transfer, to);
    nsd_count_time_since(NSD_COUNT_MANAGED_ENQUEUE_NS, start);
    if (transfers->oldest == transfer)
        nsd_ring_doorbell();
    return status;
}

nsd_status nsd_follow_transfers(nsd_allocation *allocation, nsd_device *device)
{
    nsd_user *user = find_user(allocation, device);
    if (!allocation->transfers.oldest || (user && user->followed == allocation->transfers.issued))
        return NSD_OK;
    cl_event marker = NULL;
    nsd_status status = nsd_mark_queue(allocation->device, allocation->transfers.queue, &marker);
    if (status == NSD_OK)
        status = wait_in(device, device->queue, marker);
    if (status == NSD_OK && user)
        user->followed = allocation->transfers.issued;
    nsd_release_event(&marker);
    return status;
}

static void drop_oldest(nsd_transfers *transfers)
{
    nsd_transfer_in_flight *oldest = transfers->oldest;
    transfers->oldest = oldest->next;
    transfers->completed++;
    nsd_release_event(&oldest->done);
    free(oldest);
}

bool nsd_complete_transfer(nsd_allocation *allocation)
{
    const nsd_transfer_in_flight *oldest = allocation->transfers.oldest;
    if (!oldest)
        return false;
    cl_int state = CL_COMPLETE;
    const cl_int code =
        clGetEventInfo(oldest->done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        return false;
    const nsd_pages pages = oldest->pages;
    drop_oldest(&allocation->transfers);
    nsd_keep_failure(allocation, nsd_opencl(code ? code : state, "move managed pages"));
    if (allocation->failure.status == NSD_OK)
        nsd_update_protection(pages);
    return true;
}

void nsd_close_transfers(nsd_allocation *allocation)
{
    nsd_transfers *transfers = &allocation->transfers;
    while (transfers->users) {
        if (transfers->users->marker)
            clWaitForEvents(1, &transfers->users->marker);
        else
            clFinish(transfers->users->device->queue);
        drop_user(&transfers->users);
    }
    if (!transfers->queue)
        return;
    clFinish(transfers->queue);
    while (transfers->oldest)
        drop_oldest(transfers);
    clReleaseCommandQueue(transfers->queue);
}
