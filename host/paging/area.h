/* Memory that the engine shares with kernels, in each of the ways that devices allow. */
#ifndef NSD_PAGING_AREA_H
#define NSD_PAGING_AREA_H

#include "host/runtime/buffer.h"

typedef enum {
    NSD_AREA_DEVICE,        /* the host has no view of it */
    NSD_AREA_MIRRORED,      /* the host has a copy, which is pushed and pulled */
    NSD_AREA_HOST_RESIDENT, /* host memory that kernels reach over the bus: a vendor extra */
    NSD_AREA_SVM            /* fine-grained */
} nsd_area_kind;

typedef struct {
    nsd_area_kind kind;
    nsd_device *device;
    cl_mem memory;
    char *host;
    size_t skew; /* the offset of `host` in `memory` */
    nsd_buffer *buffer;
    nsd_pinned pinned;
    void *allocation;
} nsd_area;

/* The area starts as zeros, unless it is `for_pages`: then it is uninitialised, and `host` is
 * aligned for direct I/O by a skew. The caller destroys it after a failure too. */
nsd_status nsd_area_create(nsd_device *device, nsd_area_kind kind, size_t bytes, bool for_pages,
                           nsd_area *area);
void nsd_area_destroy(nsd_area *area);

/* Enqueue the copy that a mirrored area needs, and do nothing for the others. */
nsd_status nsd_area_push(const nsd_area *area, size_t offset, size_t bytes);
nsd_status nsd_area_pull(const nsd_area *area, size_t offset, size_t bytes);

#endif
