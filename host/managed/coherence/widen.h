/* Readahead for host faults: how many pages a fault migrates. */
#ifndef NSD_MANAGED_WIDEN_H
#define NSD_MANAGED_WIDEN_H

#include "host/managed/coherence/page.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    NSD_FAULT_STREAMS = 16
};

/* A sequential stream of faults. */
typedef struct {
    size_t first;  /* the page of its first fault */
    size_t latest; /* the page of its latest fault */
    size_t end;    /* of the pages migrated for it; 0 if unused */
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

/* Call when the device takes pages, which makes the streams' positions meaningless. */
void nsd_forget_streams(nsd_allocation *allocation);

#endif
