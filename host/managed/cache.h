/* The paging engine over host memory. While an allocation is a member of a cache, the device's
 * copies of its pages are the cache's frames.
 *
 * The engine blocks and is for one thread at a time, so it is called without the lock, by whoever
 * has seized the cache: a job's caller, or the cache's own thread on an errand. Meanwhile the
 * allocations concerned have `errands`, and only that thread and the store change their pages.
 * All of these are called with the lock, and those that may let go of it say so. */
#ifndef NSD_MANAGED_CACHE_H
#define NSD_MANAGED_CACHE_H

#include "host/managed/allocation.h"
#include "host/managed/host_store.h"
#include "host/paging/pager.h"

#include <pthread.h>

typedef struct nsd_errand nsd_errand;

struct nsd_managed_cache {
    nsd_device *device;
    size_t page_bytes;
    nsd_host_store store;
    nsd_pager *pager;
    nsd_member *members;
    nsd_errand *errands; /* the oldest first */
    pthread_t thread;
    pthread_cond_t has_errand;
    unsigned references; /* the caller's, and one for each job */
    bool started, stopping, seized;
    bool broken; /* the engine could not give up a space, so it must not run again */
};

struct nsd_member {
    nsd_allocation *allocation;
    nsd_managed_cache *cache;
    nsd_space *space;
    nsd_page_entry *entries; /* as the latest run left them */
    uint64_t misses;         /* that have been counted */
    nsd_member *next;
};

/* errands.c */

static inline bool nsd_cache_is_idle(const nsd_managed_cache *cache)
{
    return !cache->seized && !cache->errands;
}

void nsd_release_cache(nsd_managed_cache *cache);
void *nsd_run_errands(void *argument); /* a cache */

/* Has a member's pages moved as `touch` says, after what is now in `queue` if that is not NULL. */
nsd_status nsd_post_errand(nsd_pages pages, nsd_touch touch, cl_command_queue queue);

/* member.c */

/* The cache is seized, and the allocation has an errand and no cache. Lets go of the lock. */
nsd_status nsd_join_cache(nsd_managed_cache *cache, nsd_allocation *allocation);

/* For a member without errands. Its pages go to the host, or are dropped. Lets go of the lock. */
nsd_status nsd_leave_cache(nsd_allocation *allocation, bool keep_contents);

/* Without the lock: frees the frames of pages that the host has taken since they were loaded. */
nsd_status nsd_drop_stale_frames(nsd_pages pages);

/* After the engine has worked: the pages that lost their frames are on the host. */
void nsd_note_evictions(const nsd_managed_cache *cache);

#endif
