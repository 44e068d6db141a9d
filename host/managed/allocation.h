/* An allocation, and the register of them all.
 *
 * One lock guards everything in this module. The service thread needs it to end a fault, so whoever
 * has it must not touch a caller's memory, which may be managed, nor wait for a kernel. */
#ifndef NSD_MANAGED_ALLOCATION_H
#define NSD_MANAGED_ALLOCATION_H

#include "host/managed/page.h"
#include "host/managed/storage.h"
#include "host/managed/transfers.h"
#include "host/managed/widen.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <pthread.h>

enum {
    NSD_MANAGED_COUNTERS = NSD_MANAGED_BYTES_TO_HOST + 1,
    NSD_DEFAULT_PAGE_BYTES = 64 << 10,
    /* Launches back to back would take a page away each time before a faulting thread had it, so
     * they let it go first. Not for ever: its page may be behind work that only they can start. */
    NSD_COURTESY_SECONDS = 1
};

typedef struct nsd_member nsd_member;

struct nsd_allocation {
    nsd_managed_info info;
    nsd_device *device;
    nsd_storage storage;
    nsd_transfers transfers;
    nsd_widening widening;
    nsd_member *member; /* of a cache, or NULL */
    nsd_page *pages;
    size_t page_count;
    nsd_pages ready[2]; /* that a launch need not look at to read them, and to write them too */
    size_t held_pages;
    size_t edges;            /* between neighbours that the system maps differently */
    uint64_t rights_changes; /* the number of the latest, among those of all allocations */
    uint32_t launches;       /* that have used it */
    unsigned visitors;       /* calls that go on using it while they have let go of the lock */
    unsigned errands;    /* of a cache, under way or due; its pages may not be moved meanwhile */
    bool awaited;        /* a faulting thread waits for one of its pages */
    nsd_failure failure; /* of a transfer or a protection, after which its contents are unknown */
    uint64_t counts[NSD_MANAGED_COUNTERS];
    nsd_allocation *next;
};

void nsd_managed_lock(void);
void nsd_managed_unlock(void);

/* NSD_TRY() of a call that needs the lock. */
#define NSD_TRY_LOCKED(call)                                                                       \
    do {                                                                                           \
        nsd_managed_lock();                                                                        \
        const nsd_status locked_ = (call);                                                         \
        nsd_managed_unlock();                                                                      \
        NSD_TRY(locked_);                                                                          \
    } while (0)

/* Safe in a signal handler. */
bool nsd_managed_locked_here(void);

/* Lets go of the lock until something has changed, or a tenth of a second has passed. */
void nsd_managed_wait(void);
void nsd_managed_announce_change(void);

/* The same for a condition of the caller's own, with no limit. */
void nsd_managed_wait_for(pthread_cond_t *condition);

nsd_allocation *nsd_first_allocation(void);
void nsd_register_allocation(nsd_allocation *allocation);
void nsd_unregister_allocation(nsd_allocation *allocation);

/* NULL if `pointer` points into none. */
nsd_allocation *nsd_find_allocation(const void *pointer);

/* The pages of a caller's range, unless it is a bad one. The second also requires them intact. */
nsd_status nsd_locate_pages(const void *pointer, size_t bytes, nsd_pages *pages);
nsd_status nsd_find_pages(const void *pointer, size_t bytes, nsd_pages *pages);

/* The same, once the allocation has no errands. Lets go of the lock until then. */
nsd_status nsd_find_settled_pages(const void *pointer, size_t bytes, nsd_pages *pages);

nsd_status nsd_require_intact(const nsd_allocation *allocation);
nsd_status nsd_require_usable_by(const nsd_allocation *allocation, const nsd_device *device);

/* Passes `status` on, and keeps a failure for all later calls on the allocation. */
nsd_status nsd_keep_failure(nsd_allocation *allocation, nsd_status status);

void nsd_allocation_count(nsd_allocation *allocation, nsd_managed_counter counter, uint64_t amount);

static inline nsd_pages nsd_all_pages(nsd_allocation *allocation)
{
    return (nsd_pages){allocation, 0, allocation->page_count};
}

static inline size_t nsd_pages_offset(nsd_pages pages)
{
    return pages.first * pages.allocation->info.page_bytes;
}

static inline size_t nsd_pages_bytes(nsd_pages pages)
{
    return (pages.end - pages.first) * pages.allocation->info.page_bytes;
}

/* The first of the pages that share a page table with `page`, if the allocation is so aligned. */
static inline size_t nsd_table_start(const nsd_allocation *allocation, size_t page)
{
    return page - page % (NSD_HUGE_PAGE_BYTES / allocation->info.page_bytes);
}

/* All the pages that share a page table with any of these. */
static inline nsd_pages nsd_whole_tables(nsd_pages pages)
{
    nsd_allocation *allocation = pages.allocation;
    const size_t beyond = pages.end - 1 + NSD_HUGE_PAGE_BYTES / allocation->info.page_bytes;
    return (nsd_pages){allocation, nsd_table_start(allocation, pages.first),
                       nsd_min(nsd_table_start(allocation, beyond), allocation->page_count)};
}

/* Without what lies beyond the allocation's end. */
static inline size_t nsd_true_bytes(nsd_pages pages)
{
    return nsd_min(nsd_pages_bytes(pages), pages.allocation->info.bytes - nsd_pages_offset(pages));
}

static inline bool nsd_is_ready(nsd_pages pages, bool writes)
{
    const nsd_pages *ready = pages.allocation->ready;
    return nsd_pages_include(ready[true], pages) ||
           (!writes && nsd_pages_include(ready[false], pages));
}

/* Call when anything but a launch changes pages. */
static inline void nsd_forget_readiness(nsd_allocation *allocation)
{
    allocation->ready[false] = allocation->ready[true] = (nsd_pages){0};
}

static inline nsd_status nsd_first_failure(nsd_status first, nsd_status second)
{
    return first != NSD_OK ? first : second;
}

#endif
