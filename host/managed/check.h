/* The self-check of managed memory for unmodified kernels. */
#ifndef NSD_MANAGED_CHECK_H
#define NSD_MANAGED_CHECK_H

#include <nearside/managed.h>

/* Checks the kind of memory that `options` give. NSD_UNSUPPORTED if that is paged only. */
nsd_status nsd_check_managed(nsd_device *device, const nsd_managed_options *options);

/* As nsd_create_allocation(), and checks the kind of memory that it gives. */
nsd_status nsd_create_checked_allocation(nsd_device *device, size_t bytes,
                                         const nsd_managed_options *options, void **pointer);

#endif
