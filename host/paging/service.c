/* The steps of a page's load and write-back.
 *
 *     load        it waits, gets a frame and a slot, is read by the store, and is installed
 *     write-back  it is queued, gets a slot, is cleaned into it, and is written by the store; it
 *                 stays present throughout */
#include "host/paging/service.h"

#include "host/measure/trace.h"
#include "host/runtime/counters.h"

static const double idle_wait_seconds = 0.05;

static char *memory_for(const nsd_page_commands *commands, uint32_t frame, uint32_t slot,
                        bool writes)
{
    if (commands->direct)
        return NULL;
    if (commands->by_host && !writes)
        return commands->frames.host + ((size_t)frame << commands->page_shift);
    return commands->staging.host + ((size_t)slot << commands->page_shift);
}

static void add_transfer(nsd_pager *pager, uint32_t slot, bool writes)
{
    const nsd_page_commands *commands = &pager->commands;
    const uint32_t number = pager->io.slot_frames[slot];
    const nsd_frame *frame = &pager->frames.at[number];
    const nsd_space *space = frame->space;
    const uint64_t offset = (uint64_t)(frame->page - space->first_page) << commands->page_shift;
    const nsd_transfer page = {
        .object = space->options.object,
        .offset = offset,
        .bytes = nsd_min(pager->options.page_bytes, space->options.bytes - offset),
        .memory = memory_for(commands, number, slot, writes),
        .writes = writes,
        .max_workers = space->options.max_workers,
        .frames = commands->direct ? commands->frames.memory : NULL,
        .frames_offset = (size_t)number << commands->page_shift};
    nsd_io_add(&pager->io, slot, &page);
}

static void end_cleaning(nsd_pager *pager, uint32_t slot)
{
    nsd_frames_end_cleaning(&pager->frames, pager->io.slot_frames[slot]);
    nsd_pool_give(&pager->io.slots, slot);
}

static void complete_command(nsd_pager *pager, const nsd_page_command *command)
{
    switch (command->kind) {
    case NSD_CMD_INSTALL:
    case NSD_CMD_INSTALL_MARKED:
        nsd_frames_end_load(&pager->frames, command->frame);
        nsd_pool_give(&pager->io.slots, command->slot);
        pager->loading--;
        break;
    case NSD_CMD_AGE:
    case NSD_CMD_SWEEP:
        if (nsd_clock_complete(&pager->frames, command)) {
            pager->counts.evictions++;
            nsd_count(NSD_COUNT_PAGE_EVICTIONS, 1);
        }
        break;
    case NSD_CMD_CLEAN:
        if (nsd_state_after(command->kind, command->found) != command->found)
            add_transfer(pager, command->slot, true);
        else
            end_cleaning(pager, command->slot);
        break;
    case NSD_CMD_DROP:
        nsd_frames_free(&pager->frames, command->frame);
        break;
    case NSD_CMD_REDIRTY:
        pager->frames.at[command->frame].use = NSD_FRAME_IDLE;
        break;
    default:
        break;
    }
}

void nsd_execute_commands(nsd_pager *pager)
{
    nsd_page_command *batch = nsd_commands_batch(&pager->commands);
    const nsd_span span = nsd_span_begin("paging", "commands");
    const nsd_status status = nsd_commands_execute(&pager->commands, pager->misses.taken);
    nsd_span_end(span);
    nsd_pager_note_failure(pager, status);
    for (uint32_t i = 0; i < pager->commands.count; i++) {
        /* A page whose state is unknown counts as pinned, so it is not evicted or written. */
        if (status != NSD_OK)
            batch[i].found = NSD_PAGE_PINS;
        complete_command(pager, &batch[i]);
    }
    pager->commands.count = 0;
    pager->misses.unacknowledged = 0;
}

void nsd_add_command(nsd_pager *pager, nsd_page_command command)
{
    if (pager->commands.count == NSD_MAX_PAGE_COMMANDS)
        nsd_execute_commands(pager);
    nsd_commands_batch(&pager->commands)[pager->commands.count++] = command;
}

/* The frame is busy until the command completes. */
static void add_frame_command(nsd_pager *pager, uint32_t kind, uint32_t frame)
{
    pager->frames.at[frame].use = NSD_FRAME_BUSY;
    nsd_add_command(pager, (nsd_page_command){kind, pager->frames.at[frame].page, frame, 0, 0});
}

static void abandon_load(nsd_pager *pager, uint32_t slot)
{
    nsd_frames_free(&pager->frames, pager->io.slot_frames[slot]);
    nsd_pool_give(&pager->io.slots, slot);
    pager->loading--;
}

static void finish_load(nsd_pager *pager, uint32_t slot, bool failed)
{
    const uint32_t frame = pager->io.slot_frames[slot], page = pager->frames.at[frame].page;
    if (failed) {
        nsd_add_command(pager, (nsd_page_command){.kind = NSD_CMD_CANCEL, .page = page});
        abandon_load(pager, slot);
        return;
    }
    const bool marked = nsd_readahead_is_marked(&pager->frames.at[frame].space->readahead, page);
    const uint32_t kind = marked ? NSD_CMD_INSTALL_MARKED : NSD_CMD_INSTALL;
    nsd_add_command(pager, (nsd_page_command){kind, page, frame, slot, 0});
    pager->counts.pages_loaded++;
}

static void finish_write(nsd_pager *pager, uint32_t slot, bool failed)
{
    const uint32_t frame = pager->io.slot_frames[slot];
    end_cleaning(pager, slot);
    pager->counts.pages_written += !failed;
    if (failed)
        add_frame_command(pager, NSD_CMD_REDIRTY, frame);
    else if (pager->frames.at[frame].evict_when_clean)
        add_frame_command(pager, NSD_CMD_SWEEP, frame);
}

static bool is_speculative(const nsd_pager *pager, uint32_t slot)
{
    return pager->frames.at[pager->io.slot_frames[slot]].speculative;
}

/* The cause of a failed read may be a page that nobody needs. If it had such pages, this drops
 * them and reads the others again. */
static bool retry_needed_pages(nsd_pager *pager, uint32_t first_slot, uint32_t end)
{
    bool any = false;
    for (uint32_t slot = first_slot; slot < end; slot++)
        any |= is_speculative(pager, slot);
    for (uint32_t slot = first_slot; any && slot < end; slot++) {
        if (is_speculative(pager, slot))
            abandon_load(pager, slot);
        else
            add_transfer(pager, slot, false);
    }
    return any;
}

static void finish_transfer(nsd_pager *pager, uint32_t first_slot)
{
    const nsd_store *store = &pager->options.store;
    const nsd_transfer done = pager->io.transfers[first_slot];
    const uint32_t end =
        first_slot + (uint32_t)nsd_divide_up(done.bytes, pager->options.page_bytes);
    if (done.error && !done.writes && retry_needed_pages(pager, first_slot, end))
        return;
    if (done.error)
        nsd_pager_note_failure(pager, store->explain(store->context, &done));
    else
        nsd_count(done.writes ? NSD_COUNT_PAGE_BYTES_WRITTEN : NSD_COUNT_PAGE_BYTES_READ,
                  done.bytes);
    for (uint32_t slot = first_slot; slot < end; slot++)
        (done.writes ? finish_write : finish_load)(pager, slot, done.error);
}

static bool collect_transfers(nsd_pager *pager)
{
    const uint32_t count = nsd_io_collect(&pager->io);
    for (uint32_t i = 0; i < count; i++)
        finish_transfer(pager, pager->io.completed[i]);
    return count > 0;
}

static void start_cleaning(nsd_pager *pager)
{
    while (pager->frames.dirty.count > 0 && pager->io.slots.free > 0) {
        const uint32_t frame = nsd_fifo_pop(&pager->frames.dirty);
        const uint32_t page = pager->frames.at[frame].page;
        const uint32_t slot = nsd_io_take_slot(&pager->io, frame);
        nsd_add_command(pager, (nsd_page_command){NSD_CMD_CLEAN, page, frame, slot, 0});
    }
}

static bool start_loads(nsd_pager *pager)
{
    nsd_fifo *waiting = &pager->misses.waiting;
    const uint32_t waiting_before = waiting->count;
    while (waiting->count > 0 && pager->io.slots.free > 0 && pager->frames.pool.free > 0) {
        const uint32_t entry = nsd_fifo_pop(waiting), page = entry & ~NSD_PREFETCHED;
        nsd_space *space = nsd_space_holding(&pager->spaces, page);
        const uint32_t earlier = *nsd_frame_of(space, page);
        if (earlier) {
            pager->frames.at[earlier - 1].speculative &= entry != page;
            continue;
        }
        const uint32_t frame = nsd_frames_assign(&pager->frames, space, page);
        pager->loading++;
        pager->frames.at[frame].unproven = entry != page;
        pager->frames.at[frame].speculative = entry != page && !pager->prefetches;
        pager->counts.pages_ahead += entry != page;
        add_transfer(pager, nsd_io_take_slot(&pager->io, frame), false);
    }
    return waiting->count != waiting_before;
}

static void turn_clock(nsd_pager *pager)
{
    const size_t wanted = nsd_min(pager->misses.waiting.count, pager->io.slots.size);
    nsd_page_command visit;
    for (size_t visits = nsd_clock_visits(&pager->frames, wanted);
         visits > 0 && nsd_clock_advance(&pager->frames, &visit); visits--)
        nsd_add_command(pager, visit);
    while (nsd_clock_advance_front(&pager->frames, &visit))
        nsd_add_command(pager, visit);
}

/* After a failure the commands wait for nsd_pager_drain(): some must not race with a kernel. */
bool nsd_serve(nsd_pager *pager)
{
    bool worked = collect_transfers(pager);
    if (pager->failure.status)
        return worked;
    start_cleaning(pager);
    /* Loads are submitted first, so that the store works while the commands execute. */
    worked |= start_loads(pager);
    nsd_io_submit(&pager->io);
    turn_clock(pager);
    if (pager->commands.count > 0 || nsd_misses_need_acknowledging(&pager->misses)) {
        nsd_execute_commands(pager);
        worked = true;
    }
    return nsd_io_submit(&pager->io) || worked;
}

bool nsd_wait_for_store(nsd_pager *pager, double seconds)
{
    const double limit = pager->options.store_seconds;
    if (nsd_io_wait(&pager->io, seconds, limit))
        return true;
    nsd_pager_note_failure(pager,
                           NSD_FAIL(NSD_IO_ERROR, "no read or write has finished for %g s", limit));
    return false;
}

void nsd_serve_down_to(nsd_pager *pager, uint32_t pages)
{
    nsd_clock_restart(&pager->frames);
    while (!pager->failure.status && nsd_pages_outstanding(pager) > pages) {
        if (nsd_serve(pager))
            continue;
        if (pager->io.in_flight == 0 || !nsd_wait_for_store(pager, idle_wait_seconds))
            return;
    }
}

void nsd_cancel_waiting(nsd_pager *pager)
{
    do {
        while (pager->misses.waiting.count > 0) {
            const uint32_t page = nsd_fifo_pop(&pager->misses.waiting) & ~NSD_PREFETCHED;
            nsd_add_command(pager, (nsd_page_command){.kind = NSD_CMD_CANCEL, .page = page});
        }
    } while (nsd_take_misses(pager) > 0);
}

nsd_status nsd_pager_drain(nsd_pager *pager)
{
    nsd_cancel_waiting(pager);
    for (bool busy = true; busy;) {
        const bool worked = nsd_serve(pager);
        if (pager->failure.status && pager->commands.count > 0)
            nsd_execute_commands(pager);
        if (pager->failure.status)
            nsd_frames_cancel_cleaning(&pager->frames);
        nsd_io_submit(&pager->io);
        busy = worked || (pager->io.in_flight > 0 && nsd_wait_for_store(pager, idle_wait_seconds));
    }
    return nsd_failure_take(&pager->failure);
}
