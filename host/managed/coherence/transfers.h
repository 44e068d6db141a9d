/* An allocation's copies between host and device. They have their own in-order queue, and wait
 * there only for launches that conflict with them. */
#ifndef NSD_MANAGED_TRANSFERS_H
#define NSD_MANAGED_TRANSFERS_H

#include "host/managed/coherence/page.h"

#include <nearside/managed.h>

typedef struct nsd_user nsd_user;
typedef struct nsd_transfer_in_flight nsd_transfer_in_flight;

typedef struct {
    cl_command_queue queue;
    nsd_user *users;                         /* launches that no copy has waited for yet */
    nsd_transfer_in_flight *oldest, *newest; /* in flight */
    uint64_t issued, completed;              /* transfers are numbered from 1 */
} nsd_transfers;

/* Unless `*marker` is set, sets it to an event for all commands now in the queue. */
nsd_status nsd_mark_queue(nsd_device *device, cl_command_queue queue, cl_event *marker);

/* Records that the commands now in the device's queue use the pages. */
nsd_status nsd_note_user(nsd_pages pages, nsd_device *device, bool writes);

/* Call before enqueuing work that does not use the allocation, so that its copies need not wait for
 * that work too. */
nsd_status nsd_mark_users(nsd_allocation *allocation, const nsd_device *device);

/* Enqueues the copies of the pages that have `copy_due`, as transfer `issued` + 1. */
nsd_status nsd_issue_transfer(nsd_pages pages, nsd_location to);

/* Makes later commands in the device's queue wait for the transfers in flight. */
nsd_status nsd_follow_transfers(nsd_allocation *allocation, nsd_device *device);

/* If the oldest transfer has ended, updates its pages' protection and returns true. */
bool nsd_complete_transfer(nsd_allocation *allocation);

/* Waits for all users and transfers. Only for an allocation that is no longer registered. */
void nsd_close_transfers(nsd_allocation *allocation);

#endif
