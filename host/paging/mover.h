/* Carries out orders on the page table and the frames: by kernels, or with SVM by the host. */
#ifndef NSD_PAGING_MOVER_H
#define NSD_PAGING_MOVER_H

#include "cl/paging/protocol.clh"
#include "host/paging/area.h"

enum {
    NSD_MOST_ORDERS = 32768
};

typedef struct {
    nsd_device *device;
    unsigned page_shift;
    bool by_host; /* then pages are read straight into their frames */
    bool direct;  /* the store copies the pages, and orders only name their frames */
    nsd_area table, frames, staging, orders;
    nsd_area moves; /* the orders that copy pages, on the device */
    uint32_t order_count;
    cl_kernel fetch, copy, apply;
    cl_command_queue side_queue; /* to work beside a running kernel, or NULL */
} nsd_mover;

/* `shared` is the kind of area that both sides see. The table is left to the caller. */
nsd_status nsd_mover_create(nsd_device *device, nsd_area_kind shared, bool live, bool direct,
                            unsigned page_shift, uint32_t frames, uint32_t slots, nsd_mover *mover);
void nsd_mover_destroy(nsd_mover *mover);

static inline nsd_order *nsd_mover_orders(const nsd_mover *mover)
{
    return (nsd_order *)mover->orders.host;
}

/* Carries out the orders, in any order, and waits for their answers. Also tells
 * the device how many posts have been `taken` from each queue. */
nsd_status nsd_mover_execute(nsd_mover *mover, const uint32_t taken[NSD_MISS_QUEUES]);

#endif
