#include "io/cache/cache.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <sched.h>
#include <stdlib.h>

enum {
    /* A ring submits a batch in one call. Many short batches from many threads slow the disk. */
    MIN_RING_BATCH = 128
};

/* A disk needs a few threads to keep its queue deep. Files in RAM need as many as there are cores,
 * less those of the caller and the driver. */
static unsigned default_threads(void)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return (unsigned)nsd_min(nsd_max((size_t)count, 6) - 2, 12);
}

static nsd_status take_cache_options(const nsd_device *device, const nsd_cache_options *given,
                                     nsd_cache_options *options)
{
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    NSD_REQUIRE(options->threads <= NSD_MAX_STORE_WORKERS, NSD_BAD_ARGUMENT,
                "a cache has up to %d threads, not %u", NSD_MAX_STORE_WORKERS, options->threads);
    if (!options->bytes)
        options->bytes = nsd_min(256 << 20, nsd_device_get_info(device)->memory_bytes / 4);
    if (!options->page_bytes)
        options->page_bytes = 4096;
    return NSD_OK;
}

static nsd_status set_up(nsd_cache *cache, nsd_device *device, const nsd_cache_options *options)
{
    const unsigned threads = cache->chose_threads ? default_threads() : options->threads;
    for (unsigned i = 0; i < threads && !options->plain_io; i++)
        cache->rings[i] = nsd_ring_create();
    const nsd_pager_options engine = {.bytes = options->bytes,
                                      .page_bytes = options->page_bytes,
                                      .mode = options->mode,
                                      .store = {.context = cache,
                                                .transfer = nsd_cache_transfer,
                                                .explain = nsd_cache_explain,
                                                .workers = threads,
                                                .max_transfer_bytes = NSD_MERGE_BUFFER_BYTES,
                                                .min_batch = cache->rings[0] ? MIN_RING_BATCH : 0}};
    NSD_TRY(nsd_host_allocate((uint64_t)threads * NSD_MERGE_BUFFER_BYTES, "merging requests",
                              (void **)&cache->merge_buffers));
    NSD_TRY(nsd_pager_create(device, &engine, &cache->pager));
    cache->info = (nsd_cache_info){.bytes = options->bytes - options->bytes % options->page_bytes,
                                   .page_bytes = options->page_bytes,
                                   .mode = nsd_pager_mode(cache->pager),
                                   .pages = nsd_pager_counts(cache->pager)};
    return NSD_OK;
}

nsd_status nsd_cache_create(nsd_device *device, const nsd_cache_options *options, nsd_cache **cache)
{
    NSD_REQUIRE_GIVEN(cache);
    *cache = NULL;
    NSD_REQUIRE_GIVEN(device);
    nsd_cache_options taken;
    NSD_TRY(take_cache_options(device, options, &taken));
    nsd_cache *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_cache){.device = device,
                        .plain_io = taken.plain_io,
                        .chose_threads = taken.threads == 0,
                        .writing = PTHREAD_RWLOCK_INITIALIZER};
    const nsd_status status = set_up(made, device, &taken);
    if (status == NSD_OK)
        *cache = made;
    else
        nsd_cache_destroy(made);
    return status;
}

void nsd_cache_destroy(nsd_cache *cache)
{
    if (!cache)
        return;
    for (nsd_array *array = cache->arrays; array; array = array->next)
        nsd_array_flush(array);
    nsd_job_destroy(cache->row_job);
    /* A worker that is blocked in a system call may still return and use any of this. */
    if (!nsd_pager_destroy(cache->pager))
        return;
    while (cache->arrays)
        nsd_array_free(cache->arrays);
    for (size_t i = 0; i < NSD_COUNT_OF(cache->rings); i++)
        nsd_ring_destroy(cache->rings[i]);
    free(cache->merge_buffers);
    free(cache);
}

const nsd_cache_info *nsd_cache_get_info(nsd_cache *cache)
{
    cache->info.reads = cache->requests[0];
    cache->info.writes = cache->requests[1];
    cache->info.bytes_read = cache->bytes[0];
    cache->info.bytes_written = cache->bytes[1];
    cache->info.live_launches = nsd_pager_live_launches(cache->pager);
    return &cache->info;
}

nsd_status nsd_cache_create_job(nsd_cache *cache, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job)
{
    NSD_REQUIRE_GIVEN(job);
    *job = NULL;
    NSD_REQUIRE_GIVEN(cache);
    return nsd_pager_create_job(cache->pager, source, name, options, job);
}

nsd_status nsd_cache_run(nsd_cache *cache, nsd_job *job, uint64_t count,
                         const nsd_schedule *schedule)
{
    NSD_REQUIRE_GIVEN(cache && job);
    return nsd_pager_run(cache->pager, job, count, schedule);
}
