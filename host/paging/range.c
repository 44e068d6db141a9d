/* Operations on a range of a space, between runs. */
#include "host/paging/service.h"
#include "host/runtime/commands.h"

typedef struct {
    uint32_t first, end;
} page_range;

static nsd_status pages_of(const nsd_space *space, uint64_t offset, uint64_t bytes,
                           page_range *range)
{
    NSD_TRY(nsd_opencl(nsd_enter_opencl(), "page"));
    const uint64_t size = space->options.bytes;
    const size_t page_bytes = space->pager->options.page_bytes;
    NSD_REQUIRE(offset <= size && bytes <= size - offset, NSD_BAD_ARGUMENT,
                "%ju bytes at offset %ju are outside %s, which has %ju", (uintmax_t)bytes,
                (uintmax_t)offset, space->options.name, (uintmax_t)size);
    range->first = range->end = space->first_page + (uint32_t)(offset / page_bytes);
    if (bytes > 0)
        range->end = space->first_page + (uint32_t)nsd_divide_up(offset + bytes, page_bytes);
    /* Transfers are still in flight here only after the store has timed out. */
    return space->pager->io.in_flight > 0 ? nsd_pager_drain(space->pager) : NSD_OK;
}

/* Executes one batch of commands, one for each present page, and advances the range past them.
 * Returns their number. They stay readable in the batch until the next command is added. */
static uint32_t execute_on_next_pages(nsd_space *space, page_range *range, uint32_t kind)
{
    nsd_pager *pager = space->pager;
    uint32_t count = 0;
    for (; range->first < range->end && count < NSD_MAX_PAGE_COMMANDS; range->first++) {
        const uint32_t frame = *nsd_frame_of(space, range->first);
        if (frame)
            nsd_add_command(
                pager, (nsd_page_command){.kind = kind, .page = range->first, .frame = frame - 1});
        count += frame > 0;
    }
    if (count > 0)
        nsd_execute_commands(pager);
    return count;
}

/* No task is running, so this also removes pins that tasks left behind. */
static nsd_residency scan_states(nsd_space *space, page_range range, bool cleans)
{
    const nsd_page_command *completed = nsd_commands_batch(&space->pager->commands);
    nsd_residency found = {0};
    for (uint32_t count; (count = execute_on_next_pages(space, &range, NSD_CMD_UNPIN)) > 0;) {
        found.present += count;
        for (const nsd_page_command *command = completed; command < completed + count; command++) {
            const bool dirty = command->found & NSD_PAGE_DIRTY;
            found.dirty += dirty;
            if (dirty && cleans)
                nsd_frames_queue_cleaning(&space->pager->frames, command->frame, false);
        }
    }
    return found;
}

nsd_status nsd_space_residency(nsd_space *space, uint64_t offset, uint64_t bytes,
                               nsd_residency *residency)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    *residency = scan_states(space, range, false);
    return nsd_pager_drain(space->pager);
}

nsd_status nsd_space_write_back(nsd_space *space, uint64_t offset, uint64_t bytes)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    if (space->options.writable)
        scan_states(space, range, true);
    return nsd_pager_drain(space->pager);
}

nsd_status nsd_space_invalidate(nsd_space *space, uint64_t offset, uint64_t bytes)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    while (execute_on_next_pages(space, &range, NSD_CMD_DROP) > 0)
        continue;
    space->readahead = (nsd_readahead){0};
    return nsd_pager_drain(space->pager);
}

bool nsd_space_is_present(const nsd_space *space, uint64_t offset)
{
    return offset < space->options.bytes &&
           space->frame_of[offset >> space->pager->commands.page_shift];
}

/* Pages of a space: those that are listed, or else the first `count` from `first`. */
typedef struct {
    const uint32_t *list;
    uint32_t first, count;
} page_set;

static uint32_t page_in(page_set set, uint32_t place)
{
    return set.first + (set.list ? set.list[place] : place);
}

/* The clock skips busy frames, so a prefetch cannot evict its own pages. */
static void set_frame_use(nsd_space *space, page_set set, nsd_frame_use use)
{
    for (uint32_t i = 0; i < set.count; i++) {
        const uint32_t frame = *nsd_frame_of(space, page_in(set, i));
        if (frame)
            space->pager->frames.at[frame - 1].use = (uint8_t)use;
    }
}

static void load_pages(nsd_space *space, page_set set)
{
    nsd_pager *pager = space->pager;
    for (uint32_t i = 0; i < set.count && !pager->failure.status; i++) {
        const uint32_t page = page_in(set, i);
        if (pager->misses.waiting.count == NSD_MAX_WAITING)
            nsd_serve_down_to(pager, NSD_MAX_WAITING / 2);
        if (!*nsd_frame_of(space, page) && pager->misses.waiting.count < NSD_MAX_WAITING)
            nsd_fifo_push(&pager->misses.waiting, page | NSD_PREFETCHED);
    }
    nsd_serve_down_to(pager, 0);
}

static nsd_status prefetch(nsd_space *space, page_set set)
{
    nsd_pager *pager = space->pager;
    set.count = (uint32_t)nsd_min(set.count, pager->frames.pool.size);
    /* This counts as a launch, so pages of earlier prefetches lose their protection. */
    pager->frames.launches_ended = ++pager->frames.launches_begun;
    set_frame_use(space, set, NSD_FRAME_BUSY);
    pager->prefetches = true;
    load_pages(space, set);
    const nsd_status status = nsd_pager_drain(pager);
    pager->prefetches = false;
    if (pager->io.in_flight == 0)
        set_frame_use(space, set, NSD_FRAME_IDLE);
    return status;
}

nsd_status nsd_space_prefetch(nsd_space *space, uint64_t offset, uint64_t bytes)
{
    page_range range;
    NSD_TRY(pages_of(space, offset, bytes, &range));
    return prefetch(space, (page_set){NULL, range.first, range.end - range.first});
}

nsd_status nsd_space_prefetch_pages(nsd_space *space, const uint32_t *pages, uint32_t count)
{
    page_range whole;
    NSD_TRY(pages_of(space, 0, space->options.bytes, &whole));
    return prefetch(space, (page_set){pages, whole.first, count});
}

nsd_status nsd_space_read_entries(const nsd_space *space, nsd_page_entry *entries)
{
    const nsd_area *table = &space->pager->commands.table;
    NSD_TRY(nsd_enqueue_read(table->device, table->memory, nsd_entry_offset(space->first_page),
                             space->pages * sizeof *entries, entries, NULL));
    return nsd_device_finish(table->device);
}

nsd_status nsd_space_write_entries(nsd_space *space, const nsd_page_entry *entries)
{
    const nsd_area *table = &space->pager->commands.table;
    space->has_pages_in_place = false;
    for (uint32_t page = 0; page < space->pages; page++)
        space->has_pages_in_place |= entries[page].frame == NSD_IN_PLACE;
    NSD_TRY(nsd_enqueue_write(table->device, table->memory, nsd_entry_offset(space->first_page),
                              space->pages * sizeof *entries, entries, NULL));
    return nsd_device_finish(table->device);
}

uint64_t nsd_space_misses(const nsd_space *space)
{
    return space->misses;
}
