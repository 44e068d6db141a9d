/* What the host does to a range of a space, between runs. */
#include "host/paging/engine.h"
#include "host/runtime/system.h"

typedef struct {
    uint32_t first, end;
} page_range;

static nsd_status pages_of(const nsd_space *space, uint64_t offset, uint64_t bytes,
                           page_range *range)
{
    const uint64_t size = space->options.bytes;
    const size_t page_bytes = space->pager->options.page_bytes;
    NSD_REQUIRE(offset <= size && bytes <= size - offset, NSD_BAD_ARGUMENT,
                "%ju bytes at offset %ju are outside %s, which has %ju", (uintmax_t)bytes,
                (uintmax_t)offset, space->options.name, (uintmax_t)size);
    range->first = range->end = space->first_page + (uint32_t)(offset / page_bytes);
    if (bytes > 0)
        range->end = space->first_page + (uint32_t)nsd_divide_up(offset + bytes, page_bytes);
    /* Only after a store that stayed silent is there anything left to finish. */
    return space->pager->under_way > 0 ? nsd_come_to_rest(space->pager) : NSD_OK;
}

/* Gives an order for each of the range's next present pages, and moves the range past them.
 * Returns their number; their answers stay in the mover until the next order. */
static uint32_t order_some(nsd_space *space, page_range *range, uint32_t kind)
{
    nsd_pager *pager = space->pager;
    uint32_t count = 0;
    for (; range->first < range->end && count < NSD_MOST_ORDERS; range->first++) {
        const uint32_t frame = *nsd_frame_of(space, range->first);
        if (frame)
            nsd_give_order(pager,
                           (nsd_order){.kind = kind, .page = range->first, .frame = frame - 1});
        count += frame > 0;
    }
    if (count > 0)
        nsd_execute_orders(pager);
    return count;
}

/* No task runs, so any pin that is found was left behind. */
static nsd_residency survey(nsd_space *space, page_range range, bool cleans)
{
    const nsd_order *answers = nsd_mover_orders(&space->pager->mover);
    nsd_residency found = {0};
    for (uint32_t count; (count = order_some(space, &range, NSD_ORDER_UNPIN)) > 0;) {
        found.present += count;
        for (const nsd_order *answer = answers; answer < answers + count; answer++) {
            const bool dirty = answer->found & NSD_PAGE_DIRTY;
            found.dirty += dirty;
            if (dirty && cleans)
                nsd_queue_cleaning(space->pager, answer->frame, false);
        }
    }
    return found;
}

nsd_status nsd_space_residency(nsd_space *space, uint64_t offset, uint64_t bytes,
                               nsd_residency *residency)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    *residency = survey(space, range, false);
    return nsd_come_to_rest(space->pager);
}

nsd_status nsd_space_write_back(nsd_space *space, uint64_t offset, uint64_t bytes)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    if (space->options.writable)
        survey(space, range, true);
    return nsd_come_to_rest(space->pager);
}

nsd_status nsd_space_invalidate(nsd_space *space, uint64_t offset, uint64_t bytes)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    while (order_some(space, &range, NSD_ORDER_DROP) > 0)
        continue;
    for (size_t i = 0; i < NSD_STREAMS; i++)
        space->streams[i] = (nsd_stream){0};
    return nsd_come_to_rest(space->pager);
}

bool nsd_space_is_present(const nsd_space *space, uint64_t offset)
{
    return offset < space->options.bytes &&
           space->frame_of[offset >> space->pager->mover.page_shift];
}

/* Busy frames are passed over by the clock, so the range cannot evict itself. */
static void set_use_of_present(nsd_space *space, page_range range, nsd_frame_use use)
{
    for (uint32_t page = range.first; page < range.end; page++)
        if (*nsd_frame_of(space, page))
            space->pager->frames[*nsd_frame_of(space, page) - 1].use = (uint8_t)use;
}

static void load_range(nsd_space *space, page_range range)
{
    nsd_pager *pager = space->pager;
    for (uint32_t page = range.first; page < range.end && !pager->failure.status; page++) {
        if (pager->waiting.count == NSD_MOST_WAITING)
            nsd_serve_down_to(pager, NSD_MOST_WAITING / 2);
        if (!*nsd_frame_of(space, page) && pager->waiting.count < NSD_MOST_WAITING)
            nsd_fifo_push(&pager->waiting, page | NSD_UNASKED);
    }
    nsd_serve_down_to(pager, 0);
}

nsd_status nsd_space_prefetch(nsd_space *space, uint64_t offset, uint64_t bytes)
{
    nsd_pager *pager = space->pager;
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    range.end = (uint32_t)nsd_min(range.end, (size_t)range.first + pager->free_frames.size);
    /* It counts as a launch, which ends the claim of earlier prefetches to their frames. */
    pager->launches_ended = ++pager->launches_begun;
    set_use_of_present(space, range, NSD_FRAME_BUSY);
    load_range(space, range);
    const nsd_status status = nsd_come_to_rest(pager);
    if (pager->under_way == 0)
        set_use_of_present(space, range, NSD_FRAME_IDLE);
    return status;
}
