/* Running kernels that fault on the device. */
#include "host/managed/cache/page_table.h"
#include "host/managed/cache/requests.h"
#include "host/managed/coherence/migrate.h"
#include "host/managed/stand_ins.h"
#include "host/managed/vm/faults.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_ARRAYS = 32
};

typedef struct {
    unsigned index;
    const void *pointer;
} array_argument;

struct nsd_managed_job {
    nsd_managed_cache *cache;
    nsd_job *job;
    array_argument arrays[MAX_ARRAYS];
    size_t array_count;
};

/* The distinct allocations behind a job's array arguments. */
typedef struct {
    nsd_managed_cache *cache;
    const array_argument *arrays;
    size_t array_count;
    nsd_allocation *allocations[MAX_ARRAYS];
    nsd_allocation *of_array[MAX_ARRAYS];
    size_t count;
} working_set;

static nsd_status build(nsd_managed_job *job, const char *source, const char *name,
                        const nsd_job_options *given)
{
    nsd_job_options options = {0};
    char *build_options;
    NSD_TRY(nsd_take_options(&options, sizeof options, given));
    NSD_REQUIRE_MEMORY(asprintf(&build_options, NSD_IN_PLACE_OPTION " %s",
                                options.build_options ? options.build_options : "") >= 0);
    options.build_options = build_options;
    const nsd_status status =
        nsd_pager_create_job(job->cache->pager, source, name, &options, &job->job);
    free(build_options);
    return status;
}

nsd_status nsd_managed_job_create(nsd_managed_cache *cache, const char *source, const char *name,
                                  const nsd_job_options *options, nsd_managed_job **job)
{
    NSD_REQUIRE_GIVEN(job);
    *job = NULL;
    NSD_REQUIRE_GIVEN(cache);
    nsd_managed_job *made = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    made->cache = cache;
    nsd_managed_lock();
    cache->references++;
    nsd_managed_unlock();
    const nsd_status status = build(made, source, name, options);
    if (status == NSD_OK)
        *job = made;
    else
        nsd_managed_job_destroy(made);
    return status;
}

void nsd_managed_job_destroy(nsd_managed_job *job)
{
    if (!job)
        return;
    nsd_job_destroy(job->job);
    nsd_managed_cache_destroy(job->cache);
    free(job);
}

nsd_job *nsd_managed_job_get(const nsd_managed_job *job)
{
    return job->job;
}

static nsd_status find_array(const nsd_managed_cache *cache, const void *pointer,
                             nsd_allocation **allocation)
{
    nsd_pages pages;
    NSD_TRY(nsd_find_pages(pointer, 1, &pages));
    const nsd_allocation *found = *allocation = pages.allocation;
    NSD_TRY(nsd_require_usable_by(found, cache->device));
    NSD_REQUIRE(pointer == found->info.start, NSD_BAD_ARGUMENT,
                "an array is a whole managed allocation: give its start");
    NSD_REQUIRE(found->info.page_bytes == cache->page_bytes, NSD_BAD_ARGUMENT,
                "the allocation has pages of %s and the cache of %s: give both the same",
                nsd_bytes_label(found->info.page_bytes).chars,
                nsd_bytes_label(cache->page_bytes).chars);
    NSD_REQUIRE(found->storage.alias, NSD_UNSUPPORTED,
                "this driver's shared virtual memory cannot be paged: allocate it as paged only");
    NSD_REQUIRE(!found->held_pages, NSD_BAD_ARGUMENT,
                "the job could take a held page from the host: release it first");
    return NSD_OK;
}

static nsd_status find_working_set(working_set *all)
{
    all->count = 0;
    for (size_t i = 0; i < all->array_count; i++) {
        NSD_TRY(find_array(all->cache, all->arrays[i].pointer, &all->of_array[i]));
        size_t place = 0;
        while (place < all->count && all->allocations[place] != all->of_array[i])
            place++;
        all->allocations[place] = all->of_array[i];
        all->count += place == all->count;
    }
    return NSD_OK;
}

/* Waits once, or takes one allocation out of another cache. That releases the lock, so unless
 * `is_free` is set the working set must be found again. */
static nsd_status wait_or_detach(const working_set *all, bool for_faults, bool *is_free)
{
    bool busy = !nsd_cache_is_idle(all->cache);
    *is_free = false;
    for (size_t i = 0; i < all->count; i++) {
        nsd_allocation *each = all->allocations[i];
        if (each->member && each->member->cache != all->cache && !each->requests)
            return nsd_leave_cache(each, true);
        busy |= each->requests || each->references || (for_faults && each->has_waiter);
    }
    if (busy)
        nsd_managed_wait();
    *is_free = !busy;
    return NSD_OK;
}

static void release(const working_set *all)
{
    for (size_t i = 0; i < all->count; i++)
        all->allocations[i]->requests--;
    nsd_release_cache(all->cache);
}

/* On success the caller owns the cache, and each allocation is a member with a request, until
 * release(). */
static nsd_status acquire(working_set *all)
{
    const double until = nsd_now() + NSD_FAULT_PRIORITY_SECONDS;
    for (bool is_free = false; !is_free;) {
        NSD_TRY(find_working_set(all));
        NSD_TRY(wait_or_detach(all, nsd_now() < until, &is_free));
    }
    NSD_REQUIRE(!all->cache->broken, NSD_DEVICE_ERROR, "the cache has failed: create another");
    NSD_TRY(nsd_catch_faults());
    all->cache->owned = true;
    for (size_t i = 0; i < all->count; i++)
        all->allocations[i]->requests++;
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < all->count && status == NSD_OK; i++)
        if (!all->allocations[i]->member)
            status = nsd_join_cache(all->cache, all->allocations[i]);
    if (status != NSD_OK)
        release(all);
    return status;
}

static nsd_status pass_arrays(const working_set *all, nsd_job *job)
{
    for (size_t i = 0; i < all->array_count; i++)
        NSD_TRY(nsd_space_set_arg(all->of_array[i]->member->space, job, all->arrays[i].index));
    return NSD_OK;
}

static nsd_status bind_locked(const nsd_managed_job *job, const array_argument *array)
{
    working_set one = {.cache = job->cache, .arrays = array, .array_count = 1};
    NSD_TRY(acquire(&one));
    const nsd_status status = pass_arrays(&one, job->job);
    release(&one);
    return status;
}

static nsd_status bind_array(const nsd_managed_job *job, array_argument array,
                             nsd_stand_in **stand_ins)
{
    NSD_TRY(nsd_use_stand_in(stand_ins, job->cache->device, &array.pointer));
    NSD_TRY_LOCKED(bind_locked(job, &array));
    return NSD_OK;
}

nsd_status nsd_managed_job_set_array(nsd_managed_job *job, unsigned index, const void *pointer)
{
    NSD_REQUIRE_GIVEN(job);
    size_t place = 0;
    while (place < job->array_count && job->arrays[place].index != index)
        place++;
    NSD_REQUIRE(place < MAX_ARRAYS, NSD_BAD_ARGUMENT, "a job has at most %d arrays", MAX_ARRAYS);
    const array_argument array = {index, pointer};
    nsd_stand_in *stand_ins = NULL;
    const nsd_status status = bind_array(job, array, &stand_ins);
    nsd_close_stand_ins(stand_ins);
    NSD_TRY(status);
    job->arrays[place] = array;
    job->array_count += place == job->array_count;
    return NSD_OK;
}

/* Without the lock. What the tasks wrote is kept even if the run fails. */
static nsd_status run_pager(const working_set *all, nsd_job *job, uint64_t count,
                            const nsd_schedule *schedule, nsd_status *read_back)
{
    nsd_status status = nsd_device_finish(all->cache->device);
    for (size_t i = 0; i < all->count && status == NSD_OK; i++)
        status = nsd_map_in_place(all->allocations[i]);
    if (status == NSD_OK)
        status = nsd_pager_run(all->cache->pager, job, count, schedule);
    for (size_t i = 0; i < all->count; i++)
        read_back[i] = nsd_read_page_table(all->allocations[i]);
    return status;
}

static nsd_status run_acquired(const working_set *all, nsd_job *job, uint64_t count,
                               const nsd_schedule *schedule)
{
    nsd_status read_back[MAX_ARRAYS];
    NSD_TRY(pass_arrays(all, job));
    for (size_t i = 0; i < all->count; i++) {
        nsd_age_pins(nsd_all_pages(all->allocations[i]));
        nsd_forget_streams(all->allocations[i]);
        all->allocations[i]->launches++;
    }
    nsd_managed_unlock();
    nsd_status status = run_pager(all, job, count, schedule, read_back);
    nsd_managed_lock();
    for (size_t i = 0; i < all->count; i++) {
        nsd_allocation *each = all->allocations[i];
        if (nsd_keep_failure(each, read_back[i]) == NSD_OK)
            nsd_keep_failure(each, nsd_note_accesses(each));
        status = nsd_first_failure(status, each->failure.status);
    }
    nsd_note_evictions(all->cache);
    for (size_t i = 0; i < all->count && status == NSD_OK; i++)
        status = nsd_return_pinned(nsd_all_pages(all->allocations[i]), all->cache->device);
    return status;
}

static nsd_status run_locked(const nsd_managed_job *job, const array_argument *arrays,
                             uint64_t count, const nsd_schedule *schedule)
{
    working_set all = {.cache = job->cache, .arrays = arrays, .array_count = job->array_count};
    NSD_TRY(acquire(&all));
    const nsd_status status = run_acquired(&all, job->job, count, schedule);
    release(&all);
    return status;
}

static nsd_status run(const nsd_managed_job *job, uint64_t count, const nsd_schedule *schedule,
                      nsd_stand_in **stand_ins)
{
    array_argument arrays[MAX_ARRAYS];
    for (size_t i = 0; i < job->array_count; i++) {
        arrays[i] = job->arrays[i];
        NSD_TRY(nsd_use_stand_in(stand_ins, job->cache->device, &arrays[i].pointer));
    }
    NSD_TRY(nsd_fill_stand_ins(*stand_ins, job->cache->device));
    NSD_TRY_LOCKED(run_locked(job, arrays, count, schedule));
    return NSD_OK;
}

nsd_status nsd_managed_job_run(nsd_managed_job *job, uint64_t count, const nsd_schedule *schedule)
{
    NSD_REQUIRE_GIVEN(job);
    nsd_schedule own;
    NSD_TRY(nsd_take_options(&own, sizeof own, schedule));
    nsd_stand_in *stand_ins = NULL;
    const nsd_status status = run(job, count, schedule ? &own : NULL, &stand_ins);
    return nsd_first_failure(status, nsd_close_stand_ins(stand_ins));
}
