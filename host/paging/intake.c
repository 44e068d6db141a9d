/* The service's first step: which of the posted pages, and which pages around and after them, to
 * load. */
#include "host/measure/trace.h"
#include "host/paging/service.h"
#include "host/runtime/counters.h"

enum {
    MAX_WINDOW_BYTES = 8 << 20,
    FRAMES_PER_WINDOW_PAGE = 16,
    BLOCK_BYTES = 256 << 10
};

/* A posted page already has a frame if a readahead got there first, or if it carries a mark. */
static void note_miss(nsd_pager *pager, nsd_space *space, uint32_t page)
{
    nsd_readahead_note_miss(&space->readahead, page);
    const uint32_t frame = *nsd_frame_of(space, page);
    if (frame && pager->frames.at[frame - 1].use == NSD_FRAME_IDLE)
        return;
    pager->counts.misses++;
    space->misses++;
    if (frame) {
        pager->frames.at[frame - 1].speculative = false;
        return;
    }
    nsd_density_repay(&space->density);
    nsd_frames_count_refault(&pager->frames, space, page);
    nsd_fifo_push(&pager->misses.waiting, page);
}

/* The aligned block around a page, within its space. */
static nsd_page_run block_around(const nsd_pager *pager, const nsd_space *space, uint32_t page)
{
    const size_t pages = nsd_max(nsd_min(BLOCK_BYTES >> pager->commands.page_shift,
                                         pager->frames.pool.size / FRAMES_PER_WINDOW_PAGE),
                                 1);
    const uint32_t first = (uint32_t)((page - space->first_page) / pages * pages);
    return (nsd_page_run){first, (uint32_t)nsd_min(first + pages, space->pages)};
}

/* Queues the block's pages in order, so that they make one transfer. */
static void widen(nsd_pager *pager, nsd_space *space, nsd_page_run block, const uint64_t *posts,
                  uint32_t count)
{
    const uint64_t launch = pager->frames.launches_begun;
    for (uint32_t place = block.first, i = 0; place < block.end; place++) {
        const uint32_t page = space->first_page + place;
        if (!*nsd_frame_of(space, page) && nsd_density_add(&space->density, place, launch)) {
            nsd_readahead_note_miss(&space->readahead, page);
            nsd_fifo_push(&pager->misses.waiting, page | NSD_PREFETCHED);
        }
        for (; i < count && nsd_posted_page(posts[i]) == page; i++)
            note_miss(pager, space, page);
    }
}

/* Takes the first of `left` posts that are sorted by page, and those in the same block. Returns
 * their number. */
static uint32_t take_block(nsd_pager *pager, nsd_space *space, const uint64_t *posts, uint32_t left)
{
    const nsd_page_run block = block_around(pager, space, nsd_posted_page(posts[0]));
    const uint64_t launch = pager->frames.launches_begun;
    uint32_t count = 0;
    for (; count < left && nsd_posted_page(posts[count]) - space->first_page < block.end; count++)
        nsd_density_note_miss(&space->density, nsd_posted_page(posts[count]) - space->first_page,
                              launch);
    const bool has_room = nsd_pages_outstanding(pager) + left + (block.end - block.first) <=
                          2 * nsd_max_outstanding(pager);
    const double request_pages =
        (double)space->options.request_bytes / (double)pager->options.page_bytes;
    if (has_room &&
        nsd_density_favours(&space->density, block, nsd_posted_page(posts[0]) - space->first_page,
                            launch, request_pages))
        widen(pager, space, block, posts, count);
    else
        for (uint32_t i = 0; i < count; i++)
            note_miss(pager, space, nsd_posted_page(posts[i]));
    return count;
}

static void take_posts(nsd_pager *pager, const uint64_t *posts, uint32_t count, bool by_page)
{
    for (uint32_t i = 0, taken; i < count; i += taken) {
        nsd_space *space = nsd_space_holding(&pager->spaces, nsd_posted_page(posts[i]));
        taken = 1;
        if (space && by_page && space->density.stamps)
            taken = take_block(pager, space, posts + i, count - i);
        else if (space)
            note_miss(pager, space, nsd_posted_page(posts[i]));
    }
}

static void read_window(nsd_pager *pager, const nsd_space *space, nsd_stream *stream)
{
    const size_t max_window = nsd_min(MAX_WINDOW_BYTES >> pager->commands.page_shift,
                                      pager->frames.pool.size / FRAMES_PER_WINDOW_PAGE);
    const size_t left = space->first_page + space->pages - stream->next;
    const int64_t room = (int64_t)nsd_max_outstanding(pager) - nsd_pages_outstanding(pager);
    const uint32_t window = nsd_stream_extend(stream, nsd_min(max_window, left), room);
    for (uint32_t page = stream->next - window; page < stream->next; page++)
        if (!*nsd_frame_of(space, page))
            nsd_fifo_push(&pager->misses.waiting, page | NSD_PREFETCHED);
}

static void read_ahead(nsd_pager *pager)
{
    for (nsd_space *space = pager->spaces.first; space; space = space->next)
        for (size_t i = 0; i < NSD_STREAMS; i++) {
            nsd_stream *stream = &space->readahead.streams[i];
            if (stream->due && !space->options.no_read_ahead && !space->has_pages_in_place)
                read_window(pager, space, stream);
            stream->due = false;
        }
}

/* Sorted by page, neighbours merge into one transfer. But if not all pages fit, those of one task
 * must be loaded at about the same time, or no task would ever have all of its pages at once. */
uint32_t nsd_take_misses(nsd_pager *pager)
{
    const uint32_t count = nsd_misses_take(&pager->misses);
    if (count == 0)
        return 0;
    const nsd_span span = nsd_span_begin("paging", "misses");
    const bool all_fit = nsd_pages_outstanding(pager) + count <= pager->frames.pool.size / 4 * 3;
    const uint32_t run = all_fit ? count : (nsd_max_outstanding(pager) + 1) / 2;
    const uint64_t *posts = nsd_misses_sort(&pager->misses, count, run);
    const uint64_t misses_before = pager->counts.misses;
    take_posts(pager, posts, count, all_fit);
    nsd_count(NSD_COUNT_PAGE_MISSES, pager->counts.misses - misses_before);
    read_ahead(pager);
    nsd_span_end(span);
    return count;
}
