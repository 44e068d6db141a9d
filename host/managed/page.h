/* One page's state, and the rules that move it. Nothing here copies or protects memory. */
#ifndef NSD_MANAGED_PAGE_H
#define NSD_MANAGED_PAGE_H

#include <nearside/managed.h>

enum {
    NSD_BOTH_SIDES = NSD_HOST | NSD_DEVICE
};

/* What the host may do without a fault, in rising order. */
typedef enum {
    NSD_NO_RIGHTS,
    NSD_MAY_READ,
    NSD_MAY_WRITE
} nsd_rights;

/* It describes the page as it will be once all that is enqueued has run. */
typedef struct {
    uint64_t transfer;     /* the latest that involves it; the host gains no rights before that */
    uint32_t fault_launch; /* the allocation's launches when the host last faulted it back */
    uint16_t holds;
    uint16_t exposures; /* emulated launches for which its address shows the device's copy */
    uint8_t rights;     /* that are in force, which may be fewer than it deserves */
    uint8_t resident;   /* a set of locations, empty if it was never touched */
    uint8_t current;    /* those whose bytes are right, so that going there needs no copy */
    uint8_t accessed_by;
    uint8_t preferred; /* a location, or 0 */
    uint8_t prefetched;
    uint8_t bounces;
    bool read_mostly : 1;
    bool mapped : 1;
    bool pinned : 1;
    bool copy_due : 1;
} nsd_page;

typedef struct {
    nsd_location by;
    bool writes;
    bool prefetch;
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

/* The device loses its copy, of which the host has the bytes. */
void nsd_page_evict(nsd_page *page, bool can_map);

/* Whether a kernel would use the page where it is, on the host. */
bool nsd_page_would_map(const nsd_page *page, bool can_map);

nsd_rights nsd_page_deserved_rights(const nsd_page *page);

/* Call before the host faults a page back, after `launches` in all. True if that pins it. */
bool nsd_page_note_return(nsd_page *page, uint32_t launches);

/* Ends a pin that has lasted long enough for the pattern to have changed. */
void nsd_page_age_pin(nsd_page *page, uint32_t launches, bool can_map);

#endif
