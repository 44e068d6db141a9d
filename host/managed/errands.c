/* What a cache's thread does between runs, so that neither a prefetch's caller nor the service
 * thread waits for the engine. */
#include "host/managed/cache.h"
#include "host/managed/migrate.h"
#include "host/managed/service.h"

#include <stdlib.h>

struct nsd_errand {
    nsd_pages pages;
    nsd_touch touch;
    cl_event after;
    nsd_errand *next;
};

void nsd_release_cache(nsd_managed_cache *cache)
{
    cache->seized = false;
    if (cache->errands)
        pthread_cond_signal(&cache->has_errand);
    nsd_managed_announce_change();
    nsd_service_wake();
}

nsd_status nsd_post_errand(nsd_pages pages, nsd_touch touch, cl_command_queue queue)
{
    nsd_errand wanted = {.pages = pages, .touch = touch};
    nsd_status status = queue ? nsd_mark_queue(queue, &wanted.after) : NSD_OK;
    nsd_managed_cache *cache = pages.allocation->member->cache;
    nsd_errand **last = &cache->errands;
    while (*last)
        last = &(*last)->next;
    if (status == NSD_OK && !(*last = malloc(sizeof wanted)))
        status = NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    if (status != NSD_OK) {
        nsd_release_event(&wanted.after);
        return status;
    }
    **last = wanted;
    pages.allocation->errands++;
    pthread_cond_signal(&cache->has_errand);
    return NSD_OK;
}

static nsd_status write_back(nsd_pages pages)
{
    return nsd_space_write_back(pages.allocation->member->space, nsd_pages_offset(pages),
                                nsd_true_bytes(pages));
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
                                   nsd_true_bytes(run)));
    return NSD_OK;
}

static nsd_status carry_out(nsd_managed_cache *cache, nsd_errand *errand)
{
    const nsd_pages pages = errand->pages;
    const bool to_host = errand->touch.by == NSD_HOST;
    NSD_REQUIRE(!cache->broken, NSD_DEVICE_ERROR, "its cache has failed");
    nsd_managed_unlock();
    nsd_status status = nsd_await_event(&errand->after);
    if (status == NSD_OK)
        status = to_host ? write_back(pages) : load(pages);
    nsd_managed_lock();
    nsd_note_evictions(cache);
    if (status != NSD_OK || !to_host)
        return status;
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].current |= NSD_HOST;
    return nsd_migrate(pages, errand->touch);
}

static void run_oldest(nsd_managed_cache *cache)
{
    nsd_errand *errand = cache->errands;
    nsd_allocation *allocation = errand->pages.allocation;
    cache->errands = errand->next;
    cache->seized = true;
    /* A prefetch may have come just as the allocation was leaving. */
    if (allocation->member && allocation->member->cache == cache)
        nsd_keep_failure(allocation, carry_out(cache, errand));
    allocation->errands--;
    nsd_release_event(&errand->after);
    free(errand);
    nsd_release_cache(cache);
}

void *nsd_run_errands(void *argument)
{
    nsd_managed_cache *cache = argument;
    nsd_managed_lock();
    while (cache->errands || !cache->stopping) {
        if (cache->errands && !cache->seized)
            run_oldest(cache);
        else
            nsd_managed_wait_for(&cache->has_errand);
    }
    nsd_managed_unlock();
    return NULL;
}
