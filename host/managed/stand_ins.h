/* A cache pages whole allocations, and a pooled one shares its page. So a job gets a copy of it
 * with a page of its own, a stand-in. Call these without the lock. */
#ifndef NSD_MANAGED_STAND_INS_H
#define NSD_MANAGED_STAND_INS_H

#include <nearside/managed.h>

typedef struct nsd_stand_in nsd_stand_in;

/* If `*pointer` is pooled, replaces it by its stand-in in the list, which starts as NULL. */
nsd_status nsd_use_stand_in(nsd_stand_in **list, nsd_device *device, const void **pointer);

/* Copies the originals in, after what is in the device's queue. */
nsd_status nsd_fill_stand_ins(nsd_stand_in *list, nsd_device *device);

/* Copies back those that were filled and have changed, and frees the list. */
nsd_status nsd_close_stand_ins(nsd_stand_in *list);

#endif
