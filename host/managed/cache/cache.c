/* Creating and destroying a cache, and adding and removing its members. */
#include "host/managed/cache/cache.h"

#include "host/managed/cache/requests.h"
#include "host/runtime/device.h"

#include <stdlib.h>

/* The device's copy moves between SVM and frames through the host, so no page stays on the device.
 */
static void forget_device_copies(nsd_allocation *allocation)
{
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return;
    nsd_forget_readiness(nsd_all_pages(allocation));
    for (size_t i = 0; i < allocation->page_count; i++)
        if (allocation->pages[i].resident)
            nsd_page_evict(&allocation->pages[i], allocation->info.maps);
}

static nsd_status leave_svm(nsd_allocation *allocation)
{
    for (nsd_pages run = {allocation, 0, 0};
         nsd_next_run(&run, allocation->page_count, nsd_is_on_device);)
        NSD_TRY(nsd_move_pages(run, (nsd_touch){.by = NSD_HOST, .prefetch = true}));
    NSD_TRY(nsd_watch_transfers(allocation, allocation->transfers.issued));
    while (allocation->transfers.oldest)
        nsd_managed_wait();
    forget_device_copies(allocation);
    return nsd_require_intact(allocation);
}

static nsd_status add_space(nsd_member *member)
{
    nsd_allocation *allocation = member->allocation;
    const nsd_space_options options = {.bytes = allocation->info.bytes,
                                       .object = allocation,
                                       .name = "a managed allocation",
                                       .writable = true,
                                       .address = allocation->storage.device_address};
    member->entries = calloc(allocation->page_count, sizeof *member->entries);
    NSD_REQUIRE_MEMORY(member->entries);
    NSD_TRY(leave_svm(allocation));
    nsd_managed_unlock();
    const nsd_status status = nsd_pager_add(member->cache->pager, &options, &member->space);
    nsd_managed_lock();
    return status;
}

static void free_member(nsd_member *member)
{
    free(member->entries);
    free(member);
}

nsd_status nsd_join_cache(nsd_managed_cache *cache, nsd_allocation *allocation)
{
    nsd_member *member = malloc(sizeof *member);
    NSD_REQUIRE_MEMORY(member);
    *member = (nsd_member){.allocation = allocation, .cache = cache, .next = cache->members};
    const nsd_status status = add_space(member);
    if (status == NSD_OK)
        cache->members = allocation->member = member;
    else
        free_member(member);
    return status;
}

static nsd_status remove_space(const nsd_member *member, bool keep_contents)
{
    NSD_REQUIRE(!member->cache->broken, NSD_DEVICE_ERROR, "its cache has failed");
    nsd_managed_unlock();
    nsd_status status = NSD_OK;
    if (keep_contents)
        status = nsd_space_write_back(member->space, 0, member->allocation->info.bytes);
    if (status == NSD_OK)
        status = nsd_space_remove(member->space);
    nsd_managed_lock();
    member->cache->broken = status != NSD_OK;
    return status;
}

nsd_status nsd_leave_cache(nsd_allocation *allocation, bool keep_contents)
{
    nsd_member *member = allocation->member;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a listed member is its allocation's.
    nsd_managed_cache *cache = member->cache;
    allocation->requests++;
    while (!nsd_cache_is_idle(cache))
        nsd_managed_wait();
    cache->owned = true;
    const nsd_status status = nsd_keep_failure(allocation, remove_space(member, keep_contents));
    forget_device_copies(allocation);

    nsd_member **link = &cache->members;
    while (*link != member)
        link = &(*link)->next;
    *link = member->next;
    free_member(member);
    allocation->member = NULL;
    allocation->requests--;
    nsd_release_cache(cache);
    return status;
}

static nsd_status set_up(nsd_managed_cache *cache, uint64_t bytes,
                         const nsd_managed_cache_options *given)
{
    nsd_managed_cache_options options = {0};
    NSD_TRY(nsd_take_options(&options, sizeof options, given));
    cache->page_bytes = options.page_bytes ? options.page_bytes : NSD_DEFAULT_PAGE_BYTES;
    nsd_pager_options pager = {
        .bytes = bytes, .page_bytes = cache->page_bytes, .mode = options.mode};
    NSD_TRY(nsd_host_store_open(cache->device, options.mode, &cache->store, &pager.store));
    NSD_TRY(nsd_pager_create(cache->device, &pager, &cache->pager));
    NSD_TRY(nsd_managed_start_thread(nsd_run_requests, cache, &cache->thread));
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
                                .has_request = PTHREAD_COND_INITIALIZER,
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

/* A member whose pages cannot be written back reports that failure on its next call. */
static void empty_and_stop(nsd_managed_cache *cache)
{
    while (cache->members) {
        if (cache->members->allocation->requests)
            nsd_managed_wait();
        else
            nsd_leave_cache(cache->members->allocation, true);
    }
    cache->stopping = true;
    pthread_cond_signal(&cache->has_request);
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
