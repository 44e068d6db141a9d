#include "host/paging/in_place.h"

#include "host/paging/engine.h"
#include "host/runtime/commands.h"

static size_t first_entry_offset(const nsd_space *space)
{
    return sizeof(nsd_table_head) + space->first_page * sizeof(nsd_page_entry);
}

nsd_status nsd_space_read_entries(const nsd_space *space, nsd_page_entry *entries)
{
    const nsd_pager *pager = space->pager;
    NSD_TRY(nsd_enqueue_read(pager->device, pager->mover.table.memory, first_entry_offset(space),
                             space->pages * sizeof *entries, entries, NULL));
    return nsd_device_finish(pager->device);
}

nsd_status nsd_space_write_entries(nsd_space *space, const nsd_page_entry *entries)
{
    const nsd_pager *pager = space->pager;
    space->has_pages_in_place = false;
    for (uint32_t page = 0; page < space->pages; page++)
        space->has_pages_in_place |= entries[page].frame == NSD_IN_PLACE;
    NSD_TRY(nsd_enqueue_write(pager->device, pager->mover.table.memory, first_entry_offset(space),
                              space->pages * sizeof *entries, entries, NULL));
    return nsd_device_finish(pager->device);
}

uint64_t nsd_space_misses(const nsd_space *space)
{
    return space->misses;
}
