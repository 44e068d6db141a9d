/* The paging engine: frames in device memory cache the pages of spaces, which live in a store.
 *
 * Tasks look up and pin pages themselves (cl/paging/array.clh) and post their misses. The thread
 * that called the pager serves those (service.h), and worker threads call the store. Between calls
 * the pager is drained: no transfer is in flight and no page moves. Any thread may use it, but only
 * one at a time. */
#ifndef NSD_PAGING_PAGER_H
#define NSD_PAGING_PAGER_H

#include "cl/paging/protocol.clh"
#include "host/paging/store.h"

#include <nearside/paging.h>

typedef struct nsd_pager nsd_pager;

/* A range of bytes that kernels see as one array. */
typedef struct nsd_space nsd_space;

typedef struct {
    uint64_t bytes;    /* of frames; rounded down to pages, of which there must be one */
    size_t page_bytes; /* a power of two from 512 to 2 MiB */
    nsd_paging_mode mode;
    nsd_store store;
    double store_seconds; /* timeout for the store to complete any transfer; default 60 */
} nsd_pager_options;

/* Asking for live mode where the self-test fails is NSD_UNSUPPORTED. */
nsd_status nsd_pager_create(nsd_device *device, const nsd_pager_options *options,
                            nsd_pager **pager);

/* Removes the remaining spaces without writing them back. Returns false if a worker is still
 * blocked in the store: then nothing is freed, and the caller must keep the store's state too. */
bool nsd_pager_destroy(nsd_pager *pager);

nsd_paging_mode nsd_pager_mode(const nsd_pager *pager); /* never auto */
const nsd_paging_counts *nsd_pager_counts(const nsd_pager *pager);
uint64_t nsd_pager_live_launches(const nsd_pager *pager);

typedef struct {
    uint64_t bytes;
    void *object;     /* identifies the space to the store */
    const char *name; /* for messages; must outlive the space */
    bool writable;
    bool no_read_ahead;
    uint8_t max_workers;  /* as in nsd_transfer */
    uint64_t address;     /* where kernels can reach the store's own bytes, or 0 */
    size_t request_bytes; /* that take the store as long as one more request; 0: never widen */
    uint32_t skew;        /* the first so many bytes, less than a page, are out of kernels' reach */
} nsd_space_options;

nsd_status nsd_pager_add(nsd_pager *pager, const nsd_space_options *options, nsd_space **space);

/* Drops its pages, dirty or not. On failure it stays until nsd_pager_destroy(). */
nsd_status nsd_space_remove(nsd_space *space);

/* As nsd_job_create(), with the compiler options that the engine's kernels need. `state_bytes`
 * defaults to 64. The job runs on any engine of the same device. */
nsd_status nsd_pager_create_job(nsd_pager *pager, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job);

/* Sets a parameter of type nsd_array_id. */
nsd_status nsd_space_set_arg(const nsd_space *space, nsd_job *job, unsigned index);

/* Runs tasks 0 to `count` - 1, serves their misses and returns when all have ended. A NULL
 * `schedule` lets the engine choose. After a failure some tasks have run, what they wrote is kept,
 * and the engine can be used again. */
nsd_status nsd_pager_run(nsd_pager *pager, nsd_job *job, uint64_t count,
                         const nsd_schedule *schedule);

/* Ranges are in bytes, must lie in the space, and round outward to pages. */

/* Loads the range, or as much as the frames hold, and evicts other pages as needed. */
nsd_status nsd_space_prefetch(nsd_space *space, uint64_t offset, uint64_t bytes);

/* The same for a list of pages, which are numbered from the space's first. */
nsd_status nsd_space_prefetch_pages(nsd_space *space, const uint32_t *pages, uint32_t count);

/* Writes the range's dirty pages to the store. They stay present, and dirty if that fails. */
nsd_status nsd_space_write_back(nsd_space *space, uint64_t offset, uint64_t bytes);

/* Drops the range's pages, including changes that were not written back. */
nsd_status nsd_space_invalidate(nsd_space *space, uint64_t offset, uint64_t bytes);

/* Needs no access to the device. */
bool nsd_space_is_present(const nsd_space *space, uint64_t offset);

typedef struct {
    uint64_t present, dirty; /* pages */
} nsd_residency;

nsd_status nsd_space_residency(nsd_space *space, uint64_t offset, uint64_t bytes,
                               nsd_residency *residency);

uint64_t nsd_space_misses(const nsd_space *space);

/* A space's page table entries, between runs. They tell a store in host memory what tasks did, and
 * let it map pages in place, so that tasks use them without frames. */

/* A compiler option for jobs whose spaces have an address. */
#define NSD_IN_PLACE_OPTION "-DNSD_PAGES_IN_PLACE"

/* `entries` has one for each page of the space. */
nsd_status nsd_space_read_entries(const nsd_space *space, nsd_page_entry *entries);

/* Only the entries of pages without a frame may have been changed: to present and NSD_IN_PLACE, or
 * back to zeros. While any page is in place, nothing is read ahead and none may be prefetched. */
nsd_status nsd_space_write_entries(nsd_space *space, const nsd_page_entry *entries);

#endif
