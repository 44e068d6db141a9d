/* The steps that a launch shares with a loan. Call these with the lock. */
#ifndef NSD_MANAGED_LAUNCH_H
#define NSD_MANAGED_LAUNCH_H

#include "host/managed/coherence/page.h"

/* The pages of a use, if it is valid and ordinary kernels can address them. */
nsd_status nsd_locate_use(const nsd_managed_use *use, nsd_pages *pages);

/* Enqueues the copies that an ordinary kernel needs before it uses the pages. `launcher` is the
 * device in whose queue it will run, or NULL. */
nsd_status nsd_bring_to_device(nsd_pages pages, bool writes, const nsd_device *launcher);

#endif
