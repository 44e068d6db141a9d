/* Host memory for allocations that are paged only: pinned where that makes copies faster, and where
 * kernels can reach it if the device allows. */
#ifndef NSD_MANAGED_HOST_MEMORY_H
#define NSD_MANAGED_HOST_MEMORY_H

#include "host/paging/area.h"

typedef struct {
    char *start;             /* NULL if there is none */
    uint64_t device_address; /* or 0 */
    nsd_area reachable;
    nsd_pinned pinned;
} nsd_host_memory;

/* Zeros that the driver has pinned. There are none where it cannot, or nothing would be gained. */
void nsd_host_memory_create(nsd_device *device, size_t bytes, nsd_host_memory *memory);
void nsd_host_memory_destroy(nsd_host_memory *memory);

#endif
