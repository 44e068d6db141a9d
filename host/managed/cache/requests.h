/* Moves of pages that need a pager. A cache's own thread does them between runs, so that neither a
 * prefetch's caller nor the service thread waits. Call all of these with the lock. */
#ifndef NSD_MANAGED_REQUESTS_H
#define NSD_MANAGED_REQUESTS_H

#include "host/managed/cache/cache.h"

static inline bool nsd_cache_is_idle(const nsd_managed_cache *cache)
{
    return !cache->owned && !cache->requests;
}

/* Ends the caller's ownership of the cache. */
void nsd_release_cache(nsd_managed_cache *cache);

/* The cache's thread, which starts without the lock. Its argument is the cache. */
void *nsd_run_requests(void *argument);

/* Has a member's pages moved as `touch` says: after what is now in the queue of `after`, unless
 * that is NULL. */
nsd_status nsd_post_request(nsd_pages pages, nsd_touch touch, nsd_device *after);

/* Migrates the pages of any allocation, by a request if they need a write-back first. */
nsd_status nsd_move_pages(nsd_pages pages, nsd_touch touch);

/* After a launch. Pages pinned to the host that the device could not map have gone to the device.
 * This moves them back, so that the host need not wait for a copy. */
nsd_status nsd_return_pinned(nsd_pages pages, const nsd_device *launcher);

#endif
