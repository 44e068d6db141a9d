/* An allocation, and the index of all allocations. The lock of vm/threads.h guards both. */
#ifndef NSD_MANAGED_ALLOCATION_H
#define NSD_MANAGED_ALLOCATION_H

#include "host/managed/coherence/page.h"
#include "host/managed/coherence/predict.h"
#include "host/managed/coherence/ready.h"
#include "host/managed/coherence/slab.h"
#include "host/managed/coherence/transfers.h"
#include "host/managed/coherence/users.h"
#include "host/managed/coherence/widen.h"
#include "host/managed/vm/storage.h"
#include "host/managed/vm/threads.h"
#include "host/runtime/system.h"

#include <sys/queue.h>

enum {
    NSD_MANAGED_COUNTERS = NSD_MANAGED_BYTES_TO_HOST + 1,
    NSD_DEFAULT_PAGE_BYTES = 64 << 10,
    /* Back-to-back launches could take a page away each time before a faulting thread has used it,
     * so they wait for that thread. The wait is bounded: its page may depend on their own work. */
    NSD_FAULT_PRIORITY_SECONDS = 1
};

/* The allocations that have work pending, so that nothing has to visit the idle ones. */
typedef enum {
    NSD_WATCHED,  /* the service thread polls its transfers */
    NSD_UNMARKED, /* it may have users or transfers without an event */
    NSD_LISTS
} nsd_list;

typedef struct nsd_member nsd_member;
typedef struct nsd_slot_pool nsd_slot_pool;

struct nsd_allocation {
    nsd_managed_info info;
    nsd_device *device;
    nsd_storage storage;
    nsd_transfers transfers;
    nsd_user *users;
    nsd_widening widening;
    nsd_prediction prediction;
    nsd_member *member; /* of a cache, or NULL */
    nsd_page *pages;
    size_t page_count;
    nsd_readiness *ready;
    nsd_slab *slabs; /* one for each page if it is a chunk of a pool, or NULL */
    nsd_slot_pool *pool;
    size_t live_slots, used_pages; /* of a chunk; the later pages have never had an allocation */
    size_t held_pages;
    size_t splits;               /* neighbouring pages whose protections differ */
    uint64_t protection_version; /* of its latest change; unique over all allocations */
    uint64_t latest_launch;      /* its number among all launches */
    uint32_t launches;           /* that have used it */
    unsigned references;         /* calls that use it with the lock released */
    unsigned loans;              /* of loan.h, all to one side */
    nsd_location lent_to;
    unsigned requests; /* cache operations and exclusive claims; only they may move its pages */
    bool has_waiter;   /* a faulting thread waits for one of its pages */
    unsigned waiting_calls; /* launches give way to them, as to a faulting thread */
    nsd_failure failure;    /* of a transfer or mprotect(); the contents are then unknown */
    uint64_t counts[NSD_MANAGED_COUNTERS];
    LIST_ENTRY(nsd_allocation) in[NSD_LISTS]; /* zeros while it is not in the list */
};

nsd_status nsd_register_allocation(nsd_allocation *allocation);
void nsd_unregister_allocation(nsd_allocation *allocation);

/* The allocations are in the order of their addresses. NULL beyond the last. */
nsd_allocation *nsd_allocation_at(size_t index);
size_t nsd_allocation_total(void);

/* Returns false if it was in the list already. */
bool nsd_enlist(nsd_allocation *allocation, nsd_list list);
void nsd_delist(nsd_allocation *allocation, nsd_list list);
nsd_allocation *nsd_first_in(nsd_list list);

static inline nsd_allocation *nsd_next_in(const nsd_allocation *allocation, nsd_list list)
{
    return LIST_NEXT(allocation, in[list]);
}

/* NULL if `pointer` points into none. */
nsd_allocation *nsd_find_allocation(const void *pointer);

static inline nsd_slab *nsd_slab_at(const nsd_allocation *chunk, const void *pointer)
{
    return &chunk->slabs[(size_t)((const char *)pointer - chunk->storage.start) /
                         chunk->info.page_bytes];
}

/* NULL unless `pointer`, which is in the allocation, points into a pooled one. */
nsd_slot *nsd_slot_at(const nsd_allocation *allocation, const void *pointer);

/* The caller's allocation at `pointer`: the whole, or one slot of a chunk. It has no bytes if that
 * is free. */
nsd_managed_info nsd_extent_at(const nsd_allocation *allocation, const void *pointer);

/* The pages of a caller's range, if it is valid. The second also fails if the allocation is lost.
 */
nsd_status nsd_locate_pages(const void *pointer, size_t bytes, nsd_pages *pages);
nsd_status nsd_find_pages(const void *pointer, size_t bytes, nsd_pages *pages);

/* The same, but first waits, with the lock released, until the allocation has no requests. */
nsd_status nsd_find_idle_pages(const void *pointer, size_t bytes, nsd_pages *pages);

/* Releases the lock until the allocation has no requests. */
void nsd_await_requests(nsd_allocation *allocation);

nsd_status nsd_require_intact(const nsd_allocation *allocation);
nsd_status nsd_require_usable_by(const nsd_allocation *allocation, const nsd_device *device);

/* Returns `status`. A failure marks the allocation as lost for all later calls. */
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

/* The range's bytes up to the allocation's end. */
static inline size_t nsd_clipped_bytes(nsd_pages pages)
{
    return nsd_min(nsd_pages_bytes(pages), pages.allocation->info.bytes - nsd_pages_offset(pages));
}

/* One page outside a cache, and so small that its copy costs about what a fault does. */
static inline bool nsd_is_lone(nsd_pages pages)
{
    return pages.end == pages.first + 1 && nsd_pages_bytes(pages) <= 4 * NSD_DEFAULT_PAGE_BYTES &&
           !pages.allocation->member;
}

static inline bool nsd_is_on_device(const nsd_allocation *allocation, size_t page)
{
    return allocation->info.kind != NSD_SHARED_MEMORY &&
           allocation->pages[page].resident & NSD_DEVICE;
}

static inline nsd_status nsd_first_failure(nsd_status first, nsd_status second)
{
    return first != NSD_OK ? first : second;
}

#endif
