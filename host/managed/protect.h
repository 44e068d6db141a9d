/* The host's rights to pages, kept within the system's limit on mappings. */
#ifndef NSD_MANAGED_PROTECT_H
#define NSD_MANAGED_PROTECT_H

#include "host/managed/range.h"

#include <nearside/status.h>

/* Gives each page the rights that it deserves, but no new ones while it is in transit. */
nsd_status nsd_update_rights(nsd_pages pages);

/* Only takes rights away. What is not given back here, a later fault gives. */
nsd_status nsd_lower_rights(nsd_pages pages);

/* For pages that a cache loads, perhaps one by one: their neighbours lose their rights in the same
 * step, as if they had been loaded too. */
nsd_status nsd_lower_rights_around(nsd_pages pages);

/* Emulated copies: the addresses of the pages that are on the device show its copy to the kernel,
 * until each call is undone. A failed call counts too. */
nsd_status nsd_expose(nsd_pages pages);
nsd_status nsd_conceal(nsd_pages pages);

#endif
