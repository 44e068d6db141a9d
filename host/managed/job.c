/* Running kernels that fault on the device. */
#include "host/managed/cache.h"
#include "host/managed/faults.h"
#include "host/managed/migrate.h"
#include "host/managed/survey.h"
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

/* The allocations behind some arguments, each once. */
typedef struct {
    nsd_managed_cache *cache;
    const array_argument *arrays;
    size_t array_count;
    nsd_allocation *allocations[MAX_ARRAYS];
    nsd_allocation *of_array[MAX_ARRAYS];
    size_t count;
} party;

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

static nsd_status find_party(party *all)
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

/* Does one thing that brings the party nearer to being free, after which it must be found again. */
static nsd_status make_way(const party *all, bool for_faults, bool *is_free)
{
    bool busy = !nsd_cache_is_idle(all->cache);
    *is_free = false;
    for (size_t i = 0; i < all->count; i++) {
        nsd_allocation *each = all->allocations[i];
        if (each->member && each->member->cache != all->cache && !each->errands)
            return nsd_leave_cache(each, true);
        busy |= each->errands || each->visitors || (for_faults && each->awaited);
    }
    if (busy)
        nsd_managed_wait();
    *is_free = !busy;
    return NSD_OK;
}

static void dismiss(const party *all)
{
    for (size_t i = 0; i < all->count; i++)
        all->allocations[i]->errands--;
    nsd_release_cache(all->cache);
}

/* On success the cache is seized, and all are its members with an errand, until dismiss(). */
static nsd_status assemble(party *all)
{
    const double until = nsd_now() + NSD_COURTESY_SECONDS;
    for (bool is_free = false; !is_free;) {
        NSD_TRY(find_party(all));
        NSD_TRY(make_way(all, nsd_now() < until, &is_free));
    }
    NSD_REQUIRE(!all->cache->broken, NSD_DEVICE_ERROR, "the cache has failed: create another");
    NSD_TRY(nsd_catch_faults());
    all->cache->seized = true;
    for (size_t i = 0; i < all->count; i++)
        all->allocations[i]->errands++;
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < all->count && status == NSD_OK; i++)
        if (!all->allocations[i]->member)
            status = nsd_join_cache(all->cache, all->allocations[i]);
    if (status != NSD_OK)
        dismiss(all);
    return status;
}

static nsd_status pass_arrays(const party *all, nsd_job *job)
{
    for (size_t i = 0; i < all->array_count; i++)
        NSD_TRY(nsd_space_set_arg(all->of_array[i]->member->space, job, all->arrays[i].index));
    return NSD_OK;
}

static nsd_status admit(const nsd_managed_job *job, const array_argument *array)
{
    party one = {.cache = job->cache, .arrays = array, .array_count = 1};
    NSD_TRY(assemble(&one));
    const nsd_status status = pass_arrays(&one, job->job);
    dismiss(&one);
    return status;
}

nsd_status nsd_managed_job_set_array(nsd_managed_job *job, unsigned index, const void *pointer)
{
    NSD_REQUIRE_GIVEN(job);
    size_t place = 0;
    while (place < job->array_count && job->arrays[place].index != index)
        place++;
    NSD_REQUIRE(place < MAX_ARRAYS, NSD_BAD_ARGUMENT, "a job has at most %d arrays", MAX_ARRAYS);
    const array_argument array = {index, pointer};
    NSD_TRY_LOCKED(admit(job, &array));
    job->arrays[place] = array;
    job->array_count += place == job->array_count;
    return NSD_OK;
}

/* Without the lock. What the tasks wrote is kept even if the run fails. */
static nsd_status run_engine(const party *all, nsd_job *job, uint64_t count,
                             const nsd_schedule *schedule, nsd_status *surveyed)
{
    nsd_status status = nsd_device_finish(all->cache->device);
    for (size_t i = 0; i < all->count && status == NSD_OK; i++)
        status = nsd_lend_pages(all->allocations[i]);
    if (status == NSD_OK)
        status = nsd_pager_run(all->cache->pager, job, count, schedule);
    for (size_t i = 0; i < all->count; i++)
        surveyed[i] = nsd_survey_pages(all->allocations[i]);
    return status;
}

static nsd_status run_assembled(const party *all, nsd_job *job, uint64_t count,
                                const nsd_schedule *schedule)
{
    nsd_status surveyed[MAX_ARRAYS];
    NSD_TRY(pass_arrays(all, job));
    for (size_t i = 0; i < all->count; i++) {
        nsd_age_pins(nsd_all_pages(all->allocations[i]));
        nsd_forget_streams(all->allocations[i]);
        all->allocations[i]->launches++;
    }
    nsd_managed_unlock();
    nsd_status status = run_engine(all, job, count, schedule, surveyed);
    nsd_managed_lock();
    for (size_t i = 0; i < all->count; i++) {
        nsd_allocation *each = all->allocations[i];
        if (nsd_keep_failure(each, surveyed[i]) == NSD_OK)
            nsd_keep_failure(each, nsd_note_survey(each));
        status = nsd_first_failure(status, each->failure.status);
    }
    nsd_note_evictions(all->cache);
    for (size_t i = 0; i < all->count && status == NSD_OK; i++)
        status = nsd_return_pinned(nsd_all_pages(all->allocations[i]));
    return status;
}

static nsd_status run(const nsd_managed_job *job, uint64_t count, const nsd_schedule *schedule)
{
    party all = {.cache = job->cache, .arrays = job->arrays, .array_count = job->array_count};
    NSD_TRY(assemble(&all));
    const nsd_status status = run_assembled(&all, job->job, count, schedule);
    dismiss(&all);
    return status;
}

nsd_status nsd_managed_job_run(nsd_managed_job *job, uint64_t count, const nsd_schedule *schedule)
{
    NSD_REQUIRE_GIVEN(job);
    nsd_schedule own;
    NSD_TRY(nsd_take_options(&own, sizeof own, schedule));
    NSD_TRY_LOCKED(run(job, count, schedule ? &own : NULL));
    return NSD_OK;
}
