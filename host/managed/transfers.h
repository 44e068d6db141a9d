/* An allocation's copies. They have an in-order queue to themselves, and wait there only for the
 * launches that they would disturb. */
#ifndef NSD_MANAGED_TRANSFERS_H
#define NSD_MANAGED_TRANSFERS_H

#include "host/managed/range.h"

#include <nearside/managed.h>

typedef struct nsd_user nsd_user;
typedef struct nsd_shipment nsd_shipment;

typedef struct {
    cl_command_queue queue;
    nsd_user *users;               /* launches that no copy has waited for yet */
    nsd_shipment *oldest, *newest; /* in flight */
    uint64_t issued, landed;       /* transfers are numbered from 1 */
} nsd_transfers;

/* Sets `*marker`, unless it is set, to an event for all that is now in the queue. */
nsd_status nsd_mark_queue(cl_command_queue queue, cl_event *marker);

/* Records that what is now in the device's queue uses the pages. */
nsd_status nsd_note_user(nsd_pages pages, nsd_device *device, bool writes);

/* Call before enqueuing work that does not use the allocation, so that its copies need not wait for
 * that work too. */
nsd_status nsd_mark_users(nsd_allocation *allocation, const nsd_device *device);

/* Enqueues the copies of the pages that have `copy_due`, as transfer `issued` + 1. */
nsd_status nsd_issue_transfer(nsd_pages pages, nsd_location to);

/* Makes what is put in the device's queue from now on wait for the transfers in flight. */
nsd_status nsd_follow_transfers(nsd_allocation *allocation, nsd_device *device);

/* Gives the host its rights to the pages of the oldest transfer, if that has ended. */
bool nsd_land_transfer(nsd_allocation *allocation);

/* Waits for all users and transfers. Only for an allocation that is no longer registered. */
void nsd_close_transfers(nsd_allocation *allocation);

#endif
