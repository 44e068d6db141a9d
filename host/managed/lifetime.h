/* Creating and destroying an allocation that has pages of its own. Call these without the lock. */
#ifndef NSD_MANAGED_LIFETIME_H
#define NSD_MANAGED_LIFETIME_H

#include <nearside/managed.h>

/* Checks a caller's options, which may be NULL, and adds the environment's. A `page_bytes` of 0
 * stays 0. */
nsd_status nsd_take_managed_options(const nsd_managed_options *given, nsd_managed_options *options);

nsd_status nsd_create_allocation(nsd_device *device, size_t bytes,
                                 const nsd_managed_options *options, void **pointer);

/* Accepts NULL. */
nsd_status nsd_destroy_allocation(void *pointer);

#endif
