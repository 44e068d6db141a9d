/* Transfers between the store and the staging area. Each page in transfer holds a slot of that
 * area, and a transfer is identified by its first slot. */
#ifndef NSD_PAGING_IO_QUEUE_H
#define NSD_PAGING_IO_QUEUE_H

#include "host/paging/pool.h"
#include "host/paging/workers.h"

typedef struct {
    unsigned page_shift;
    size_t max_transfer_bytes;
    nsd_pool slots;
    nsd_transfer *transfers; /* by slot */
    uint32_t *slot_frames;   /* by slot */
    uint32_t *pending;       /* transfers not yet submitted */
    uint32_t *completed;     /* as of the latest nsd_io_collect() */
    uint32_t pending_count, in_flight;
    double last_progress; /* the time of the latest completion, or of a submission when idle */
    nsd_workers *workers;
} nsd_io_queue;

/* The caller destroys it after a failure too. Then no transfer may be in flight. */
nsd_status nsd_io_create(const nsd_store *store, unsigned page_shift, uint32_t slots,
                         nsd_io_queue *io);
void nsd_io_destroy(nsd_io_queue *io);

/* One must be free. */
static inline uint32_t nsd_io_take_slot(nsd_io_queue *io, uint32_t frame)
{
    const uint32_t slot = nsd_pool_take(&io->slots);
    io->slot_frames[slot] = frame;
    return slot;
}

/* Adds the transfer of one page, merged with the last pending one if they are contiguous. */
void nsd_io_add(nsd_io_queue *io, uint32_t slot, const nsd_transfer *page);

/* Hands the pending transfers to the workers. Returns false if there are none. */
bool nsd_io_submit(nsd_io_queue *io);

/* Fills `completed` and returns its length. Does not wait. */
uint32_t nsd_io_collect(nsd_io_queue *io);

/* Waits up to `seconds` for a completion. Returns false at once if transfers are in flight and none
 * has completed for `timeout` seconds. */
bool nsd_io_wait(nsd_io_queue *io, double seconds, double timeout);

#endif
