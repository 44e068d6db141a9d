/* An allocation's copies between host and device. They run in order, and wait only for launches
 * that conflict with them.
 *
 * The allocation has a queue for them, where they overlap kernels. But a wait between two queues
 * costs more than a small copy, so a transfer can go in the queue of the allocation's device.
 * Only a copy to the host has an event. A copy to the device is marked, by an event behind it, when
 * something needs to know that it has ended. */
#ifndef NSD_MANAGED_TRANSFERS_H
#define NSD_MANAGED_TRANSFERS_H

#include "host/managed/coherence/page.h"

typedef struct nsd_transfer_in_flight nsd_transfer_in_flight;

typedef struct {
    cl_command_queue queue;
    nsd_transfer_in_flight *oldest, *newest; /* in flight */
    bool in_device_queue;                    /* the newest is */
    uint64_t issued, marked, completed;      /* transfers are numbered from 1 */
} nsd_transfers;

/* Enqueues the copies of the pages that have `copy_due`, as transfer `issued` + 1. */
nsd_status nsd_issue_transfer(nsd_pages pages, nsd_touch touch);

/* Whether a copy of the pages to the host must wait for all that is in the queue of the
 * allocation's device, and for nothing else. */
bool nsd_waits_only_for_device_queue(nsd_pages pages);

/* Makes later commands in the device's queue wait for the transfers in flight. */
nsd_status nsd_follow_transfers(nsd_allocation *allocation, nsd_device *device);

/* Call before enqueuing a launch, whose allocations have `launch` as their latest. Marks the users
 * and transfers in the device's queue, so that what waits for them need not wait for it too. */
nsd_status nsd_mark_before_launch(nsd_device *device, uint64_t launch);

/* Has the service thread complete the transfers up to `number`. */
nsd_status nsd_watch_transfers(nsd_allocation *allocation, uint64_t number);

/* For a watched allocation. Returns true if transfers have ended, and retires them. */
bool nsd_poll_transfers(nsd_allocation *allocation);

/* Records that the transfers up to `number` have ended, and updates their pages' protection. */
void nsd_retire_transfers(nsd_allocation *allocation, uint64_t number);

/* Whether the allocation has no transfers in flight, and no launches that use the pages. */
bool nsd_is_drained(nsd_pages pages);

/* Waits for those that it has now, with the lock released. A failure loses the allocation. */
nsd_status nsd_drain(nsd_pages pages);

/* Waits for all users and transfers. Only for an allocation that is no longer registered. */
void nsd_close_transfers(nsd_allocation *allocation);

#endif
