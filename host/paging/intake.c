/* From the submission queues to the list of waiting pages. */
#include "host/measure/trace.h"
#include "host/paging/engine.h"
#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "host/runtime/system.h"

#include <stdatomic.h>

/* How many low bits of a post to sort by. */
enum {
    BY_PAGE = 32,
    BY_WORK_ITEM = 64
};

static nsd_status pull_queue(nsd_pager *pager, unsigned queue, uint32_t posted)
{
    for (uint32_t *pulled = &pager->pulled[queue]; *pulled != posted;) {
        const size_t place = *pulled % NSD_MISS_QUEUE_LENGTH;
        const size_t count = nsd_min(posted - *pulled, NSD_MISS_QUEUE_LENGTH - place);
        NSD_TRY(nsd_area_pull(&pager->mailbox,
                              ((size_t)queue * NSD_MISS_QUEUE_LENGTH + place) * sizeof(uint64_t),
                              count * sizeof(uint64_t)));
        *pulled += (uint32_t)count;
    }
    return NSD_OK;
}

nsd_status nsd_pull_mailbox(nsd_pager *pager)
{
    if (pager->mailbox.kind != NSD_AREA_MIRRORED)
        return NSD_OK;
    nsd_table_head head;
    NSD_TRY(nsd_buffer_read(pager->mover.table.buffer, 0, sizeof head, &head));
    if (head.faulted)
        NSD_TRY(nsd_area_pull(&pager->mailbox, offsetof(nsd_mailbox, fault), sizeof(nsd_fault)));
    for (unsigned queue = 0; queue < NSD_MISS_QUEUES; queue++)
        NSD_TRY(pull_queue(pager, queue, head.queues[queue].posted));
    return nsd_device_finish(pager->device);
}

static uint32_t drain_queue(nsd_pager *pager, unsigned queue, uint64_t *posts, uint32_t room)
{
    _Atomic uint64_t *words =
        (_Atomic uint64_t *)((nsd_mailbox *)pager->mailbox.host)->posts[queue];
    uint32_t count = 0;
    for (; count < room; count++, pager->taken[queue]++) {
        _Atomic uint64_t *doorbell = &words[pager->taken[queue] % NSD_MISS_QUEUE_LENGTH];
        posts[count] = atomic_load_explicit(doorbell, memory_order_acquire);
        if (!posts[count])
            break;
        atomic_store_explicit(doorbell, 0, memory_order_relaxed);
    }
    return count;
}

static uint32_t page_of(uint64_t post)
{
    return (uint32_t)post - 1;
}

static void sort_by_byte(const uint64_t *from, uint64_t *to, uint32_t count, unsigned shift)
{
    uint32_t starts[UINT8_MAX + 2] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[(uint8_t)(from[i] >> shift) + 1]++;
    for (unsigned byte = 1; byte <= UINT8_MAX; byte++)
        starts[byte] += starts[byte - 1];
    for (uint32_t i = 0; i < count; i++)
        to[starts[(uint8_t)(from[i] >> shift)]++] = from[i];
}

/* Sorts by the low `bits`, into either list. By radix, because every miss passes through this one
 * thread, and qsort() would be its largest cost. */
static const uint64_t *sort_posts(uint64_t *posts, uint64_t *spare, uint32_t count, unsigned bits)
{
    uint64_t varying = 0;
    for (uint32_t i = 1; i < count; i++)
        varying |= posts[i] ^ posts[0];
    for (unsigned shift = 0; shift < bits; shift += 8) {
        if (!(uint8_t)(varying >> shift))
            continue;
        uint64_t *sorted = spare;
        sort_by_byte(posts, sorted, count, shift);
        spare = posts;
        posts = sorted;
    }
    return posts;
}

/* A post for a page that has a frame was overtaken by a read ahead, or is a mark. */
static void admit(nsd_pager *pager, uint32_t page)
{
    nsd_space *space = nsd_space_holding(pager, page);
    if (!space)
        return;
    nsd_follow_stream(space, page);
    const uint32_t frame = *nsd_frame_of(space, page);
    if (frame && pager->frames[frame - 1].use == NSD_FRAME_IDLE)
        return;
    pager->counts.misses++;
    space->misses++;
    if (frame)
        return;
    const uint8_t evicted_in = space->evicted_in[page - space->first_page];
    pager->refaults += evicted_in == nsd_launch_stamp(pager->launches_begun) ||
                       evicted_in == nsd_launch_stamp(pager->launches_begun - 1);
    nsd_fifo_push(&pager->waiting, page);
}

/* In order of pages, neighbours merge into one transfer. But when not all will fit, the pages that
 * one task needs together must come together, or none would ever have them all. */
uint32_t nsd_take_posts(nsd_pager *pager)
{
    const uint32_t room = (NSD_MOST_WAITING - pager->waiting.count) / NSD_MISS_QUEUES;
    uint32_t count = 0;
    for (unsigned queue = 0; queue < NSD_MISS_QUEUES; queue++)
        count += drain_queue(pager, queue, pager->posts + count, room);
    if (count == 0)
        return 0;
    const nsd_span span = nsd_span_begin("paging", "misses");
    const bool all_fit = nsd_pages_outstanding(pager) + count <= pager->free_frames.size / 4 * 3;
    const uint64_t *posts = sort_posts(pager->posts, pager->posts + NSD_MOST_WAITING, count,
                                       all_fit ? BY_PAGE : BY_WORK_ITEM);
    const uint64_t misses_before = pager->counts.misses;
    for (uint32_t i = 0; i < count; i++)
        admit(pager, page_of(posts[i]));
    nsd_count(NSD_COUNT_PAGE_MISSES, pager->counts.misses - misses_before);
    nsd_read_ahead(pager);
    pager->untold += count;
    nsd_span_end(span);
    return count;
}
