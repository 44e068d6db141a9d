/* Two small containers of fixed size. */
#ifndef NSD_PAGING_POOL_H
#define NSD_PAGING_POOL_H

#include <nearside/status.h>

#include <stdbool.h>
#include <stdint.h>

/* Allocates the numbers below `size` round-robin, so successive ones are mostly consecutive. */
typedef struct {
    uint8_t *taken;
    uint32_t size, free, next;
} nsd_pool;

nsd_status nsd_pool_create(uint32_t size, nsd_pool *pool);
void nsd_pool_destroy(nsd_pool *pool);
uint32_t nsd_pool_take(nsd_pool *pool); /* one must be free */
void nsd_pool_give(nsd_pool *pool, uint32_t number);

/* A ring buffer. The caller must not overfill it. */
typedef struct {
    uint32_t *items;
    uint32_t size, first, count;
} nsd_fifo;

nsd_status nsd_fifo_create(uint32_t size, nsd_fifo *fifo);
void nsd_fifo_destroy(nsd_fifo *fifo);
void nsd_fifo_push(nsd_fifo *fifo, uint32_t item);
uint32_t nsd_fifo_pop(nsd_fifo *fifo);

#endif
