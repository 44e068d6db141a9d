/* Applies the rules of page.h to a range, and updates protections and copies to match. */
#ifndef NSD_MANAGED_MIGRATE_H
#define NSD_MANAGED_MIGRATE_H

#include "host/managed/coherence/page.h"

/* Returns once the copies are enqueued. Held pages stay on the host. A cache's member migrates only
 * to the host this way. If its frames have bytes that the host lacks, nothing changes and
 * `needs_write_back` is set. */
nsd_status nsd_migrate(nsd_pages pages, nsd_touch touch, bool *needs_write_back);

/* Before a launch: ends the pins that have expired. */
void nsd_age_pins(nsd_pages pages);

/* These record what a pager does: it is about to load pages, its tasks have used pages, or it has
 * evicted them. */
nsd_status nsd_note_load(nsd_pages pages);
nsd_status nsd_note_device_use(nsd_pages pages, bool writes);
void nsd_note_eviction(nsd_pages pages);

#endif
