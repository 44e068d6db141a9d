/* Replacement. The hand is the host's, and the bits that it reads and clears are the device's. */
#include "host/paging/engine.h"
#include "host/runtime/counters.h"
#include "host/runtime/system.h"

/* Frames that are being cleaned will be free soon, so the hand does not go on for their sake. */
static uint32_t frames_lacking(const nsd_pager *pager)
{
    const size_t wanted = nsd_min(pager->waiting.count, pager->slots.size);
    return (uint32_t)(wanted - nsd_min(wanted, pager->free_frames.free + pager->cleaning));
}

void nsd_turn_clock(nsd_pager *pager)
{
    enum {
        VISITS_WORTH_A_LAUNCH = 1024
    };
    const uint32_t frames = pager->free_frames.size, lacking = frames_lacking(pager);
    if (lacking == 0)
        return;
    size_t visits = nsd_max(lacking, nsd_min(VISITS_WORTH_A_LAUNCH, frames / 32));
    for (; visits > 0 && pager->fruitless < frames; pager->fruitless++) {
        const nsd_frame *frame = &pager->frames[pager->hand];
        if (frame->use == NSD_FRAME_IDLE) {
            const bool spared = pager->launches_ended < frame->spared_until;
            nsd_order_frame(pager, spared ? NSD_ORDER_AGE : NSD_ORDER_SWEEP, pager->hand);
            visits--;
        }
        pager->hand = (pager->hand + 1) % frames;
    }
}

void nsd_queue_cleaning(nsd_pager *pager, uint32_t frame, bool then_evict)
{
    pager->frames[frame].use = NSD_FRAME_BUSY;
    pager->frames[frame].evict_when_clean = then_evict;
    nsd_fifo_push(&pager->dirty, frame);
    pager->cleaning++;
}

void nsd_free_frame(nsd_pager *pager, uint32_t frame)
{
    *nsd_frame_of(pager->frames[frame].space, pager->frames[frame].page) = 0;
    pager->frames[frame] = (nsd_frame){.use = NSD_FRAME_FREE};
    nsd_pool_give(&pager->free_frames, frame);
}

void nsd_take_clock_answer(nsd_pager *pager, const nsd_order *order)
{
    nsd_frame *frame = &pager->frames[order->frame];
    frame->use = NSD_FRAME_IDLE;
    const bool used = order->found & NSD_PAGE_REFERENCED;
    if (order->found & NSD_PAGE_PINS || (order->kind == NSD_ORDER_AGE && !used))
        return;
    pager->fruitless = 0;
    if (used) {
        frame->spared_until = 0;
    } else if (order->found & NSD_PAGE_DIRTY) {
        nsd_queue_cleaning(pager, order->frame, true);
    } else {
        frame->space->evicted_in[frame->page - frame->space->first_page] =
            nsd_launch_stamp(pager->launches_begun);
        nsd_free_frame(pager, order->frame);
        pager->counts.evictions++;
        nsd_count(NSD_COUNT_PAGE_EVICTIONS, 1);
    }
}
