/* What the cache's own files share. */
#ifndef NSD_CACHE_CACHE_H
#define NSD_CACHE_CACHE_H

#include "host/paging/pager.h"
#include "io/cache/file.h"
#include "io/cache/merge.h"
#include "io/cache/npy.h"

#include <nearside/cache.h>

#include <pthread.h>
#include <stdatomic.h>

struct nsd_cache {
    nsd_device *device;
    nsd_pager *pager;
    nsd_cache_info info;
    bool plain_io, chose_threads;
    nsd_ring *rings[NSD_MAX_STORE_WORKERS]; /* by worker */
    nsd_array *arrays;
    nsd_job *row_job;                       /* built when first used */
    char *merge_buffers;                    /* by worker */
    _Atomic uint64_t requests[2], bytes[2]; /* as in nsd_traffic */
    /* Held shared by direct writes. A file's last, partial block must go through the system's page
     * cache, which may write neighbouring blocks back too, so that write holds it exclusively. */
    pthread_rwlock_t writing;
};

struct nsd_array {
    nsd_cache *cache;
    nsd_array_info info;
    nsd_space *space;
    nsd_file *files;
    unsigned file_count;
    uint64_t stripe_bytes;
    /* The space begins with the page of the files that holds the array's first byte. */
    uint64_t space_start, space_bytes;
    nsd_npy_header header;
    bool writable, reads_ahead;
    _Atomic uint8_t *written; /* a bitmap of pages; if not NULL, unwritten pages read as zeros */
    atomic_bool unsynced;
    int sync_error; /* is kept, because the system reports a lost write only once */
    nsd_array *next;
};

/* The bytes of the space that come before the array. */
static inline uint32_t nsd_array_skew(const nsd_array *array)
{
    return (uint32_t)(array->info.offset - array->space_start);
}

/* store.c */
void nsd_cache_transfer(void *context, unsigned worker, nsd_transfer *batch, size_t count);
nsd_status nsd_cache_explain(void *cache, const nsd_transfer *failed);

/* Fails if one of the files has shrunk. */
nsd_status nsd_require_whole_files(const nsd_array *array);

/* The unit of direct I/O. */
size_t nsd_cache_block(const nsd_cache *cache);

/* array.c. Frees an array whose space has been removed. */
void nsd_array_free(nsd_array *array);

#endif
