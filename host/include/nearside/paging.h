/* What the page cache and managed memory share: the modes and the counts of their paging engine.
 * Kernels use <nearside/paging/array.clh>; docs/page-cache.md has more. */
#ifndef NEARSIDE_PAGING_H
#define NEARSIDE_PAGING_H

#include <nearside/schedule.h>

NSD_BEGIN_DECLS

typedef enum {
    NSD_PAGING_AUTO = 0,  /* whichever measures faster; replay where a self-test fails */
    NSD_PAGING_LIVE = 1,  /* misses are served while the kernel runs */
    NSD_PAGING_REPLAY = 2 /* stalled tasks are parked, and resumed once their pages are in */
} nsd_paging_mode;

/* "auto", "live" or "replay" */
const char *nsd_paging_mode_name(nsd_paging_mode mode);

/* Totals since creation. */
typedef struct {
    uint64_t misses;       /* absent pages that kernels asked for; hits are not counted */
    uint64_t pages_loaded; /* on demand, by readahead or by a prefetch */
    uint64_t pages_ahead;  /* of those, loaded before any kernel requested them */
    uint64_t pages_written;
    uint64_t evictions;
    uint64_t launches;
} nsd_paging_counts;

NSD_END_DECLS

#endif
