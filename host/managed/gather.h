/* Many small transfers as one kernel. The driver takes longer to start a copy of a page than the
 * link takes to carry it. */
#ifndef NSD_MANAGED_GATHER_H
#define NSD_MANAGED_GATHER_H

#include "host/paging/area.h"
#include "host/paging/store.h"

/* For one thread at a time. */
typedef struct {
    nsd_area list;
    cl_kernel kernel; /* NULL if it was not opened */
    cl_uint count;
} nsd_gather;

/* `kind` is of host memory that kernels reach. After a failure too, the caller closes it. */
nsd_status nsd_gather_open(nsd_device *device, nsd_area_kind kind, nsd_gather *gather);
void nsd_gather_close(nsd_gather *gather);

/* Lists the transfer, up to a batch of them, unless the driver would do it better. Kernels reach
 * the store's bytes at `address`, or not at all if that is 0. */
bool nsd_gather_takes(nsd_gather *gather, const nsd_transfer *transfer, uint64_t address);

/* Enqueues what is listed. The queue must finish before anything else is. */
nsd_status nsd_gather_start(nsd_gather *gather, cl_mem frames, cl_command_queue queue);

#endif
