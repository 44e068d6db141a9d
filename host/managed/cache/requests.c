#include "host/managed/cache/requests.h"

#include "host/managed/cache/page_table.h"
#include "host/managed/coherence/migrate.h"
#include "host/managed/vm/faults.h"
#include "host/runtime/device.h"

#include <stdlib.h>

struct nsd_cache_request {
    nsd_pages pages;
    nsd_touch touch;
    cl_event after;
    nsd_cache_request *next;
};

void nsd_release_cache(nsd_managed_cache *cache)
{
    cache->owned = false;
    if (cache->requests)
        pthread_cond_signal(&cache->has_request);
    nsd_managed_broadcast();
    nsd_ring_doorbell();
}

nsd_status nsd_post_request(nsd_pages pages, nsd_touch touch, nsd_device *after)
{
    nsd_cache_request wanted = {.pages = pages, .touch = touch};
    nsd_status status = after ? nsd_mark_queue(after, after->queue, &wanted.after) : NSD_OK;
    nsd_managed_cache *cache = pages.allocation->member->cache;
    nsd_cache_request **last = &cache->requests;
    while (*last)
        last = &(*last)->next;
    if (status == NSD_OK && !(*last = malloc(sizeof wanted)))
        status = NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    if (status != NSD_OK) {
        nsd_release_event(&wanted.after);
        return status;
    }
    **last = wanted;
    pages.allocation->requests++;
    pthread_cond_signal(&cache->has_request);
    return NSD_OK;
}

nsd_status nsd_move_pages(nsd_pages pages, nsd_touch touch)
{
    bool needs_write_back;
    NSD_TRY(nsd_migrate(pages, touch, &needs_write_back));
    return needs_write_back ? nsd_post_request(pages, touch, NULL) : NSD_OK;
}

static bool is_pinned_but_on_device(const nsd_allocation *allocation, size_t page)
{
    return allocation->pages[page].pinned && allocation->pages[page].resident == NSD_DEVICE;
}

nsd_status nsd_return_pinned(nsd_pages pages, const nsd_device *launcher)
{
    const nsd_allocation *allocation = pages.allocation;
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    const nsd_touch touch = {.by = NSD_HOST,
                             .writes = true,
                             .prefetch = true,
                             .for_pin = !allocation->member,
                             .in_device_queue = launcher == allocation->device};
    for (nsd_pages part = nsd_before(pages); nsd_next_unready(&part, pages.end, false);)
        for (nsd_pages run = nsd_before(part);
             nsd_next_run(&run, part.end, is_pinned_but_on_device);)
            NSD_TRY(nsd_move_pages(run, touch));
    return NSD_OK;
}

static nsd_status write_back(nsd_pages pages)
{
    return nsd_space_write_back(pages.allocation->member->space, nsd_pages_offset(pages),
                                nsd_clipped_bytes(pages));
}

static bool is_free_to_move(const nsd_allocation *allocation, size_t page)
{
    return !allocation->pages[page].holds;
}

static nsd_status load(nsd_pages pages)
{
    NSD_TRY(nsd_drop_stale_frames(pages));
    for (nsd_pages run = nsd_before(pages); nsd_next_run(&run, pages.end, is_free_to_move);)
        NSD_TRY(nsd_space_prefetch(pages.allocation->member->space, nsd_pages_offset(run),
                                   nsd_clipped_bytes(run)));
    return NSD_OK;
}

static nsd_status execute(nsd_managed_cache *cache, nsd_cache_request *request)
{
    const nsd_pages pages = request->pages;
    const bool to_host = request->touch.by == NSD_HOST;
    NSD_REQUIRE(!cache->broken, NSD_DEVICE_ERROR, "its cache has failed");
    nsd_managed_unlock();
    nsd_status status = nsd_await_event(&request->after);
    if (status == NSD_OK)
        status = to_host ? write_back(pages) : load(pages);
    nsd_managed_lock();
    nsd_note_evictions(cache);
    if (status != NSD_OK || !to_host)
        return status;
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].current |= NSD_HOST;
    return nsd_move_pages(pages, request->touch);
}

static void run_oldest(nsd_managed_cache *cache)
{
    nsd_cache_request *request = cache->requests;
    nsd_allocation *allocation = request->pages.allocation;
    cache->requests = request->next;
    cache->owned = true;
    /* A prefetch may have come just as the allocation was leaving. */
    if (allocation->member && allocation->member->cache == cache)
        nsd_keep_failure(allocation, execute(cache, request));
    allocation->requests--;
    nsd_release_event(&request->after);
    free(request);
    nsd_release_cache(cache);
}

void *nsd_run_requests(void *argument)
{
    nsd_managed_cache *cache = argument;
    nsd_managed_lock();
    while (cache->requests || !cache->stopping) {
        if (cache->requests && !cache->owned)
            run_oldest(cache);
        else
            nsd_managed_wait_for(&cache->has_request);
    }
    nsd_managed_unlock();
    return NULL;
}
