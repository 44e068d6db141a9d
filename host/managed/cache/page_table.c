#include "host/managed/cache/page_table.h"

#include "host/managed/coherence/migrate.h"

#include <stdlib.h>

static bool has_frame(const nsd_allocation *allocation, size_t page)
{
    return nsd_space_is_present(allocation->member->space, page * allocation->info.page_bytes);
}

static bool has_stale_frame(const nsd_allocation *allocation, size_t page)
{
    return has_frame(allocation, page) && !nsd_is_on_device(allocation, page);
}

nsd_status nsd_drop_stale_frames(nsd_pages pages)
{
    for (nsd_pages run = nsd_before(pages); nsd_next_run(&run, pages.end, has_stale_frame);)
        NSD_TRY(nsd_space_invalidate(pages.allocation->member->space, nsd_pages_offset(run),
                                     nsd_clipped_bytes(run)));
    return NSD_OK;
}

static bool has_lost_frame(const nsd_allocation *allocation, size_t page)
{
    return nsd_is_on_device(allocation, page) && !has_frame(allocation, page);
}

void nsd_note_evictions(const nsd_managed_cache *cache)
{
    for (const nsd_member *each = cache->members; each; each = each->next)
        for (nsd_pages run = {each->allocation, 0, 0};
             nsd_next_run(&run, each->allocation->page_count, has_lost_frame);)
            nsd_note_eviction(run);
}

static bool is_mappable(const nsd_allocation *allocation, size_t page)
{
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return allocation->storage.device_address;
    return nsd_page_would_map(&allocation->pages[page], allocation->info.maps);
}

static bool maps_any(nsd_allocation *allocation)
{
    nsd_pages run = {allocation, 0, 0};
    nsd_managed_lock();
    const bool any = nsd_next_run(&run, allocation->page_count, is_mappable);
    nsd_managed_unlock();
    return any;
}

nsd_status nsd_map_in_place(nsd_allocation *allocation)
{
    const nsd_member *member = allocation->member;
    NSD_TRY(nsd_drop_stale_frames(nsd_all_pages(allocation)));
    if (!maps_any(allocation))
        return NSD_OK;
    NSD_TRY(nsd_space_read_entries(member->space, member->entries));
    nsd_managed_lock();
    for (size_t i = 0; i < allocation->page_count; i++)
        if (is_mappable(allocation, i))
            member->entries[i] = (nsd_page_entry){NSD_PAGE_PRESENT, NSD_IN_PLACE};
    nsd_managed_unlock();
    return nsd_space_write_entries(member->space, member->entries);
}

static nsd_status unmap_in_place(const nsd_member *member)
{
    const size_t count = member->allocation->page_count;
    size_t first = 0;
    while (first < count && member->entries[first].frame != NSD_IN_PLACE)
        first++;
    if (first == count)
        return NSD_OK;
    nsd_page_entry *rest = calloc(count, sizeof *rest);
    NSD_REQUIRE_MEMORY(rest);
    for (size_t i = 0; i < count; i++)
        if (member->entries[i].frame != NSD_IN_PLACE)
            rest[i] = member->entries[i];
    const nsd_status status = nsd_space_write_entries(member->space, rest);
    free(rest);
    return status;
}

nsd_status nsd_read_page_table(nsd_allocation *allocation)
{
    const nsd_member *member = allocation->member;
    NSD_TRY(nsd_space_read_entries(member->space, member->entries));
    NSD_TRY(unmap_in_place(member));
    /* The host does not fault on shared memory, so dirty frames are written back at once. */
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return nsd_space_write_back(member->space, 0, allocation->info.bytes);
    return NSD_OK;
}

static bool was_written(const nsd_allocation *allocation, size_t page)
{
    return allocation->member->entries[page].state & NSD_PAGE_DIRTY;
}

static bool was_read_in_place(const nsd_allocation *allocation, size_t page)
{
    const nsd_page_entry entry = allocation->member->entries[page];
    return entry.frame == NSD_IN_PLACE && entry.state & NSD_PAGE_REFERENCED;
}

nsd_status nsd_note_accesses(nsd_allocation *allocation)
{
    nsd_member *member = allocation->member;
    const uint64_t misses = nsd_space_misses(member->space);
    nsd_allocation_count(allocation, NSD_MANAGED_DEVICE_FAULTS, misses - member->misses);
    member->misses = misses;
    for (nsd_pages run = {allocation, 0, 0};
         nsd_next_run(&run, allocation->page_count, was_written);)
        NSD_TRY(nsd_note_device_use(run, true));
    for (nsd_pages run = {allocation, 0, 0};
         nsd_next_run(&run, allocation->page_count, was_read_in_place);)
        NSD_TRY(nsd_note_device_use(run, false));
    return NSD_OK;
}
