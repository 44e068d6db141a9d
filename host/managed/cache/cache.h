/* A pager over host memory. While an allocation is a member of a cache, the device's copies of its
 * pages are the cache's frames.
 *
 * The pager blocks and is for one thread at a time, so it is called without the lock, by the thread
 * that owns the cache: a job's caller, or the cache's own thread for a request. Meanwhile the
 * allocations involved have `requests`, and only the owner and the store change their pages.
 * These functions are called with the lock, and say so if they release it for a while. */
#ifndef NSD_MANAGED_CACHE_H
#define NSD_MANAGED_CACHE_H

#include "host/managed/cache/store.h"
#include "host/managed/coherence/allocation.h"
#include "host/paging/pager.h"

#include <pthread.h>

typedef struct nsd_cache_request nsd_cache_request;

struct nsd_managed_cache {
    nsd_device *device;
    size_t page_bytes;
    nsd_host_store store;
    nsd_pager *pager;
    nsd_member *members;
    nsd_cache_request *requests; /* the oldest first */
    pthread_t thread;
    pthread_cond_t has_request;
    unsigned references; /* the caller's, and one for each job */
    bool started, stopping, owned;
    bool broken; /* the pager failed to remove a space, so it must not run again */
};

struct nsd_member {
    nsd_allocation *allocation;
    nsd_managed_cache *cache;
    nsd_space *space;
    nsd_page_entry *entries; /* as the latest run left them */
    uint64_t misses;         /* that have been counted */
    nsd_member *next;
};

/* Call as the cache's owner, for an allocation that has a request and is in no cache. Releases the
 * lock meanwhile. */
nsd_status nsd_join_cache(nsd_managed_cache *cache, nsd_allocation *allocation);

/* For a member without requests. Its pages go to the host, or are dropped. Releases the lock
 * meanwhile. */
nsd_status nsd_leave_cache(nsd_allocation *allocation, bool keep_contents);

#endif
