/* The launches that use an allocation and that no transfer has waited for yet. They get an event
 * only when something has to wait for them, so that a launch on resident pages costs what any
 * launch does. */
#ifndef NSD_MANAGED_USERS_H
#define NSD_MANAGED_USERS_H

#include "host/managed/coherence/page.h"

/* The launches of one queue. */
typedef struct nsd_user {
    nsd_device *device;
    nsd_pages used, written; /* each covers all its launches; `written` may be empty */
    cl_event marker;         /* NULL means the whole queue */
    uint64_t followed;       /* the latest transfer that the queue waits for */
    struct nsd_user *next;
} nsd_user;

/* Unless `*marker` is set, sets it to an event for all commands now in the queue. */
nsd_status nsd_mark_queue(nsd_device *device, cl_command_queue queue, cl_event *marker);

/* NULL if the device has no such launches. */
nsd_user *nsd_find_user(const nsd_allocation *allocation, const nsd_device *device);

/* Records that the commands now in the device's queue use the pages. */
nsd_status nsd_add_user(nsd_pages pages, nsd_device *device, bool writes);

/* A copy to the host conflicts only with launches that write, and one to the device with all. */
bool nsd_conflicts(const nsd_user *user, nsd_pages pages, nsd_location to);

/* Makes `queue` wait for the users that conflict with a copy, and forgets them. */
nsd_status nsd_follow_users(nsd_pages pages, nsd_location to, cl_command_queue queue);

/* Waits for all of them, and forgets them. */
void nsd_close_users(nsd_allocation *allocation);

#endif
