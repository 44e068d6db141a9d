/* The kernels of managed.h as one that faults on the device, with its cache. */
#ifndef NSD_TESTS_FAULTING_H
#define NSD_TESTS_FAULTING_H

#include "tests/support/support.h"

#include <nearside/managed.h>

typedef struct {
    nsd_managed_cache *cache;
    nsd_managed_job *job;
    nsd_buffer *total;
} faulting;

/* For pages of 64 KiB. */
faulting make_faulting(nsd_device *device, size_t frames, nsd_paging_mode mode);
faulting share_cache(nsd_device *device, const faulting *owner); /* its own `cache` is NULL */
void free_faulting(const faulting *kernel);

/* Sums words of the allocation at `start`, and with `writes` then adds `amount` to each. */
nsd_status run_faulting(const faulting *kernel, const void *start, size_t first, size_t count,
                        bool writes, uint32_t amount, uint32_t *sum);

#endif
