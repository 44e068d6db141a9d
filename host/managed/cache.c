/* A cache's beginning and end. */
#include "host/managed/cache.h"

#include "host/managed/service.h"
#include "host/runtime/device.h"

#include <stdlib.h>

static nsd_status set_up(nsd_managed_cache *cache, uint64_t bytes,
                         const nsd_managed_cache_options *given)
{
    nsd_managed_cache_options options = {0};
    NSD_TRY(nsd_take_options(&options, sizeof options, given));
    cache->page_bytes = options.page_bytes ? options.page_bytes : NSD_DEFAULT_PAGE_BYTES;
    nsd_pager_options engine = {
        .bytes = bytes, .page_bytes = cache->page_bytes, .mode = options.mode};
    NSD_TRY(nsd_host_store_open(cache->device, options.mode, &cache->store, &engine.store));
    NSD_TRY(nsd_pager_create(cache->device, &engine, &cache->pager));
    NSD_TRY(nsd_start_quiet_thread(nsd_run_errands, cache, &cache->thread));
    cache->started = true;
    return NSD_OK;
}

nsd_status nsd_managed_cache_create(nsd_device *device, uint64_t bytes,
                                    const nsd_managed_cache_options *options,
                                    nsd_managed_cache **cache)
{
    NSD_REQUIRE_GIVEN(cache);
    *cache = NULL;
    NSD_REQUIRE_GIVEN(device);
    nsd_managed_cache *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_managed_cache){.device = nsd_device_retain(device),
                                .has_errand = PTHREAD_COND_INITIALIZER,
                                .references = 1};
    const nsd_status status = set_up(made, bytes, options);
    if (status == NSD_OK)
        *cache = made;
    else
        nsd_managed_cache_destroy(made);
    return status;
}

nsd_paging_mode nsd_managed_cache_mode(const nsd_managed_cache *cache)
{
    return nsd_pager_mode(cache->pager);
}

/* A member whose pages cannot be saved keeps that failure for its next call. */
static void empty_and_stop(nsd_managed_cache *cache)
{
    while (cache->members) {
        if (cache->members->allocation->errands)
            nsd_managed_wait();
        else
            nsd_leave_cache(cache->members->allocation, true);
    }
    cache->stopping = true;
    pthread_cond_signal(&cache->has_errand);
}

void nsd_managed_cache_destroy(nsd_managed_cache *cache)
{
    if (!cache)
        return;
    nsd_managed_lock();
    const bool last = --cache->references == 0;
    if (last)
        empty_and_stop(cache);
    nsd_managed_unlock();
    if (!last)
        return;
    if (cache->started)
        pthread_join(cache->thread, NULL);
    if (!nsd_pager_destroy(cache->pager))
        return;
    nsd_host_store_close(&cache->store);
    nsd_device_close(cache->device);
    free(cache);
}
