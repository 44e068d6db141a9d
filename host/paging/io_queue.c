#include "host/paging/io_queue.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

nsd_status nsd_io_create(const nsd_store *store, unsigned page_shift, uint32_t slots,
                         nsd_io_queue *io)
{
    *io = (nsd_io_queue){.page_shift = page_shift,
                         .max_transfer_bytes = store->max_transfer_bytes,
                         .transfers = calloc(slots, sizeof *io->transfers),
                         .slot_frames = calloc(slots, sizeof *io->slot_frames),
                         .pending = calloc(slots, sizeof *io->pending),
                         .completed = calloc(slots, sizeof *io->completed)};
    NSD_REQUIRE_MEMORY(io->transfers && io->slot_frames && io->pending && io->completed);
    NSD_TRY(nsd_pool_create(slots, &io->slots));
    return nsd_workers_start(store, io->transfers, slots, &io->workers);
}

void nsd_io_destroy(nsd_io_queue *io)
{
    nsd_workers_stop(io->workers);
    nsd_pool_destroy(&io->slots);
    free(io->transfers);
    free(io->slot_frames);
    free(io->pending);
    free(io->completed);
}

static bool merges_with_last(nsd_io_queue *io, uint32_t slot, const nsd_transfer *page)
{
    if (io->pending_count == 0)
        return false;
    const uint32_t first = io->pending[io->pending_count - 1];
    nsd_transfer *last = &io->transfers[first];
    if (last->object != page->object || last->writes != page->writes ||
        last->offset + last->bytes != page->offset ||
        (page->frames ? last->frames_offset + last->bytes != page->frames_offset
                      : (char *)last->memory + last->bytes != page->memory) ||
        first + (last->bytes >> io->page_shift) != slot ||
        last->bytes + page->bytes > io->max_transfer_bytes)
        return false;
    last->bytes += page->bytes;
    return true;
}

void nsd_io_add(nsd_io_queue *io, uint32_t slot, const nsd_transfer *page)
{
    if (merges_with_last(io, slot, page))
        return;
    io->transfers[slot] = *page;
    io->pending[io->pending_count++] = slot;
}

bool nsd_io_submit(nsd_io_queue *io)
{
    if (io->pending_count == 0)
        return false;
    if (io->in_flight == 0)
        io->last_progress = nsd_now();
    nsd_workers_submit(io->workers, io->pending, io->pending_count);
    io->in_flight += io->pending_count;
    io->pending_count = 0;
    return true;
}

uint32_t nsd_io_collect(nsd_io_queue *io)
{
    const uint32_t count = io->in_flight ? nsd_workers_collect(io->workers, io->completed) : 0;
    io->in_flight -= count;
    if (count > 0)
        io->last_progress = nsd_now();
    return count;
}

bool nsd_io_wait(nsd_io_queue *io, double seconds, double timeout)
{
    if (io->in_flight > 0 && nsd_now() - io->last_progress >= timeout)
        return false;
    nsd_workers_wait(io->workers, seconds);
    return true;
}
