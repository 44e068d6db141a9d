#include "host/paging/miss_queue.h"

#include "host/runtime/commands.h"
#include "host/runtime/error.h"
#include "host/runtime/sort.h"
#include "host/runtime/system.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

nsd_status nsd_misses_create(nsd_device *device, nsd_area_kind kind, nsd_miss_queue *misses)
{
    *misses = (nsd_miss_queue){.posts = calloc(NSD_MAX_WAITING, 2 * sizeof *misses->posts)};
    NSD_REQUIRE_MEMORY(misses->posts);
    NSD_TRY(nsd_fifo_create(NSD_MAX_WAITING, &misses->waiting));
    return nsd_area_create(device, kind, sizeof(nsd_mailbox), false, &misses->mailbox);
}

void nsd_misses_destroy(nsd_miss_queue *misses)
{
    nsd_area_destroy(&misses->mailbox);
    nsd_fifo_destroy(&misses->waiting);
    free(misses->posts);
}

static nsd_status pull_queue(nsd_miss_queue *misses, unsigned queue, uint32_t posted)
{
    for (uint32_t *pulled = &misses->pulled[queue]; *pulled != posted;) {
        const size_t place = *pulled % NSD_MISS_QUEUE_LENGTH;
        const size_t count = nsd_min(posted - *pulled, NSD_MISS_QUEUE_LENGTH - place);
        NSD_TRY(nsd_area_pull(&misses->mailbox,
                              ((size_t)queue * NSD_MISS_QUEUE_LENGTH + place) * sizeof(uint64_t),
                              count * sizeof(uint64_t)));
        *pulled += (uint32_t)count;
    }
    return NSD_OK;
}

nsd_status nsd_misses_pull(nsd_miss_queue *misses, const nsd_area *table)
{
    if (misses->mailbox.kind != NSD_AREA_MIRRORED)
        return NSD_OK;
    nsd_table_head head;
    NSD_TRY(nsd_buffer_read(table->buffer, 0, sizeof head, &head));
    if (head.faulted)
        NSD_TRY(nsd_area_pull(&misses->mailbox, offsetof(nsd_mailbox, fault), sizeof(nsd_fault)));
    for (unsigned queue = 0; queue < NSD_MISS_QUEUES; queue++)
        NSD_TRY(pull_queue(misses, queue, head.queues[queue].posted));
    return nsd_device_finish(table->device);
}

static uint32_t take_from_queue(nsd_miss_queue *misses, unsigned queue, uint64_t *posts,
                                uint32_t room)
{
    _Atomic uint64_t *words =
        (_Atomic uint64_t *)((nsd_mailbox *)misses->mailbox.host)->posts[queue];
    uint32_t count = 0;
    for (; count < room; count++, misses->taken[queue]++) {
        _Atomic uint64_t *doorbell = &words[misses->taken[queue] % NSD_MISS_QUEUE_LENGTH];
        posts[count] = atomic_load_explicit(doorbell, memory_order_acquire);
        if (!posts[count])
            break;
        atomic_store_explicit(doorbell, 0, memory_order_relaxed);
    }
    return count;
}

uint32_t nsd_misses_take(nsd_miss_queue *misses)
{
    const uint32_t room = (NSD_MAX_WAITING - misses->waiting.count) / NSD_MISS_QUEUES;
    uint32_t count = 0;
    for (unsigned queue = 0; queue < NSD_MISS_QUEUES; queue++)
        count += take_from_queue(misses, queue, misses->posts + count, room);
    misses->unacknowledged += count;
    return count;
}

/* Every miss passes through this one thread, and qsort() would be its largest cost. The page is the
 * low half of a post. */
const uint64_t *nsd_misses_sort(nsd_miss_queue *misses, uint32_t count, uint32_t run)
{
    uint64_t *posts = misses->posts, *spare = posts + NSD_MAX_WAITING;
    if (run >= count)
        return nsd_radix_sort(posts, spare, count, UINT32_MAX);
    uint64_t *sorted = nsd_radix_sort(posts, spare, count, UINT64_MAX);
    for (uint32_t i = 0; i < count; i += run) {
        const uint32_t length = (uint32_t)nsd_min(run, count - i);
        memmove(sorted + i,
                nsd_radix_sort(sorted + i, sorted == posts ? spare : posts, length, UINT32_MAX),
                length * sizeof *sorted);
    }
    return sorted;
}

nsd_status nsd_misses_take_fault(nsd_miss_queue *misses, const nsd_area *table, nsd_fault *fault)
{
    static const cl_uint none;
    nsd_fault *record = &((nsd_mailbox *)misses->mailbox.host)->fault;
    *fault = *record;
    if (fault->kind == NSD_FAULT_NONE)
        return NSD_OK;
    record->kind = NSD_FAULT_NONE;
    NSD_TRY(nsd_enqueue_write(table->device, table->memory, offsetof(nsd_table_head, faulted),
                              sizeof none, &none, NULL));
    return nsd_device_finish(table->device);
}
