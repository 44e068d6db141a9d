#include "host/paging/pool.h"

#include "host/runtime/error.h"

#include <stdlib.h>
#include <string.h>

nsd_status nsd_pool_create(uint32_t size, nsd_pool *pool)
{
    *pool = (nsd_pool){.taken = calloc(size, 1), .size = size, .free = size};
    NSD_REQUIRE_MEMORY(pool->taken);
    return NSD_OK;
}

void nsd_pool_destroy(nsd_pool *pool)
{
    free(pool->taken);
}

uint32_t nsd_pool_take(nsd_pool *pool)
{
    const uint8_t *found = memchr(pool->taken + pool->next, 0, pool->size - pool->next);
    if (!found)
        found = memchr(pool->taken, 0, pool->next);
    const uint32_t number = (uint32_t)(found - pool->taken);
    pool->taken[number] = 1;
    pool->next = number + 1;
    pool->free--;
    return number;
}

void nsd_pool_give(nsd_pool *pool, uint32_t number)
{
    pool->taken[number] = 0;
    pool->free++;
}

nsd_status nsd_fifo_create(uint32_t size, nsd_fifo *fifo)
{
    *fifo = (nsd_fifo){.items = calloc(size, sizeof *fifo->items), .size = size};
    NSD_REQUIRE_MEMORY(fifo->items);
    return NSD_OK;
}

void nsd_fifo_destroy(nsd_fifo *fifo)
{
    free(fifo->items);
}

void nsd_fifo_push(nsd_fifo *fifo, uint32_t item)
{
    const uint32_t place = fifo->first + fifo->count++;
    fifo->items[place < fifo->size ? place : place - fifo->size] = item;
}

uint32_t nsd_fifo_pop(nsd_fifo *fifo)
{
    const uint32_t item = fifo->items[fifo->first++];
    if (fifo->first == fifo->size)
        fifo->first = 0;
    fifo->count--;
    return item;
}
