/* One page's state, and the rules that move it. Nothing here copies or protects memory. */
#ifndef NSD_MANAGED_PAGE_H
#define NSD_MANAGED_PAGE_H

#include <nearside/managed.h>

enum {
    NSD_BOTH_SIDES = NSD_HOST | NSD_DEVICE
};

/* What the host may do without a fault, from least to most. */
typedef enum {
    NSD_PROT_NONE,
    NSD_PROT_READ,
    NSD_PROT_READ_WRITE
} nsd_protection;

/* The state of a page once all enqueued work has run. */
typedef struct {
    uint64_t transfer;     /* its latest; the host gains no access until that completes */
    uint32_t fault_launch; /* the allocation's launches when the host last faulted it back */
    uint16_t holds;
    uint16_t exposures; /* emulated launches for which its address shows the device's copy */
    uint8_t protection; /* in force, which may be stricter than its state allows */
    uint8_t resident;   /* a set of locations, empty if it was never touched */
    uint8_t current;    /* the locations whose bytes are up to date */
    uint8_t accessed_by;
    uint8_t preferred; /* a location, or 0 */
    uint8_t prefetched;
    uint8_t bounces; /* returns in quick succession; while it is pinned, unclaimed ones */
    bool read_mostly : 1;
    bool mapped : 1;
    bool pinned : 1;
    bool copy_due : 1;
    bool unclaimed : 1; /* it was returned for its pin, and the host has not used it since */
    bool sampled : 1;   /* it came to the host for a lone read, to see whether a write follows */
} nsd_page;

typedef struct {
    nsd_location by;
    bool writes;
    bool prefetch;
    bool for_pin;         /* nobody asked for the page */
    bool in_device_queue; /* where its copy goes: see transfers.h */
} nsd_touch;

typedef struct {
    bool faulted;
    bool migrated;
    bool duplicated;
    bool needs_copy;
} nsd_outcome;

/* In these, `can_map` says whether the device can use the host's copy. */
nsd_outcome nsd_page_touch(nsd_page *page, nsd_touch touch, bool can_map);
void nsd_page_advise(nsd_page *page, nsd_advice advice, nsd_location location, bool set,
                     bool can_map);

/* Drops the device's copy. The host's must be up to date. */
void nsd_page_evict(nsd_page *page, bool can_map);

/* Whether a kernel would use the page where it is, on the host. */
bool nsd_page_would_map(const nsd_page *page, bool can_map);

nsd_protection nsd_page_allowed_protection(const nsd_page *page);

/* Call before the host faults a page back. Returns true if that pins it to the host for thrashing.
 */
bool nsd_page_note_return(nsd_page *page, uint32_t launches);

/* Call before a launch. Ends a pin that the host makes no use of, or after enough launches that the
 * access pattern may have changed. */
void nsd_page_age_pin(nsd_page *page, uint32_t launches, bool can_map);

typedef struct nsd_allocation nsd_allocation;

/* A range of an allocation's pages. */
typedef struct {
    nsd_allocation *allocation;
    size_t first, end;
} nsd_pages;

static inline bool nsd_pages_include(nsd_pages outer, nsd_pages inner)
{
    return outer.first <= inner.first && inner.end <= outer.end;
}

/* The empty range at the start of `pages`, which is the first `run` for nsd_next_run(). */
static inline nsd_pages nsd_before(nsd_pages pages)
{
    return (nsd_pages){pages.allocation, pages.first, pages.first};
}

/* Advances `run` to the next consecutive pages below `end` that pass the test, if any. */
static inline bool nsd_next_run(nsd_pages *run, size_t end,
                                bool (*test)(const nsd_allocation *allocation, size_t page))
{
    for (run->first = run->end; run->first < end && !test(run->allocation, run->first);)
        run->first++;
    for (run->end = run->first; run->end < end && test(run->allocation, run->end);)
        run->end++;
    return run->first < end;
}

#endif
