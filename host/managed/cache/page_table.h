/* Keeps a member's page states and the pager's page table consistent. Call these as the cache's
 * owner. */
#ifndef NSD_MANAGED_PAGE_TABLE_H
#define NSD_MANAGED_PAGE_TABLE_H

#include "host/managed/cache/cache.h"

/* Without the lock: frees the frames of pages that the host has taken since they were loaded. */
nsd_status nsd_drop_stale_frames(nsd_pages pages);

/* Before a run, without the lock: enters the pages that tasks may use in the host's memory. */
nsd_status nsd_map_in_place(nsd_allocation *allocation);

/* After a run, without the lock: reads the entries, and removes those mappings. */
nsd_status nsd_read_page_table(nsd_allocation *allocation);

/* Then, with the lock: records what the entries say that tasks read and wrote. */
nsd_status nsd_note_accesses(nsd_allocation *allocation);

/* With the lock, after any use of the pager: records which pages have lost their frames. */
void nsd_note_evictions(const nsd_managed_cache *cache);

#endif
