#include "host/paging/frames.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

nsd_status nsd_frames_create(uint32_t count, nsd_frames *frames)
{
    *frames = (nsd_frames){.at = calloc(count, sizeof *frames->at), .front_hand = count / 2};
    NSD_REQUIRE_MEMORY(frames->at);
    NSD_TRY(nsd_pool_create(count, &frames->pool));
    return nsd_fifo_create(count, &frames->dirty);
}

void nsd_frames_destroy(nsd_frames *frames)
{
    nsd_pool_destroy(&frames->pool);
    nsd_fifo_destroy(&frames->dirty);
    free(frames->at);
}

uint32_t nsd_frames_assign(nsd_frames *frames, nsd_space *space, uint32_t page)
{
    const uint32_t frame = nsd_pool_take(&frames->pool);
    frames->at[frame] = (nsd_frame){.space = space, .page = page, .use = NSD_FRAME_BUSY};
    *nsd_frame_of(space, page) = frame + 1;
    return frame;
}

void nsd_frames_end_load(nsd_frames *frames, uint32_t frame)
{
    frames->at[frame].use = NSD_FRAME_IDLE;
    frames->at[frame].protected_until = frames->launches_begun + 1;
}

void nsd_frames_free(nsd_frames *frames, uint32_t frame)
{
    *nsd_frame_of(frames->at[frame].space, frames->at[frame].page) = 0;
    frames->at[frame] = (nsd_frame){.use = NSD_FRAME_FREE};
    nsd_pool_give(&frames->pool, frame);
}

static uint8_t launch_stamp(uint64_t launch)
{
    return (uint8_t)(1 + launch % UINT8_MAX);
}

void nsd_frames_count_refault(nsd_frames *frames, const nsd_space *space, uint32_t page)
{
    const uint8_t evicted_in = space->evicted_in[page - space->first_page];
    frames->refaults += evicted_in == launch_stamp(frames->launches_begun) ||
                        evicted_in == launch_stamp(frames->launches_begun - 1);
}

void nsd_frames_queue_cleaning(nsd_frames *frames, uint32_t frame, bool then_evict)
{
    frames->at[frame].use = NSD_FRAME_BUSY;
    frames->at[frame].evict_when_clean = then_evict;
    nsd_fifo_push(&frames->dirty, frame);
    frames->cleaning++;
}

void nsd_frames_end_cleaning(nsd_frames *frames, uint32_t frame)
{
    frames->at[frame].use = NSD_FRAME_IDLE;
    frames->cleaning--;
    nsd_clock_restart(frames);
}

void nsd_frames_cancel_cleaning(nsd_frames *frames)
{
    for (; frames->dirty.count > 0; frames->cleaning--)
        frames->at[nsd_fifo_pop(&frames->dirty)].use = NSD_FRAME_IDLE;
}

/* Frames that are being cleaned count as free, since they soon will be. */
size_t nsd_clock_visits(const nsd_frames *frames, size_t wanted)
{
    enum {
        VISITS_WORTH_A_LAUNCH = 1024
    };
    const size_t lacking = wanted - nsd_min(wanted, frames->pool.free + frames->cleaning);
    return lacking ? nsd_max(lacking, nsd_min(VISITS_WORTH_A_LAUNCH, frames->pool.size / 32)) : 0;
}

/* Moves a hand past one frame. Returns whether it visits that. */
static bool pass_frame(nsd_frames *frames, uint32_t *hand, bool evicts, nsd_page_command *visit)
{
    const uint32_t number = *hand;
    nsd_frame *frame = &frames->at[number];
    *hand = number + 1 < frames->pool.size ? number + 1 : 0;
    if (frame->use != NSD_FRAME_IDLE)
        return false;
    const bool may_evict = evicts && frames->launches_ended >= frame->protected_until;
    frame->use = NSD_FRAME_BUSY;
    *visit = (nsd_page_command){
        .kind = may_evict ? NSD_CMD_SWEEP : NSD_CMD_AGE, .page = frame->page, .frame = number};
    return true;
}

bool nsd_clock_advance(nsd_frames *frames, nsd_page_command *visit)
{
    while (frames->passed_unchanged < frames->pool.size) {
        frames->passed_unchanged++;
        if (pass_frame(frames, &frames->hand, true, visit))
            return true;
    }
    return false;
}

bool nsd_clock_advance_front(nsd_frames *frames, nsd_page_command *visit)
{
    const uint32_t goal = (frames->hand + frames->pool.size / 2) % frames->pool.size;
    while (frames->front_hand != goal)
        if (pass_frame(frames, &frames->front_hand, false, visit))
            return true;
    return false;
}

bool nsd_clock_complete(nsd_frames *frames, const nsd_page_command *visit)
{
    nsd_frame *frame = &frames->at[visit->frame];
    frame->use = NSD_FRAME_IDLE;
    const bool used = visit->found & NSD_PAGE_REFERENCED;
    if (visit->found & NSD_PAGE_PINS || (visit->kind == NSD_CMD_AGE && !used))
        return false;
    nsd_clock_restart(frames);
    if (frame->unproven)
        nsd_density_judge(&frame->space->density, used, frames->pool.size);
    frame->unproven = false;
    if (used) {
        frame->protected_until = 0;
        return false;
    }
    if (visit->found & NSD_PAGE_DIRTY) {
        nsd_frames_queue_cleaning(frames, visit->frame, true);
        return false;
    }
    frame->space->evicted_in[frame->page - frame->space->first_page] =
        launch_stamp(frames->launches_begun);
    nsd_frames_free(frames, visit->frame);
    return true;
}
