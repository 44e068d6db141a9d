/* The backing store of a pager: its only interface to files or host memory. */
#ifndef NSD_PAGING_STORE_H
#define NSD_PAGING_STORE_H

#include <nearside/device.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_MAX_STORE_WORKERS = 32,
    NSD_MAX_STORE_BATCH = 256
};

/* Consecutive pages of one space. No two transfers in flight share a page. */
typedef struct {
    void *object;        /* as given to nsd_pager_add() */
    uint64_t offset;     /* in the space; a multiple of the page size */
    size_t bytes;        /* whole pages, cut short only by the space's end */
    void *memory;        /* has room for whole pages, and is aligned to a page or to 4096 bytes */
    bool writes;         /* from `memory` to the store */
    uint8_t max_workers; /* it waits while so many are busy; 0 for no limit */
    int error;           /* 0, until the store sets a code of its own */
    cl_mem frames;       /* for a direct store: where the pages are, instead of `memory`; or NULL */
    size_t frames_offset;
} nsd_transfer;

typedef struct {
    void *context;
    /* Completes all of `batch` before it returns. Several worker threads call it at once, each
     * with its own `worker` below NSD_MAX_STORE_WORKERS. */
    void (*transfer)(void *context, unsigned worker, nsd_transfer *batch, size_t count);
    /* Sets the message for a failed transfer, on the caller's thread. May be NULL if none fails. */
    nsd_status (*explain)(void *context, const nsd_transfer *failed);
    unsigned workers;          /* default 4 */
    size_t max_transfer_bytes; /* a single page may exceed it; default 1 MiB */
    size_t min_batch;          /* the fewest transfers worth waking a worker for; default 16 */
    bool direct;               /* it can copy to and from device memory, so nothing is staged */
} nsd_store;

#endif
