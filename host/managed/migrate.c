#include "host/managed/migrate.h"

#include "host/managed/allocation.h"
#include "host/managed/protect.h"
#include "host/runtime/system.h"

/* A range goes in pieces, so that changing one's protection overlaps copying another. The first
 * and the last overlap nothing, so pieces are small at the ends and large between. */
static const size_t smallest_piece = (size_t)1 << 20, largest_piece = (size_t)32 << 20;

static nsd_pages piece_at(nsd_pages all, size_t first, nsd_location to)
{
    const size_t page_bytes = all.allocation->info.page_bytes;
    const size_t behind = first - all.first, ahead = all.end - first;
    const size_t wanted = (to == NSD_HOST ? nsd_min(behind, ahead / 4) : behind / 3) * page_bytes;
    const size_t bytes = nsd_min(nsd_max(wanted, smallest_piece), largest_piece);
    return (nsd_pages){all.allocation, first,
                       first + nsd_min(nsd_divide_up(bytes, page_bytes), ahead)};
}

typedef struct {
    size_t faults, migrations, duplicates, copies_due;
} tally;

static tally touch_pages(nsd_pages piece, nsd_touch touch)
{
    nsd_allocation *allocation = piece.allocation;
    tally sum = {0};
    for (size_t i = piece.first; i < piece.end; i++) {
        nsd_page *page = &allocation->pages[i];
        if (page->holds && touch.prefetch)
            continue;
        const nsd_outcome outcome = nsd_page_touch(page, touch, allocation->info.maps);
        sum.faults += outcome.faulted;
        sum.migrations += outcome.migrated;
        sum.duplicates += outcome.duplicated;
        sum.copies_due += outcome.needs_copy;
        page->copy_due = outcome.needs_copy;
        if (outcome.needs_copy)
            page->transfer = allocation->transfers.issued + 1;
    }
    return sum;
}

static nsd_status migrate_piece(nsd_pages piece, nsd_touch touch)
{
    nsd_allocation *allocation = piece.allocation;
    const tally sum = touch_pages(piece, touch);
    if (touch.by == NSD_DEVICE)
        nsd_allocation_count(allocation, NSD_MANAGED_DEVICE_FAULTS, sum.faults);
    nsd_allocation_count(allocation, NSD_MANAGED_MIGRATIONS, sum.migrations);
    nsd_allocation_count(allocation, NSD_MANAGED_COPIES, sum.duplicates);
    /* Before the copy, so that no thread's store can slip in behind it. */
    NSD_TRY(nsd_update_rights(piece));
    return sum.copies_due ? nsd_issue_transfer(piece, touch.by) : NSD_OK;
}

nsd_status nsd_migrate(nsd_pages pages, nsd_touch touch)
{
    nsd_allocation *allocation = pages.allocation;
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    allocation->all_on_device &= touch.by == NSD_DEVICE;
    for (nsd_pages piece = {.end = pages.first}; piece.end < pages.end;) {
        piece = piece_at(pages, piece.end, touch.by);
        NSD_TRY(nsd_keep_failure(allocation, migrate_piece(piece, touch)));
    }
    return NSD_OK;
}
