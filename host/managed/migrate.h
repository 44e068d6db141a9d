/* Applies the rules to a range, and makes protections and copies follow. */
#ifndef NSD_MANAGED_MIGRATE_H
#define NSD_MANAGED_MIGRATE_H

#include "host/managed/page.h"
#include "host/managed/range.h"

/* Returns once the copies are enqueued. Held pages stay on the host. */
nsd_status nsd_migrate(nsd_pages pages, nsd_touch touch);

#endif
