/* A kernel that faults streams through an allocation of twice its cache, all of which the host has
 * just changed. */
#include "bench/experiments/managed/counts.h"
#include "bench/experiments/managed/parts.h"
#include "bench/experiments/managed/workspace.h"
#include "bench/experiments/transfer.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    PAGE_WORDS = 16384
};

typedef struct {
    nsd_device *device;
    size_t count, sharers;
    uint32_t *words, seed;
    nsd_managed_job *job;
    nsd_buffer *sums;
    managed_counts totals;
} stream;

typedef struct {
    const char *name;
    nsd_paging_mode mode;
    bool accessed_by;
} variant;

static const variant variants[] = {
    {"managed/oversubscribed", NSD_PAGING_AUTO, false},
    {"managed/oversubscribed/replay", NSD_PAGING_REPLAY, false},
    {"managed/oversubscribed/accessed-by", NSD_PAGING_AUTO, true},
};

static size_t task_count(const stream *s)
{
    return s->count / PAGE_WORDS * s->sharers;
}

static nsd_status prepare_stream(void *context)
{
    const stream *s = context;
    return write_managed_words(s->words, s->count, WORDS_A_TOUCH, s->seed);
}

static nsd_status reset_stream(void *context)
{
    stream *s = context;
    return write_managed_words(s->words, s->count, 1, ++s->seed);
}

static nsd_status stream_once(void *context)
{
    const stream *s = context;
    return nsd_managed_job_run(s->job, task_count(s), NULL);
}

static nsd_status run_stream(void *context, size_t iterations)
{
    stream *s = context;
    (void)iterations;
    return count_run(&s->totals, s->words, stream_once, s);
}

static nsd_status compare_sums(const stream *s, const uint32_t *sums)
{
    for (size_t page = 0; page < s->count / PAGE_WORDS; page++) {
        uint32_t difference = 0;
        for (size_t i = 0; i < PAGE_WORDS; i++)
            difference += managed_word(page * PAGE_WORDS + i, s->seed);
        for (size_t i = 0; i < s->sharers; i++)
            difference -= sums[page * s->sharers + i];
        NSD_REQUIRE(difference == 0, NSD_BAD_DATA, "the sum of page %zu is wrong", page);
    }
    return NSD_OK;
}

static nsd_status check_stream(void *context)
{
    const stream *s = context;
    uint32_t *sums = malloc(nsd_buffer_size(s->sums));
    NSD_REQUIRE_MEMORY(sums);
    nsd_status status = nsd_buffer_read(s->sums, 0, nsd_buffer_size(s->sums), sums);
    if (status == NSD_OK)
        status = compare_sums(s, sums);
    free(sums);
    return status;
}

static void destroy_stream(void *context)
{
    const stream *s = context;
    nsd_managed_free(s->words);
    nsd_managed_job_destroy(s->job);
    nsd_buffer_destroy(s->sums);
}

static nsd_status create_job(stream *s, nsd_paging_mode mode)
{
    char defines[64];
    snprintf(defines, sizeof defines, "-DSHARERS=%zu -DPAGE_WORDS=%d", s->sharers, PAGE_WORDS / 4);
    nsd_job_options options = NSD_JOB_OPTIONS_INIT;
    options.build_options = defines;
    nsd_managed_cache_options cache_options = NSD_MANAGED_CACHE_OPTIONS_INIT;
    cache_options.mode = mode;
    nsd_managed_cache *cache;
    NSD_TRY(nsd_managed_cache_create(s->device, s->count * sizeof(uint32_t) / 2, &cache_options,
                                     &cache));
    const nsd_status status = nsd_managed_job_create(
        cache, "#include <nearside/bench/managed_sum.cl>", "sum_pages", &options, &s->job);
    nsd_managed_cache_destroy(cache);
    return status;
}

static nsd_status set_up(stream *s, const variant *wanted)
{
    void *start;
    const size_t bytes = s->count * sizeof(uint32_t);
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.paged_only = true;
    NSD_TRY(nsd_managed_alloc(s->device, bytes, &options, &start));
    s->words = start;
    NSD_TRY(reset_stream(s));
    if (wanted->accessed_by)
        NSD_TRY(nsd_managed_advise(start, bytes, NSD_ACCESSED_BY, NSD_DEVICE));
    NSD_TRY(create_job(s, wanted->mode));
    NSD_TRY(nsd_buffer_create(s->device, task_count(s) * sizeof(uint32_t), &s->sums));
    NSD_TRY(nsd_job_set_buffer(nsd_managed_job_get(s->job), 1, s->sums));
    return nsd_managed_job_set_array(s->job, 0, start);
}

static nsd_status admit(const bench_session *session, const variant *wanted, size_t count,
                        stream *s, bench_subject *subject)
{
    nsd_device *device = session->run->device;
    const bool is_cpu = nsd_device_get_info(device)->type == NSD_DEVICE_CPU;
    const double bytes = (double)(count * sizeof(uint32_t));
    *s = (stream){.device = device, .count = count, .sharers = is_cpu ? 1 : 32};
    *subject = (bench_subject){.context = s,
                               .run = run_stream,
                               .prepare = prepare_stream,
                               .reset = reset_stream,
                               .check = check_stream,
                               .destroy = destroy_stream,
                               .work = bytes * nsd_comm_size(session->run->comm),
                               .iterations = 1,
                               .skipped = !bench_wants(session, wanted->name)};
    return subject->skipped ? NSD_OK : bench_admit(session, subject, set_up(s, wanted));
}

nsd_status bench_managed_faulting(bench_session *session)
{
    enum {
        VARIANTS = NSD_COUNT_OF(variants)
    };
    bool wanted = false;
    for (size_t i = 0; i < VARIANTS; i++)
        wanted |= bench_wants(session, variants[i].name);
    if (!wanted)
        return NSD_OK;

    const size_t count = managed_size(session, 20, 24, 27);
    stream streams[VARIANTS];
    bench_subject subjects[VARIANTS + 1] = {0}, *copy = &subjects[VARIANTS];
    nsd_status status = bench_pinned_copy_subject(session, count * sizeof(uint32_t), false, copy);
    for (size_t i = 0; i < VARIANTS && status == NSD_OK; i++)
        status = admit(session, &variants[i], count, &streams[i], &subjects[i]);
    if (status == NSD_OK)
        status = bench_measure(session, variants->name, subjects, VARIANTS + 1);
    for (size_t i = 0; i < VARIANTS && status == NSD_OK; i++)
        if (bench_wants(session, variants[i].name))
            set_managed_counts(
                &streams[i].totals,
                bench_add_row(session, variants[i].name, bench_gigabytes, &subjects[i], copy));
    bench_release(subjects, VARIANTS + 1);
    return status;
}
