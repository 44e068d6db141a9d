/* An allocation's way into a cache and out of it. */
#include "host/managed/cache.h"
#include "host/managed/migrate.h"

#include <stdlib.h>

static bool is_on_device(const nsd_allocation *allocation, size_t page)
{
    return allocation->info.kind != NSD_SHARED_MEMORY &&
           allocation->pages[page].resident & NSD_DEVICE;
}

/* The device's copy changes its place, between SVM and frames, so nothing stays there. */
static void forget_device_copies(nsd_allocation *allocation)
{
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return;
    nsd_forget_readiness(allocation);
    for (size_t i = 0; i < allocation->page_count; i++)
        if (allocation->pages[i].resident)
            nsd_page_evict(&allocation->pages[i], allocation->info.maps);
}

static nsd_status leave_svm(nsd_allocation *allocation)
{
    for (nsd_pages run = {allocation, 0, 0};
         nsd_next_run(&run, allocation->page_count, is_on_device);)
        NSD_TRY(nsd_migrate(run, (nsd_touch){NSD_HOST, false, true}));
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
    nsd_managed_cache *cache = member->cache;
    allocation->errands++;
    while (!nsd_cache_is_idle(cache))
        nsd_managed_wait();
    cache->seized = true;
    const nsd_status status = nsd_keep_failure(allocation, remove_space(member, keep_contents));
    forget_device_copies(allocation);

    nsd_member **link = &cache->members;
    while (*link != member)
        link = &(*link)->next;
    *link = member->next;
    free_member(member);
    allocation->member = NULL;
    allocation->errands--;
    nsd_release_cache(cache);
    return status;
}

static bool has_frame(const nsd_allocation *allocation, size_t page)
{
    return nsd_space_is_present(allocation->member->space, page * allocation->info.page_bytes);
}

static bool has_stale_frame(const nsd_allocation *allocation, size_t page)
{
    return has_frame(allocation, page) && !is_on_device(allocation, page);
}

nsd_status nsd_drop_stale_frames(nsd_pages pages)
{
    for (nsd_pages run = nsd_before(pages); nsd_next_run(&run, pages.end, has_stale_frame);)
        NSD_TRY(nsd_space_invalidate(pages.allocation->member->space, nsd_pages_offset(run),
                                     nsd_true_bytes(run)));
    return NSD_OK;
}

static bool has_lost_frame(const nsd_allocation *allocation, size_t page)
{
    return is_on_device(allocation, page) && !has_frame(allocation, page);
}

void nsd_note_evictions(const nsd_managed_cache *cache)
{
    for (const nsd_member *each = cache->members; each; each = each->next)
        for (nsd_pages run = {each->allocation, 0, 0};
             nsd_next_run(&run, each->allocation->page_count, has_lost_frame);)
            nsd_evict(run);
}
