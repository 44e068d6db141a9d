/* The counts that keep pages on the host. Call these with the lock. */
#ifndef NSD_MANAGED_HOLD_H
#define NSD_MANAGED_HOLD_H

#include "host/managed/coherence/page.h"

void nsd_add_holds(nsd_pages pages);
void nsd_drop_holds(nsd_pages pages);

#endif
