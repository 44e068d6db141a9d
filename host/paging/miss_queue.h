/* The host's end of the mailbox in which tasks post misses, and the pages that wait for a frame. */
#ifndef NSD_PAGING_MISS_QUEUE_H
#define NSD_PAGING_MISS_QUEUE_H

#include "cl/paging/protocol.clh"
#include "host/paging/area.h"
#include "host/paging/pool.h"

enum {
    NSD_MAX_WAITING = NSD_MISS_QUEUES * NSD_MISS_QUEUE_LENGTH
};

/* A flag on a waiting page that no kernel has requested. */
#define NSD_PREFETCHED 0x80000000U

typedef struct {
    nsd_area mailbox;
    uint32_t pulled[NSD_MISS_QUEUES]; /* posts copied to the host, if the mailbox is mirrored */
    uint32_t taken[NSD_MISS_QUEUES];
    uint32_t unacknowledged; /* posts taken since the device was last sent `taken` */
    uint64_t *posts;         /* the latest batch, followed by as much room to sort it */
    nsd_fifo waiting;        /* pages to load */
} nsd_miss_queue;

/* The caller destroys it after a failure too. */
nsd_status nsd_misses_create(nsd_device *device, nsd_area_kind kind, nsd_miss_queue *misses);
void nsd_misses_destroy(nsd_miss_queue *misses);

/* After a launch: brings a mirrored mailbox up to date. */
nsd_status nsd_misses_pull(nsd_miss_queue *misses, const nsd_area *table);

/* Takes a batch of posts from the mailbox, no more than `waiting` has room for. Returns its size.
 */
uint32_t nsd_misses_take(nsd_miss_queue *misses);

/* Sorts that batch by work-item, and then each `run` of its posts by page. */
const uint64_t *nsd_misses_sort(nsd_miss_queue *misses, uint32_t count, uint32_t run);

/* After a launch: gives the fault that a task raised, or NSD_FAULT_NONE, and clears it. */
nsd_status nsd_misses_take_fault(nsd_miss_queue *misses, const nsd_area *table, nsd_fault *fault);

static inline uint32_t nsd_posted_page(uint64_t post)
{
    return (uint32_t)post - 1;
}

/* Tasks cannot reuse a queue's entries until they are acknowledged. */
static inline bool nsd_misses_need_acknowledging(const nsd_miss_queue *misses)
{
    return misses->unacknowledged >= NSD_MISS_QUEUE_LENGTH / 2;
}

#endif
