/* The paging engine: frames in device memory, which hold pages of spaces that live in a store.
 *
 * Tasks find and pin pages on their own (cl/paging/array.clh) and post their misses. The thread
 * that called the engine takes those in, runs the clock and gives orders; workers call the store.
 * Between calls the engine is at rest: no transfer is under way and nothing moves. It is for one
 * thread at a time, and that may be any thread. */
#ifndef NSD_PAGING_PAGER_H
#define NSD_PAGING_PAGER_H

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
    double store_seconds; /* the longest wait for the store to finish anything; default 60 */
} nsd_pager_options;

/* Asking for live mode where the self-test fails is NSD_UNSUPPORTED. */
nsd_status nsd_pager_create(nsd_device *device, const nsd_pager_options *options,
                            nsd_pager **pager);

/* Writes nothing back, and ends the spaces that are left. False if a worker is still stuck in the
 * store: then nothing is freed, and the store's own state must stay too. */
bool nsd_pager_destroy(nsd_pager *pager);

nsd_paging_mode nsd_pager_mode(const nsd_pager *pager); /* never auto */
const nsd_paging_counts *nsd_pager_counts(const nsd_pager *pager);

typedef struct {
    uint64_t bytes;
    void *object;     /* for the store */
    const char *name; /* for messages; must outlive the space */
    bool writable;
    bool no_read_ahead;
    uint64_t address; /* at which kernels reach the store's own bytes, or 0: see in_place.h */
} nsd_space_options;

nsd_status nsd_pager_add(nsd_pager *pager, const nsd_space_options *options, nsd_space **space);

/* Drops its pages, dirty or not. On failure the space stays, for nsd_pager_destroy(). */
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

/* Loads the range, evicting as need be; of one larger than the frames, as much as they hold. */
nsd_status nsd_space_prefetch(nsd_space *space, uint64_t offset, uint64_t bytes);

/* Gives the range's dirty pages to the store. They stay present, and dirty if that fails. */
nsd_status nsd_space_write_back(nsd_space *space, uint64_t offset, uint64_t bytes);

/* Makes the range's pages absent, and forgets what was written to them and not written back. */
nsd_status nsd_space_invalidate(nsd_space *space, uint64_t offset, uint64_t bytes);

/* Answered by the host alone. */
bool nsd_space_is_present(const nsd_space *space, uint64_t offset);

typedef struct {
    uint64_t present, dirty; /* pages */
} nsd_residency;

nsd_status nsd_space_residency(nsd_space *space, uint64_t offset, uint64_t bytes,
                               nsd_residency *residency);

#endif
