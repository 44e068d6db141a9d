/* Pools of small allocations. A pool gets its pages in chunks, which are allocations like any other
 * to the rest of the module, and makes a slab of each page. Call these with the lock. */
#ifndef NSD_MANAGED_POOL_H
#define NSD_MANAGED_POOL_H

#include "host/managed/coherence/allocation.h"

/* The pool for a device and options, or NULL. A pool lasts while it has allocations. */
nsd_slot_pool *nsd_find_pool(const nsd_device *device, const nsd_managed_options *options);

/* How large the next chunk should be. `pool` may be NULL. */
size_t nsd_next_chunk_bytes(const nsd_slot_pool *pool);

/* Makes a new allocation a chunk of the pool for `options`, which is created if need be, and takes
 * `bytes` of zeros from it. After a failure the allocation is in no pool. */
nsd_status nsd_add_chunk(nsd_allocation *chunk, const nsd_managed_options *options, size_t bytes,
                         void **pointer);

/* Sets `*pointer`, unless the pool needs another chunk. The bytes may not be zeros yet. */
nsd_status nsd_take_slot(nsd_slot_pool *pool, size_t bytes, void **pointer, bool *is_zero);

/* Frees the slot at `pointer`, whose chunk has no requests. Sets `unwanted` to the starts of the
 * chunks that the caller must now free, or to NULL. */
void nsd_free_slot(nsd_allocation *chunk, const void *pointer, void *unwanted[2]);

#endif
