#include "host/managed/coherence/migrate.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/coherence/protect.h"
#include "host/runtime/system.h"

/* A range moves in pieces, so that one piece's protection changes while another is copied. The
 * first and the last overlap nothing, so pieces are small at the ends and large in between. They
 * end on page table boundaries, because views move whole tables. */
static const size_t min_piece = NSD_HUGE_PAGE_BYTES, max_piece = (size_t)32 << 20;

static nsd_pages piece_at(nsd_pages all, size_t first, nsd_location to)
{
    const size_t page_bytes = all.allocation->info.page_bytes;
    const size_t behind = first - all.first, ahead = all.end - first;
    const size_t wanted = (to == NSD_HOST ? nsd_min(behind, ahead / 4) : behind) * page_bytes;
    const size_t bytes = nsd_min(nsd_max(wanted, min_piece), max_piece);
    const size_t end = nsd_table_start(all.allocation, first + bytes / page_bytes);
    return (nsd_pages){all.allocation, first, nsd_min(end, all.end)};
}

/* A page that a running kernel with emulated copies has mapped cannot move to the device. */
static bool is_unmovable(const nsd_page *page, nsd_location to)
{
    return page->holds || (page->exposures && to == NSD_DEVICE);
}

/* Returns whether any page now needs a copy. A member's copies are left to its pager. */
static bool touch_pages(nsd_pages piece, nsd_touch touch)
{
    nsd_allocation *allocation = piece.allocation;
    size_t faults = 0, migrations = 0, duplicates = 0;
    bool any_due = false;
    for (size_t i = piece.first; i < piece.end; i++) {
        nsd_page *page = &allocation->pages[i];
        page->copy_due = false;
        if (touch.prefetch && is_unmovable(page, touch.by))
            continue;
        const nsd_outcome outcome = nsd_page_touch(page, touch, allocation->info.maps);
        faults += outcome.faulted;
        migrations += outcome.migrated;
        duplicates += outcome.duplicated;
        page->copy_due = outcome.needs_copy && !allocation->member;
        if (page->copy_due)
            page->transfer = allocation->transfers.issued + 1;
        any_due |= page->copy_due;
    }
    if (touch.by == NSD_DEVICE)
        nsd_allocation_count(allocation, NSD_MANAGED_DEVICE_FAULTS, faults);
    nsd_allocation_count(allocation, NSD_MANAGED_MIGRATIONS, migrations);
    nsd_allocation_count(allocation, NSD_MANAGED_COPIES, duplicates);
    return any_due;
}

static nsd_status migrate_piece(nsd_pages piece, nsd_touch touch)
{
    const bool any_due = touch_pages(piece, touch);
    /* Protection changes first, so that no thread can store to a page after it was copied. */
    NSD_TRY(nsd_update_protection(piece));
    if (any_due)
        NSD_TRY(nsd_issue_transfer(piece, touch));
    uint64_t awaited = 0;
    for (size_t i = piece.first; i < piece.end && touch.by == NSD_HOST; i++)
        awaited = nsd_max(awaited, piece.allocation->pages[i].transfer);
    return nsd_watch_transfers(piece.allocation, awaited);
}

static bool host_lacks(const nsd_allocation *allocation, size_t page)
{
    return !(allocation->pages[page].current & NSD_HOST);
}

nsd_status nsd_migrate(nsd_pages pages, nsd_touch touch, bool *needs_write_back)
{
    nsd_allocation *allocation = pages.allocation;
    nsd_pages piece = nsd_before(pages);
    const bool shared = allocation->info.kind == NSD_SHARED_MEMORY;
    *needs_write_back =
        !shared && allocation->member && nsd_next_run(&piece, pages.end, host_lacks);
    if (shared || *needs_write_back)
        return NSD_OK;
    if (touch.by == NSD_HOST || touch.prefetch)
        nsd_forget_readiness(pages);
    for (piece = nsd_before(pages); piece.end < pages.end;) {
        piece = piece_at(pages, piece.end, touch.by);
        NSD_TRY(nsd_keep_failure(allocation, migrate_piece(piece, touch)));
    }
    return NSD_OK;
}

void nsd_age_pins(nsd_pages pages)
{
    nsd_allocation *allocation = pages.allocation;
    for (size_t i = pages.first; i < pages.end; i++)
        nsd_page_age_pin(&allocation->pages[i], allocation->launches, allocation->info.maps);
}

void nsd_note_eviction(nsd_pages pages)
{
    nsd_allocation *allocation = pages.allocation;
    size_t evictions = 0, migrations = 0;
    for (nsd_page *page = allocation->pages + pages.first; page < allocation->pages + pages.end;
         page++) {
        if (!(page->resident & NSD_DEVICE))
            continue;
        evictions++;
        migrations += page->resident == NSD_DEVICE;
        nsd_page_evict(page, allocation->info.maps);
    }
    nsd_allocation_count(allocation, NSD_MANAGED_EVICTIONS, evictions);
    nsd_allocation_count(allocation, NSD_MANAGED_MIGRATIONS, migrations);
}

/* A page that is loaded while it is recorded as on the device was evicted earlier in this run. The
 * pager counts the faults. */
nsd_status nsd_note_load(nsd_pages pages)
{
    if (pages.allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    nsd_note_eviction(pages);
    touch_pages(pages, (nsd_touch){.by = NSD_DEVICE, .prefetch = true});
    return nsd_restrict_protection_around(pages);
}

nsd_status nsd_note_device_use(nsd_pages pages, bool writes)
{
    if (pages.allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    touch_pages(pages, (nsd_touch){.by = NSD_DEVICE, .writes = writes});
    return nsd_restrict_protection(pages);
}
