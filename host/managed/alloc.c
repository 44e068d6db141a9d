/* nsd_managed_alloc() and nsd_managed_free(), which choose between pages and a slot in a pool. */
#include "host/managed/check.h"
#include "host/managed/host_copy.h"
#include "host/managed/lifetime.h"
#include "host/managed/pool.h"
#include "host/runtime/buffer.h"
#include "host/runtime/device.h"

enum {
    /* A few flags and results are better apart: neighbours on a page wait for each other. */
    UNPOOLED_ALLOCATIONS = 32
};

static bool has_many_small_allocations(void)
{
    size_t count = 0;
    for (size_t i = 0; i < nsd_allocation_total() && count < UNPOOLED_ALLOCATIONS; i++)
        count += nsd_allocation_at(i)->info.bytes <= NSD_MAX_SLOT_BYTES;
    return count == UNPOOLED_ALLOCATIONS;
}

typedef struct {
    nsd_device *device;
    size_t bytes;
    nsd_managed_options options;
    void *pointer;
    size_t chunk_bytes; /* that the pool needs first, or 0 */
} request;

static nsd_status take_slot(request *wanted)
{
    nsd_slot_pool *pool = nsd_find_pool(wanted->device, &wanted->options);
    bool is_zero = true;
    if (pool)
        NSD_TRY(nsd_take_slot(pool, wanted->bytes, &wanted->pointer, &is_zero));
    if (!wanted->pointer && (pool || has_many_small_allocations()))
        wanted->chunk_bytes = nsd_next_chunk_bytes(pool);
    return is_zero ? NSD_OK : nsd_write_on_host(wanted->pointer, NULL, wanted->bytes);
}

/* Another thread's launch may have claimed the new chunk with everything else. */
static nsd_status take_from_new_chunk(request *wanted, const void *start)
{
    nsd_allocation *chunk = nsd_find_allocation(start);
    if (chunk->info.kind == NSD_PAGED_ONLY)
        return NSD_OK;
    chunk->waiting_calls++;
    while (chunk->references)
        nsd_managed_wait();
    chunk->waiting_calls--;
    nsd_managed_broadcast();
    return nsd_add_chunk(chunk, &wanted->options, wanted->bytes, &wanted->pointer);
}

/* Leaves the pointer NULL if ordinary kernels could not use a chunk. */
static nsd_status grow_pool(request *wanted)
{
    size_t bytes = wanted->chunk_bytes;
    while (nsd_device_require_room(wanted->device, bytes, bytes + nsd_storage_padding(), "it") !=
           NSD_OK) {
        if (bytes == NSD_DEFAULT_PAGE_BYTES)
            return NSD_OK;
        bytes = bytes / 2 / NSD_DEFAULT_PAGE_BYTES * NSD_DEFAULT_PAGE_BYTES;
    }
    void *start;
    NSD_TRY(nsd_create_checked_allocation(wanted->device, bytes, &wanted->options, &start));
    nsd_managed_lock();
    const nsd_status status = take_from_new_chunk(wanted, start);
    nsd_managed_unlock();
    if (!wanted->pointer)
        nsd_destroy_allocation(start);
    return status;
}

static nsd_status allocate(request *wanted)
{
    if (wanted->bytes <= NSD_MAX_SLOT_BYTES && !wanted->options.page_bytes &&
        !wanted->options.paged_only && wanted->device->info.coarse_svm)
        NSD_TRY_LOCKED(take_slot(wanted));
    if (wanted->chunk_bytes)
        NSD_TRY(grow_pool(wanted));
    if (wanted->pointer)
        return NSD_OK;
    return nsd_create_checked_allocation(wanted->device, wanted->bytes, &wanted->options,
                                         &wanted->pointer);
}

nsd_status nsd_managed_alloc(nsd_device *device, size_t bytes, const nsd_managed_options *options,
                             void **pointer)
{
    NSD_REQUIRE_GIVEN(pointer);
    *pointer = NULL;
    NSD_REQUIRE_GIVEN(device);
    NSD_REQUIRE(bytes > 0, NSD_BAD_ARGUMENT, "a managed allocation cannot be empty");
    request wanted = {.device = device, .bytes = bytes};
    NSD_TRY(nsd_take_managed_options(options, &wanted.options));
    const nsd_status status = allocate(&wanted);
    if (status == NSD_OK)
        *pointer = wanted.pointer;
    else
        nsd_managed_free(wanted.pointer);
    return status;
}

/* Sets `unwanted` to what has pages of its own and must go: the allocation itself, or chunks. */
static nsd_status free_slot(void *pointer, void *unwanted[2])
{
    for (bool has_waited = false;;) {
        nsd_allocation *chunk = nsd_find_allocation(pointer);
        if (!chunk || !chunk->slabs) {
            unwanted[0] = pointer;
            return NSD_OK;
        }
        const nsd_slab *slab = nsd_slab_at(chunk, pointer);
        const nsd_slot *slot = nsd_slab_find(slab, pointer);
        NSD_REQUIRE(slot && nsd_slot_start(slab, slot) == pointer, NSD_BAD_ARGUMENT,
                    "%p is not a managed allocation, or is already free", pointer);
        NSD_REQUIRE(!slot->holds, NSD_BAD_ARGUMENT,
                    "this managed memory is held: release it first");
        const size_t page = (size_t)(slab - chunk->slabs);
        const nsd_pages pages = {chunk, page, page + 1};
        if (chunk->requests) {
            nsd_await_requests(chunk);
        } else if (!has_waited && !nsd_is_drained(pages)) {
            has_waited = true;
            nsd_drain(pages); /* A failure loses the chunk, whose slots can still be freed. */
        } else {
            nsd_free_slot(chunk, pointer, unwanted);
            return NSD_OK;
        }
    }
}

nsd_status nsd_managed_free(void *pointer)
{
    void *unwanted[2] = {0};
    if (pointer)
        NSD_TRY_LOCKED(free_slot(pointer, unwanted));
    NSD_TRY(nsd_destroy_allocation(unwanted[0]));
    return nsd_destroy_allocation(unwanted[1]);
}
