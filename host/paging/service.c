/* A page's way in and out.
 *
 *     in     waiting, then a frame and a slot, the store's read, and an order to install it
 *     out    dirty, then a slot, an order to clean it, and the store's write; it stays present */
#include "host/measure/trace.h"
#include "host/paging/engine.h"
#include "host/runtime/counters.h"
#include "host/runtime/system.h"

static char *memory_for(const nsd_pager *pager, uint32_t slot, bool writes)
{
    const nsd_mover *mover = &pager->mover;
    if (mover->direct)
        return NULL;
    if (mover->by_host && !writes)
        return mover->frames.host + ((size_t)pager->slot_frames[slot] << mover->page_shift);
    return mover->staging.host + ((size_t)slot << mover->page_shift);
}

static bool extends_last_draft(nsd_pager *pager, uint32_t slot, const nsd_transfer *page)
{
    if (pager->draft_count == 0)
        return false;
    const uint32_t first = pager->drafts[pager->draft_count - 1];
    nsd_transfer *last = &pager->transfers[first];
    const nsd_space *space = pager->frames[pager->slot_frames[slot]].space;
    if (pager->frames[pager->slot_frames[first]].space != space || last->writes != page->writes ||
        last->offset + last->bytes != page->offset ||
        (page->frames ? last->frames_offset + last->bytes != page->frames_offset
                      : (char *)last->memory + last->bytes != page->memory) ||
        first + (last->bytes >> pager->mover.page_shift) != slot ||
        last->bytes + page->bytes > pager->options.store.largest_transfer)
        return false;
    last->bytes += page->bytes;
    return true;
}

static void draft_transfer(nsd_pager *pager, uint32_t slot, bool writes)
{
    const nsd_frame *frame = &pager->frames[pager->slot_frames[slot]];
    const nsd_space *space = frame->space;
    const uint64_t offset = (uint64_t)(frame->page - space->first_page) << pager->mover.page_shift;
    const nsd_transfer page = {
        .object = space->options.object,
        .offset = offset,
        .bytes = nsd_min(pager->options.page_bytes, space->options.bytes - offset),
        .memory = memory_for(pager, slot, writes),
        .writes = writes,
        .frames = pager->mover.direct ? pager->mover.frames.memory : NULL,
        .frames_offset = (size_t)pager->slot_frames[slot] << pager->mover.page_shift};
    if (extends_last_draft(pager, slot, &page))
        return;
    pager->transfers[slot] = page;
    pager->drafts[pager->draft_count++] = slot;
}

static bool submit_drafts(nsd_pager *pager)
{
    if (pager->draft_count == 0)
        return false;
    if (pager->under_way == 0)
        pager->last_heard = nsd_now();
    nsd_workers_submit(pager->workers, pager->drafts, pager->draft_count);
    pager->under_way += pager->draft_count;
    pager->draft_count = 0;
    return true;
}

static void end_cleaning(nsd_pager *pager, uint32_t slot)
{
    pager->frames[pager->slot_frames[slot]].use = NSD_FRAME_IDLE;
    nsd_pool_give(&pager->slots, slot);
    pager->cleaning--;
    pager->fruitless = 0;
}

static void take_answer(nsd_pager *pager, const nsd_order *order)
{
    switch (order->kind) {
    case NSD_ORDER_INSTALL:
    case NSD_ORDER_INSTALL_MARKED:
        pager->frames[order->frame].use = NSD_FRAME_IDLE;
        pager->frames[order->frame].spared_until = pager->launches_begun + 1;
        nsd_pool_give(&pager->slots, order->slot);
        pager->loading--;
        break;
    case NSD_ORDER_AGE:
    case NSD_ORDER_SWEEP:
        nsd_take_clock_answer(pager, order);
        break;
    case NSD_ORDER_CLEAN:
        if (nsd_state_after(order->kind, order->found) != order->found)
            draft_transfer(pager, order->slot, true);
        else
            end_cleaning(pager, order->slot);
        break;
    case NSD_ORDER_DROP:
        nsd_free_frame(pager, order->frame);
        break;
    case NSD_ORDER_REDIRTY:
        pager->frames[order->frame].use = NSD_FRAME_IDLE;
        break;
    default:
        break;
    }
}

void nsd_execute_orders(nsd_pager *pager)
{
    nsd_order *orders = nsd_mover_orders(&pager->mover);
    const nsd_span span = nsd_span_begin("paging", "orders");
    const nsd_status status = nsd_mover_execute(&pager->mover, pager->taken);
    nsd_span_end(span);
    nsd_pager_note(pager, status);
    for (uint32_t i = 0; i < pager->mover.order_count; i++) {
        /* Without an answer, nothing may be evicted or written. */
        if (status != NSD_OK)
            orders[i].found = NSD_PAGE_PINS;
        take_answer(pager, &orders[i]);
    }
    pager->mover.order_count = 0;
    pager->untold = 0;
}

void nsd_give_order(nsd_pager *pager, nsd_order order)
{
    if (pager->mover.order_count == NSD_MOST_ORDERS)
        nsd_execute_orders(pager);
    nsd_mover_orders(&pager->mover)[pager->mover.order_count++] = order;
}

void nsd_order_frame(nsd_pager *pager, uint32_t kind, uint32_t frame)
{
    pager->frames[frame].use = NSD_FRAME_BUSY;
    nsd_give_order(pager,
                   (nsd_order){.kind = kind, .page = pager->frames[frame].page, .frame = frame});
}

static void finish_load(nsd_pager *pager, uint32_t slot, bool failed)
{
    const uint32_t frame = pager->slot_frames[slot], page = pager->frames[frame].page;
    if (failed) {
        nsd_give_order(pager, (nsd_order){.kind = NSD_ORDER_FORGET, .page = page});
        nsd_free_frame(pager, frame);
        nsd_pool_give(&pager->slots, slot);
        pager->loading--;
        return;
    }
    const bool marked = nsd_is_marked(pager->frames[frame].space, page);
    nsd_give_order(pager, (nsd_order){.kind = marked ? NSD_ORDER_INSTALL_MARKED : NSD_ORDER_INSTALL,
                                      .page = page,
                                      .frame = frame,
                                      .slot = slot});
    pager->counts.pages_loaded++;
}

static void finish_write(nsd_pager *pager, uint32_t slot, bool failed)
{
    const uint32_t frame = pager->slot_frames[slot];
    end_cleaning(pager, slot);
    pager->counts.pages_written += !failed;
    if (failed)
        nsd_order_frame(pager, NSD_ORDER_REDIRTY, frame);
    else if (pager->frames[frame].evict_when_clean)
        nsd_order_frame(pager, NSD_ORDER_SWEEP, frame);
}

static void finish_transfer(nsd_pager *pager, uint32_t first_slot)
{
    const nsd_store *store = &pager->options.store;
    const nsd_transfer done = pager->transfers[first_slot];
    if (done.error)
        nsd_pager_note(pager, store->explain(store->context, &done));
    else
        nsd_count(done.writes ? NSD_COUNT_PAGE_BYTES_WRITTEN : NSD_COUNT_PAGE_BYTES_READ,
                  done.bytes);
    for (uint32_t i = 0; i < nsd_divide_up(done.bytes, pager->options.page_bytes); i++)
        (done.writes ? finish_write : finish_load)(pager, first_slot + i, done.error);
}

static bool collect_transfers(nsd_pager *pager)
{
    const uint32_t count =
        pager->under_way ? nsd_workers_collect(pager->workers, pager->finished) : 0;
    for (uint32_t i = 0; i < count; i++)
        finish_transfer(pager, pager->finished[i]);
    pager->under_way -= count;
    if (count > 0)
        pager->last_heard = nsd_now();
    return count > 0;
}

static void start_cleaning(nsd_pager *pager)
{
    while (pager->dirty.count > 0 && pager->slots.free > 0) {
        const uint32_t frame = nsd_fifo_pop(&pager->dirty), slot = nsd_pool_take(&pager->slots);
        pager->slot_frames[slot] = frame;
        nsd_give_order(pager, (nsd_order){.kind = NSD_ORDER_CLEAN,
                                          .page = pager->frames[frame].page,
                                          .frame = frame,
                                          .slot = slot});
    }
}

static bool start_loads(nsd_pager *pager)
{
    const uint32_t waiting_before = pager->waiting.count;
    while (pager->waiting.count > 0 && pager->slots.free > 0 && pager->free_frames.free > 0) {
        const uint32_t wish = nsd_fifo_pop(&pager->waiting), page = wish & ~NSD_UNASKED;
        nsd_space *space = nsd_space_holding(pager, page);
        if (*nsd_frame_of(space, page))
            continue;
        const uint32_t frame = nsd_pool_take(&pager->free_frames);
        const uint32_t slot = nsd_pool_take(&pager->slots);
        pager->frames[frame] = (nsd_frame){.space = space, .page = page, .use = NSD_FRAME_BUSY};
        *nsd_frame_of(space, page) = frame + 1;
        pager->slot_frames[slot] = frame;
        pager->loading++;
        pager->counts.pages_ahead += wish != page;
        draft_transfer(pager, slot, false);
    }
    return pager->waiting.count != waiting_before;
}

/* After a failure the orders wait for nsd_come_to_rest(), since some cannot race with a kernel. */
bool nsd_serve(nsd_pager *pager)
{
    bool worked = collect_transfers(pager);
    if (pager->failure.status)
        return worked;
    start_cleaning(pager);
    /* The store gets what it can before the orders, so that it works while they are waited for. */
    worked |= start_loads(pager);
    submit_drafts(pager);
    nsd_turn_clock(pager);
    if (pager->mover.order_count > 0 || pager->untold >= NSD_MISS_QUEUE_LENGTH / 2) {
        nsd_execute_orders(pager);
        worked = true;
    }
    return submit_drafts(pager) || worked;
}

bool nsd_await_store(nsd_pager *pager, double seconds)
{
    const double limit = pager->options.store_seconds;
    if (pager->under_way == 0 || nsd_now() - pager->last_heard < limit) {
        nsd_workers_await(pager->workers, seconds);
        return true;
    }
    nsd_pager_note(pager, NSD_FAIL(NSD_IO_ERROR, "no read or write has finished for %g s", limit));
    return false;
}

static const double long_nap = 0.05;

void nsd_serve_down_to(nsd_pager *pager, uint32_t pages)
{
    pager->fruitless = 0;
    while (!pager->failure.status && nsd_pages_outstanding(pager) > pages) {
        if (nsd_serve(pager))
            continue;
        if (pager->under_way == 0 || !nsd_await_store(pager, long_nap))
            return;
    }
}

void nsd_give_up_waiting(nsd_pager *pager)
{
    do {
        while (pager->waiting.count > 0) {
            const uint32_t page = nsd_fifo_pop(&pager->waiting) & ~NSD_UNASKED;
            nsd_give_order(pager, (nsd_order){.kind = NSD_ORDER_FORGET, .page = page});
        }
    } while (nsd_take_posts(pager) > 0);
}

/* Their dirty bits have not been touched. */
static void give_up_cleaning(nsd_pager *pager)
{
    for (; pager->dirty.count > 0; pager->cleaning--)
        pager->frames[nsd_fifo_pop(&pager->dirty)].use = NSD_FRAME_IDLE;
}

nsd_status nsd_come_to_rest(nsd_pager *pager)
{
    nsd_give_up_waiting(pager);
    for (bool busy = true; busy;) {
        const bool worked = nsd_serve(pager);
        if (pager->failure.status && pager->mover.order_count > 0)
            nsd_execute_orders(pager);
        if (pager->failure.status)
            give_up_cleaning(pager);
        submit_drafts(pager);
        busy = worked || (pager->under_way > 0 && nsd_await_store(pager, long_nap));
    }
    return nsd_failure_take(&pager->failure);
}
