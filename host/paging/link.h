/* How the host reaches a running kernel on a device, as found by a self-test. */
#ifndef NSD_PAGING_LINK_H
#define NSD_PAGING_LINK_H

#include "host/paging/area.h"

typedef struct {
    /* Of the mailbox. With SVM the host changes the page table itself. With host-resident memory a
     * second kernel does, beside the first. Mirrored means that neither works. */
    nsd_area_kind kind;
    const char *options; /* for the compiler */
} nsd_link;

/* Tests once for each device. */
nsd_status nsd_link_of(nsd_device *device, nsd_link *link);

#endif
