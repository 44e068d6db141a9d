/* The pages that a launch may use, once nothing else is moving them. Call these with the lock. */
#ifndef NSD_MANAGED_CLAIMS_H
#define NSD_MANAGED_CLAIMS_H

#include "host/managed/coherence/allocation.h"

typedef struct {
    nsd_pages pages;
    bool writes;
    /* A pooled allocation whose page is held for a neighbour, or NULL. The page stays on the host,
     * and the launch copies these bytes there and back itself. */
    char *staged;
    size_t staged_bytes;
    uint64_t transfers; /* of the allocation, before a kernel that the launch waits for */
} nsd_claim;

typedef struct {
    nsd_claim *items; /* which the caller frees, after a failure too */
    size_t count;
} nsd_claims;

/* The pages of a use, if it is valid and ordinary kernels can address them. */
nsd_status nsd_locate_use(const nsd_managed_use *use, nsd_pages *pages);

/* Claims `uses`, or everything in the device's context if that is NULL. It may release the lock for
 * a while. */
nsd_status nsd_claim_uses(const nsd_device *device, const nsd_managed_use *uses, size_t use_count,
                          nsd_claims *claims);

/* Enqueues the copies that an ordinary kernel needs before it uses the pages. `launcher` is the
 * device in whose queue it will run, or NULL. */
nsd_status nsd_bring_to_device(nsd_pages pages, bool writes, const nsd_device *launcher);

static inline bool nsd_is_emulated(nsd_pages pages)
{
    return pages.allocation->info.kind == NSD_EMULATED_COPIES;
}

/* Whether no page of the claim's chunk may move while the kernel runs. With emulated copies, other
 * threads go on using the claimed pages, at the device's copy. */
static inline bool nsd_is_exclusive(const nsd_claim *claim)
{
    return claim->staged || (claim->pages.allocation->slabs && nsd_is_emulated(claim->pages));
}

#endif
