/* A range of an allocation's pages. */
#ifndef NSD_MANAGED_RANGE_H
#define NSD_MANAGED_RANGE_H

#include <stddef.h>

typedef struct nsd_allocation nsd_allocation;

typedef struct {
    nsd_allocation *allocation;
    size_t first, end;
} nsd_pages;

#endif
