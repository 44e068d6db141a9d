#include "host/managed/coherence/transfers.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/coherence/protect.h"
#include "host/managed/vm/faults.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>

struct nsd_transfer_in_flight {
    nsd_pages pages;
    cl_event done; /* or NULL */
    nsd_transfer_in_flight *next;
};

/* A smaller copy to the device starts with the command that needs it. */
static const size_t flushed_bytes = (size_t)1 << 20;

static cl_command_queue newest_queue(const nsd_allocation *allocation)
{
    const nsd_transfers *transfers = &allocation->transfers;
    return transfers->in_device_queue ? allocation->device->queue : transfers->queue;
}

static bool is_unmarked_in(const nsd_allocation *allocation, const nsd_device *device)
{
    const nsd_transfers *transfers = &allocation->transfers;
    return transfers->in_device_queue && allocation->device == device &&
           transfers->marked < transfers->issued;
}

/* Some transfer must be in flight. */
static nsd_status mark_newest(nsd_allocation *allocation)
{
    nsd_transfers *transfers = &allocation->transfers;
    NSD_TRY(nsd_mark_queue(allocation->device, newest_queue(allocation), &transfers->newest->done));
    transfers->marked = transfers->issued;
    return NSD_OK;
}

static nsd_status follow_newest(nsd_allocation *allocation, nsd_device *device,
                                cl_command_queue queue)
{
    if (!allocation->transfers.oldest || queue == newest_queue(allocation))
        return NSD_OK;
    NSD_TRY(mark_newest(allocation));
    return nsd_enqueue_barrier(
        device, &(nsd_ordering){.queue = queue, .after = allocation->transfers.newest->done});
}

static nsd_status begin_transfer(nsd_pages pages, bool in_device_queue)
{
    nsd_allocation *allocation = pages.allocation;
    nsd_transfers *transfers = &allocation->transfers;
    NSD_TRY(follow_newest(allocation, allocation->device,
                          in_device_queue ? allocation->device->queue : transfers->queue));
    nsd_transfer_in_flight *transfer = malloc(sizeof *transfer);
    NSD_REQUIRE_MEMORY(transfer);
    *transfer = (nsd_transfer_in_flight){.pages = pages};
    *(transfers->oldest ? &transfers->newest->next : &transfers->oldest) = transfer;
    transfers->newest = transfer;
    transfers->in_device_queue = in_device_queue;
    transfers->issued++;
    nsd_enlist(allocation, NSD_UNMARKED);
    return NSD_OK;
}

static nsd_status copy_run(nsd_pages run, nsd_location to, cl_event *done)
{
    nsd_allocation *allocation = run.allocation;
    const nsd_ordering ordering = {.queue = newest_queue(allocation),
                                   .done = to == NSD_HOST ? done : NULL};
    nsd_release_event(done);
    NSD_TRY(nsd_follow_users(run, to, ordering.queue));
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

static nsd_status issue(nsd_pages pages, nsd_touch touch)
{
    nsd_transfers *transfers = &pages.allocation->transfers;
    NSD_TRY(begin_transfer(pages, touch.in_device_queue));
    for (nsd_pages run = nsd_before(pages); nsd_next_run(&run, pages.end, has_copy_due);)
        NSD_TRY(copy_run(run, touch.by, &transfers->newest->done));
    if (touch.by == NSD_HOST)
        transfers->marked = transfers->issued;
    else if (nsd_pages_bytes(pages) < flushed_bytes)
        return NSD_OK;
    return nsd_opencl(clFlush(newest_queue(pages.allocation)), "flush a queue");
}

nsd_status nsd_issue_transfer(nsd_pages pages, nsd_touch touch)
{
    const double start = nsd_now();
    const nsd_status status = issue(pages, touch);
    nsd_count_time_since(NSD_COUNT_MANAGED_ENQUEUE_NS, start);
    return status;
}

bool nsd_waits_only_for_device_queue(nsd_pages pages)
{
    const nsd_allocation *allocation = pages.allocation;
    const nsd_user *user = allocation->users;
    if ((allocation->transfers.oldest && !allocation->transfers.in_device_queue) ||
        (user && (user->next || user->device != allocation->device)))
        return false;
    return is_unmarked_in(allocation, allocation->device) ||
           (user && !user->marker && nsd_conflicts(user, pages, NSD_HOST));
}

nsd_status nsd_follow_transfers(nsd_allocation *allocation, nsd_device *device)
{
    nsd_user *user = nsd_find_user(allocation, device);
    if (user && user->followed == allocation->transfers.issued)
        return NSD_OK;
    NSD_TRY(follow_newest(allocation, device, device->queue));
    if (user)
        user->followed = allocation->transfers.issued;
    return NSD_OK;
}

/* Makes `*shared` if it is the first to need it. */
static nsd_status share_marker(nsd_device *device, cl_event *shared, cl_event *marker)
{
    nsd_release_event(marker);
    NSD_TRY(nsd_mark_queue(device, device->queue, shared));
    NSD_TRY(nsd_opencl(clRetainEvent(*shared), "keep an event"));
    *marker = *shared;
    return NSD_OK;
}

/* If the launch writes all of the allocation, the host waits for it anyway: copies stay unmarked.
 */
static nsd_status mark_one(nsd_allocation *allocation, nsd_device *device, uint64_t launch,
                           cl_event *shared)
{
    nsd_transfers *transfers = &allocation->transfers;
    nsd_user *user = nsd_find_user(allocation, device);
    const bool is_launched = user && allocation->latest_launch == launch;
    if (user && !user->marker && !is_launched)
        NSD_TRY(share_marker(device, shared, &user->marker));
    if (is_unmarked_in(allocation, device) &&
        !(is_launched && nsd_pages_include(user->written, nsd_all_pages(allocation)))) {
        NSD_TRY(share_marker(device, shared, &transfers->newest->done));
        transfers->marked = transfers->issued;
    }
    bool any_left = is_unmarked_in(allocation, allocation->device);
    for (user = allocation->users; user; user = user->next)
        any_left |= !user->marker;
    if (!any_left)
        nsd_delist(allocation, NSD_UNMARKED);
    return NSD_OK;
}

nsd_status nsd_mark_before_launch(nsd_device *device, uint64_t launch)
{
    cl_event shared = NULL;
    nsd_status status = NSD_OK;
    for (nsd_allocation *each = nsd_first_in(NSD_UNMARKED), *next; each && status == NSD_OK;
         each = next) {
        next = nsd_next_in(each, NSD_UNMARKED);
        status = mark_one(each, device, launch, &shared);
    }
    nsd_release_event(&shared);
    return status;
}

nsd_status nsd_watch_transfers(nsd_allocation *allocation, uint64_t number)
{
    if (number <= allocation->transfers.completed)
        return NSD_OK;
    if (number > allocation->transfers.marked)
        NSD_TRY(nsd_keep_failure(allocation, mark_newest(allocation)));
    if (nsd_enlist(allocation, NSD_WATCHED))
        nsd_ring_doorbell();
    return NSD_OK;
}

static nsd_pages drop_oldest(nsd_transfers *transfers)
{
    nsd_transfer_in_flight *oldest = transfers->oldest;
    const nsd_pages pages = oldest->pages;
    transfers->oldest = oldest->next;
    transfers->completed++;
    nsd_release_event(&oldest->done);
    free(oldest);
    return pages;
}

void nsd_retire_transfers(nsd_allocation *allocation, uint64_t number)
{
    nsd_transfers *transfers = &allocation->transfers;
    while (transfers->completed < number) {
        const nsd_pages pages = drop_oldest(transfers);
        if (allocation->failure.status == NSD_OK)
            nsd_update_protection(pages);
    }
    transfers->marked = nsd_max(transfers->marked, number);
    if (transfers->completed == transfers->marked)
        nsd_delist(allocation, NSD_WATCHED);
}

bool nsd_poll_transfers(nsd_allocation *allocation)
{
    const nsd_transfer_in_flight *marked = allocation->transfers.oldest;
    uint64_t number = allocation->transfers.completed + 1;
    for (; !marked->done; marked = marked->next)
        number++;
    cl_int state = CL_COMPLETE;
    const cl_int code =
        clGetEventInfo(marked->done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        return false;
    nsd_keep_failure(allocation, nsd_opencl(code ? code : state, "move managed pages"));
    nsd_retire_transfers(allocation, number);
    return true;
}

bool nsd_is_drained(nsd_pages pages)
{
    const nsd_user *user = pages.allocation->users;
    while (user && !nsd_conflicts(user, pages, NSD_DEVICE))
        user = user->next;
    return !user && !pages.allocation->transfers.oldest;
}

/* The wait is a transfer of nothing, so the launches need not be waited for again. */
static nsd_status drain(nsd_pages pages)
{
    nsd_allocation *allocation = pages.allocation;
    nsd_transfers *transfers = &allocation->transfers;
    NSD_TRY(begin_transfer(pages, false));
    NSD_TRY(nsd_follow_users(pages, NSD_DEVICE, transfers->queue));
    NSD_TRY(mark_newest(allocation));
    const uint64_t number = transfers->issued;
    cl_event done = transfers->newest->done;
    NSD_TRY(nsd_opencl(clRetainEvent(done), "keep an event"));
    allocation->references++;
    nsd_managed_unlock();
    const nsd_status status = nsd_await_event(&done);
    nsd_managed_lock();
    allocation->references--;
    if (nsd_keep_failure(allocation, status) == NSD_OK)
        nsd_retire_transfers(allocation, number);
    nsd_managed_broadcast();
    return status;
}

nsd_status nsd_drain(nsd_pages pages)
{
    return nsd_keep_failure(pages.allocation, drain(pages));
}

void nsd_close_transfers(nsd_allocation *allocation)
{
    nsd_transfers *transfers = &allocation->transfers;
    nsd_close_users(allocation);
    if (!transfers->queue)
        return;
    if (transfers->oldest && transfers->newest->done)
        clWaitForEvents(1, &transfers->newest->done);
    else if (transfers->oldest)
        clFinish(newest_queue(allocation));
    clFinish(transfers->queue);
    while (transfers->oldest)
        drop_oldest(transfers);
    clReleaseCommandQueue(transfers->queue);
}
