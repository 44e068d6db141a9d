/* The host's copies of managed allocations, as a pager's store. */
#ifndef NSD_MANAGED_HOST_STORE_H
#define NSD_MANAGED_HOST_STORE_H

#include "host/paging/area.h"
#include "host/paging/store.h"

#include <nearside/paging.h>

enum {
    NSD_HOST_STORE_WORKERS = 4
};

/* Does many small transfers in one kernel, because the driver takes longer to start a page's copy
 * than the bus takes to carry it. */
typedef struct {
    nsd_area list;
    cl_kernel kernel; /* NULL if it is not used */
    cl_uint count;
} nsd_gather;

typedef struct {
    nsd_device *device;
    cl_command_queue queues[NSD_HOST_STORE_WORKERS];
    nsd_gather gathers[NSD_HOST_STORE_WORKERS];
} nsd_host_store;

/* Fills `for_pager`, whose objects are allocations. The caller closes it after a failure too. */
nsd_status nsd_host_store_open(nsd_device *device, nsd_paging_mode mode, nsd_host_store *store,
                               nsd_store *for_pager);
void nsd_host_store_close(nsd_host_store *store);

#endif
