#include "host/managed/service.h"

#include "host/managed/cache/requests.h"
#include "host/managed/coherence/host_fault.h"

#include <math.h>
#include <sched.h>

static const double spin_in_flight_seconds = 2e-3, max_sleep_seconds = 1e-3;

static void append_new_faults(nsd_host_fault **pending)
{
    while (*pending)
        pending = &(*pending)->next;
    *pending = nsd_take_faults();
}

static nsd_fault_result serve_fault(nsd_host_fault *fault)
{
    nsd_pages write_back = {0};
    const nsd_fault_result result = nsd_serve_host_fault(fault, &write_back);
    const nsd_touch touch = {.by = NSD_HOST, .writes = fault->writes};
    if (write_back.allocation && nsd_post_request(write_back, touch, NULL) != NSD_OK)
        return NSD_FAULT_FOREIGN;
    return result;
}

static bool serve_faults(nsd_host_fault **link)
{
    bool completed = false;
    while (*link) {
        nsd_host_fault *each = *link;
        const nsd_fault_result result = serve_fault(each);
        if (result == NSD_FAULT_PENDING) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        nsd_complete_fault(each, result);
        completed = true;
    }
    return completed;
}

/* Serving a fault that must go on waiting sets the flag again. */
static void forget_waiters(const nsd_host_fault *pending)
{
    for (; pending; pending = pending->next) {
        nsd_allocation *allocation = nsd_find_allocation(pending->address);
        if (allocation)
            allocation->has_waiter = false;
    }
}

/* One event of each allocation, so that a thread that waits for it goes on at once. */
static bool complete_transfers(void)
{
    bool completed = false;
    for (nsd_allocation *each = nsd_first_in(NSD_WATCHED), *next; each; each = next) {
        next = nsd_next_in(each, NSD_WATCHED);
        completed |= nsd_poll_transfers(each);
    }
    return completed;
}

static bool serve_round(nsd_host_fault **pending, bool *unfinished)
{
    append_new_faults(pending);
    nsd_managed_lock();
    forget_waiters(*pending);
    bool advanced = complete_transfers();
    advanced |= serve_faults(pending);
    if (advanced)
        nsd_managed_broadcast();
    *unfinished = *pending || nsd_first_in(NSD_WATCHED);
    nsd_managed_unlock();
    return advanced;
}

static void pause_polling(unsigned seen, double idle_seconds)
{
    if (idle_seconds < spin_in_flight_seconds)
        sched_yield();
    else
        nsd_sleep_on_doorbell(seen, fmin(idle_seconds / 32, max_sleep_seconds));
}

static void *serve(void *unused)
{
    nsd_host_fault *pending = NULL;
    for (double active = 0;;) {
        const unsigned seen = nsd_doorbell_count();
        bool unfinished;
        const bool advanced = serve_round(&pending, &unfinished);
        if (!unfinished)
            nsd_wait_for_doorbell(seen);
        else if (!advanced)
            pause_polling(seen, nsd_now() - active);
        if (advanced || nsd_doorbell_count() != seen)
            active = nsd_now();
    }
    return unused;
}

nsd_status nsd_service_start(void)
{
    if (nsd_fault_queue_is_open())
        return NSD_OK;
    pthread_t thread;
    NSD_TRY(nsd_managed_start_thread(serve, NULL, &thread));
    pthread_detach(thread);
    nsd_open_fault_queue();
    return NSD_OK;
}
