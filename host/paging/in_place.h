/* A space's part of the page table, seen and changed from the host between runs. It lets a store in
 * host memory learn what tasks did, and lend them pages where they are instead of in frames. */
#ifndef NSD_PAGING_IN_PLACE_H
#define NSD_PAGING_IN_PLACE_H

#include "cl/paging/protocol.clh"
#include "host/paging/pager.h"

/* For jobs whose spaces have an address. */
#define NSD_IN_PLACE_OPTION "-DNSD_PAGES_IN_PLACE"

/* `entries` has one for each page of the space. */
nsd_status nsd_space_read_entries(const nsd_space *space, nsd_page_entry *entries);

/* Only the entries of pages without a frame may have been changed: to present and NSD_IN_PLACE, or
 * back to zeros. Nothing is read ahead while any is in place, and none may be prefetched. */
nsd_status nsd_space_write_entries(nsd_space *space, const nsd_page_entry *entries);

uint64_t nsd_space_misses(const nsd_space *space);

#endif
