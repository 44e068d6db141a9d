/* Applies the rules to a range, and makes protections and copies follow. */
#ifndef NSD_MANAGED_MIGRATE_H
#define NSD_MANAGED_MIGRATE_H

#include "host/managed/page.h"
#include "host/managed/range.h"

/* Returns once the copies are enqueued. Held pages stay on the host. The pages of a cache's member
 * only go to the host this way, and perhaps by an errand. */
nsd_status nsd_migrate(nsd_pages pages, nsd_touch touch);

/* Before and after a launch. Where the device cannot map a pinned page it borrows it, and gives it
 * back so that the host need not fault. */
void nsd_age_pins(nsd_pages pages);
nsd_status nsd_return_pinned(nsd_pages pages);

/* What the paging engine does, recorded: pages are about to get frames, tasks have used them where
 * they are, or they have lost their frames. */
nsd_status nsd_note_load(nsd_pages pages);
nsd_status nsd_note_device_use(nsd_pages pages, bool writes);
void nsd_evict(nsd_pages pages);

#endif
