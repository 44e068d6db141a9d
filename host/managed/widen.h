/* How many pages a host fault brings. */
#ifndef NSD_MANAGED_WIDEN_H
#define NSD_MANAGED_WIDEN_H

#include "host/managed/range.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    NSD_FAULT_STREAMS = 16
};

/* Faults that follow each other through the pages. */
typedef struct {
    size_t first;  /* where it began */
    size_t latest; /* the page of its latest fault */
    size_t end;    /* of what has been brought for it; 0 if unused */
    bool writes;
    uint64_t age;
} nsd_fault_stream;

typedef struct {
    nsd_fault_stream streams[NSD_FAULT_STREAMS];
    uint64_t clock;
    unsigned coarseness; /* a fault brings an aligned block of 2^this pages */
} nsd_widening;

/* The pages to bring for a fault on `page`, which may already be on its way. Sets `*sequential` if
 * the fault continues a stream. */
nsd_pages nsd_widen_fault(nsd_allocation *allocation, size_t page, bool writes, bool *sequential);

/* For an allocation whose scattered faults have made too many mappings. */
void nsd_coarsen_faults(nsd_allocation *allocation);

/* Call when the device takes pages: where the streams had got to no longer means anything. */
void nsd_forget_streams(nsd_allocation *allocation);

#endif
