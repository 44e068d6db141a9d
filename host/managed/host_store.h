/* The host's copies of managed allocations, as the paging engine's store. */
#ifndef NSD_MANAGED_HOST_STORE_H
#define NSD_MANAGED_HOST_STORE_H

#include "host/managed/gather.h"

#include <nearside/paging.h>

enum {
    NSD_HOST_STORE_WORKERS = 4
};

typedef struct {
    nsd_device *device;
    cl_command_queue queues[NSD_HOST_STORE_WORKERS];
    nsd_gather gathers[NSD_HOST_STORE_WORKERS];
} nsd_host_store;

/* Fills `for_engine`, whose objects are allocations. After a failure too, the caller closes it. */
nsd_status nsd_host_store_open(nsd_device *device, nsd_paging_mode mode, nsd_host_store *store,
                               nsd_store *for_engine);
void nsd_host_store_close(nsd_host_store *store);

#endif
