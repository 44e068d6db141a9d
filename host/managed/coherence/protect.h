/* The host's protection of pages, kept within the system's limit on mappings. */
#ifndef NSD_MANAGED_PROTECT_H
#define NSD_MANAGED_PROTECT_H

#include "host/managed/coherence/page.h"

#include <nearside/status.h>

/* Gives each page the access that its state allows, but no more while it is in transit. */
nsd_status nsd_update_protection(nsd_pages pages);

/* The same, but only removes access. A later fault restores it. */
nsd_status nsd_restrict_protection(nsd_pages pages);

/* For pages that a cache loads, perhaps one by one: restricts their whole page tables in one step,
 * as if those neighbours had been loaded too. */
nsd_status nsd_restrict_protection_around(nsd_pages pages);

/* For emulated copies: maps the device's copy at the addresses of pages that are on the device,
 * for a kernel. Each nsd_expose(), even a failed one, needs an nsd_conceal(). */
nsd_status nsd_expose(nsd_pages pages);
nsd_status nsd_conceal(nsd_pages pages);

#endif
