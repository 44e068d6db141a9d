#include "host/managed/pool.h"

#include "host/managed/vm/faults.h"

#include <stdlib.h>

static const size_t min_chunk_bytes = (size_t)256 << 10, max_chunk_bytes = (size_t)64 << 20;

typedef LIST_HEAD(, nsd_slab) slab_list;

struct nsd_slot_pool {
    const nsd_device *device; /* which its chunks retain */
    bool separate_copies, never_map;
    size_t bytes, live;
    nsd_allocation *spare; /* one empty chunk stays, so that a free and an allocation stay cheap */
    slab_list with_room[NSD_SIZE_CLASSES], empty;
    LIST_ENTRY(nsd_slot_pool) in_all;
};

static LIST_HEAD(, nsd_slot_pool) pools;

nsd_slot_pool *nsd_find_pool(const nsd_device *device, const nsd_managed_options *options)
{
    nsd_slot_pool *pool = LIST_FIRST(&pools);
    while (pool && (pool->device != device || pool->separate_copies != options->separate_copies ||
                    pool->never_map != options->never_map))
        pool = LIST_NEXT(pool, in_all);
    return pool;
}

size_t nsd_next_chunk_bytes(const nsd_slot_pool *pool)
{
    const size_t half = pool ? pool->bytes / 2 / min_chunk_bytes * min_chunk_bytes : 0;
    return nsd_min(nsd_max(half, min_chunk_bytes), max_chunk_bytes);
}

static void take_off_list(nsd_slab *slab)
{
    if (slab->in_pool.le_prev)
        LIST_REMOVE(slab, in_pool);
    slab->in_pool.le_prev = NULL;
}

static void move_to(slab_list *list, nsd_slab *slab)
{
    take_off_list(slab);
    LIST_INSERT_HEAD(list, slab, in_pool);
}

static nsd_slot_pool *create_pool(const nsd_device *device, const nsd_managed_options *options)
{
    nsd_slot_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (nsd_slot_pool){.device = device,
                            .separate_copies = options->separate_copies,
                            .never_map = options->never_map};
    LIST_INSERT_HEAD(&pools, pool, in_all);
    return pool;
}

static void *take_from(nsd_slab *slab, size_t bytes, bool *is_zero)
{
    nsd_allocation *chunk = slab->chunk;
    nsd_slot_pool *pool = chunk->pool;
    if (!slab->live)
        move_to(&pool->with_room[nsd_size_class(bytes)], slab);
    void *pointer = nsd_slab_take(slab, bytes, is_zero);
    if (slab->live == slab->capacity)
        take_off_list(slab);
    if (chunk == pool->spare)
        pool->spare = NULL;
    chunk->used_pages = nsd_max(chunk->used_pages, (size_t)(slab - chunk->slabs) + 1);
    chunk->live_slots++;
    pool->live++;
    return pointer;
}

nsd_status nsd_add_chunk(nsd_allocation *chunk, const nsd_managed_options *options, size_t bytes,
                         void **pointer)
{
    chunk->slabs = calloc(chunk->page_count, sizeof *chunk->slabs);
    NSD_REQUIRE_MEMORY(chunk->slabs);
    NSD_TRY(nsd_slab_open(chunk->slabs, chunk->info.page_bytes, bytes));
    nsd_slot_pool *pool = nsd_find_pool(chunk->device, options);
    chunk->pool = pool = pool ? pool : create_pool(chunk->device, options);
    if (!pool)
        nsd_slab_close(chunk->slabs);
    NSD_REQUIRE_MEMORY(pool);
    pool->bytes += chunk->storage.bytes;
    /* The pages are used in the order of their addresses, so that faults read ahead. */
    for (size_t i = chunk->page_count; i-- > 0;) {
        chunk->slabs[i].chunk = chunk;
        chunk->slabs[i].start = chunk->storage.start + i * chunk->info.page_bytes;
        move_to(&pool->empty, &chunk->slabs[i]);
    }
    bool is_zero;
    *pointer = take_from(chunk->slabs, bytes, &is_zero);
    return NSD_OK;
}

/* The slabs of a chunk that is lost leave the list. */
static nsd_slab *first_intact(slab_list *list)
{
    nsd_slab *slab;
    while ((slab = LIST_FIRST(list)) && slab->chunk->failure.status != NSD_OK)
        take_off_list(slab);
    return slab;
}

nsd_status nsd_take_slot(nsd_slot_pool *pool, size_t bytes, void **pointer, bool *is_zero)
{
    nsd_slab *slab = first_intact(&pool->with_room[nsd_size_class(bytes)]);
    if (!slab && (slab = first_intact(&pool->empty))) {
        NSD_TRY(nsd_catch_faults());
        NSD_TRY(nsd_slab_open(slab, slab->chunk->info.page_bytes, bytes));
    }
    if (slab)
        *pointer = take_from(slab, bytes, is_zero);
    return NSD_OK;
}

/* The page's next allocations start without the hints of its last ones. */
static void empty_slab(nsd_slab *slab)
{
    nsd_allocation *chunk = slab->chunk;
    const size_t index = (size_t)(slab - chunk->slabs);
    const nsd_pages pages = {chunk, index, index + 1};
    nsd_page *page = &chunk->pages[index];
    nsd_slab_close(slab);
    move_to(&chunk->pool->empty, slab);
    page->prefetched = page->preferred = page->accessed_by = 0;
    if (chunk->info.kind == NSD_SHARED_MEMORY)
        page->read_mostly = false;
    else
        nsd_page_advise(page, NSD_READ_MOSTLY, NSD_HOST, false, chunk->info.maps);
    nsd_forget_readiness(pages);
}

static void *remove_chunk(nsd_allocation *chunk)
{
    for (size_t i = 0; i < chunk->page_count; i++)
        take_off_list(&chunk->slabs[i]);
    chunk->pool->bytes -= chunk->storage.bytes;
    chunk->pool = NULL;
    chunk->used_pages = 0;
    return chunk->info.start;
}

void nsd_free_slot(nsd_allocation *chunk, const void *pointer, void *unwanted[2])
{
    nsd_slot_pool *pool = chunk->pool;
    nsd_slab *slab = nsd_slab_at(chunk, pointer);
    nsd_slab_give_back(slab, nsd_slab_find(slab, pointer));
    if (!slab->live)
        empty_slab(slab);
    else if (!slab->in_pool.le_prev)
        move_to(&pool->with_room[nsd_size_class(slab->slot_bytes)], slab);

    unwanted[0] = unwanted[1] = NULL;
    pool->live--;
    if (--chunk->live_slots > 0)
        return;
    if (pool->spare)
        unwanted[0] = remove_chunk(pool->spare);
    pool->spare = pool->live && chunk->failure.status == NSD_OK ? chunk : NULL;
    if (!pool->spare)
        unwanted[1] = remove_chunk(chunk);
    if (!pool->live) {
        LIST_REMOVE(pool, in_all);
        free(pool);
    }
}
