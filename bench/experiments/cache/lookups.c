/* Random lookups: from disk, from a file in RAM, and by page size and cache size. */
#include "bench/experiments/cache/suite.h"
#include "host/runtime/buffer.h"
#include "io/cache/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const bench_unit thousands = {"k/s", 1e-3, true}, millions = {"M/s", 1e-6, true};

typedef struct {
    size_t count, region_bytes;
    bool in_ram;
    bool skewed; /* else no 4 KiB block is read twice, and the cache starts empty */
    nsd_cache_options cache;
} lookup_plan;

typedef struct {
    cache_fixture fixture;
    lookup_plan plan;
    uint64_t *indices, *answers;
    uint64_t seed;
    nsd_buffer *device_indices, *device_answers;
    nsd_file file; /* for the host alone */
    unsigned depth;
} lookups;

/* A permutation of the numbers below `blocks`, which is a power of two. */
static uint64_t shuffled(uint64_t number, uint64_t blocks)
{
    for (int round = 0; round < 3; round++) {
        number = (number * UINT64_C(0x9e3779b97f4a7c15) + 12345) % blocks;
        number ^= number >> 5;
    }
    return number;
}

/* When skewed, half of the lookups fall on a sixteenth of the blocks. */
static void choose_indices(lookups *own)
{
    const uint64_t blocks = own->plan.region_bytes / BLOCK_BYTES;
    const uint64_t words = BLOCK_BYTES / sizeof(uint64_t);
    own->seed++;
    for (size_t i = 0; i < own->plan.count; i++) {
        const double skewed = (double)blocks * pow(fabs(nsd_random_at(own->seed, i)), 4);
        const uint64_t rank = own->plan.skewed ? (uint64_t)skewed : i;
        own->indices[i] = shuffled(rank, blocks) * words + nsd_mix(i) % words;
    }
}

static nsd_status prepare_lookups(void *context)
{
    lookups *own = context;
    if (!own->plan.skewed)
        return cache_fixture_empty(own);
    choose_indices(own);
    return nsd_buffer_write(own->device_indices, 0, own->plan.count * sizeof(uint64_t),
                            own->indices);
}

static nsd_status look_up_paged(lookups *own)
{
    cache_fixture_begin(&own->fixture);
    return cache_fixture_end(
        &own->fixture, nsd_cache_run(own->fixture.cache, own->fixture.job, own->plan.count, NULL));
}

static nsd_status look_up_on_host(const lookups *own, size_t count)
{
    const int descriptor = own->file.direct >= 0 ? own->file.direct : own->file.plain;
    if (own->depth)
        return cache_read_by_ring(descriptor, own->depth, own->indices, count, own->answers);
    return cache_read_by_threads(descriptor, own->indices, count, own->answers);
}

static nsd_status run_lookups(void *context, size_t iterations)
{
    lookups *own = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(own->fixture.cache ? look_up_paged(own) : look_up_on_host(own, own->plan.count));
    return NSD_OK;
}

static nsd_status reset_lookups(void *context)
{
    const lookups *own = context;
    const size_t bytes = own->plan.count * sizeof(uint64_t);
    memset(own->answers, 0, bytes);
    return own->fixture.cache ? nsd_buffer_write(own->device_answers, 0, bytes, own->answers)
                              : NSD_OK;
}

static nsd_status check_lookups(void *context)
{
    const lookups *own = context;
    const size_t count = own->plan.count;
    if (own->fixture.cache)
        NSD_TRY(nsd_buffer_read(own->device_answers, 0, count * sizeof(uint64_t), own->answers));
    for (size_t i = 0; i < count; i++)
        NSD_REQUIRE(own->answers[i] == cache_word(own->indices[i]), NSD_BAD_DATA,
                    "word %ju was read wrong", (uintmax_t)own->indices[i]);
    return NSD_OK;
}

static void destroy_lookups(void *context)
{
    lookups *own = context;
    cache_fixture_destroy(&own->fixture);
    nsd_buffer_destroy(own->device_indices);
    nsd_buffer_destroy(own->device_answers);
    nsd_file_close(&own->file);
    free(own->indices);
    free(own->answers);
    free(own);
}

static nsd_status begin_subject(cache_suite *suite, const lookup_plan *plan, bench_subject *subject)
{
    lookups *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.context = own,
                               .prepare = prepare_lookups,
                               .run = run_lookups,
                               .reset = reset_lookups,
                               .check = check_lookups,
                               .destroy = destroy_lookups,
                               .work = (double)plan->count,
                               .iterations = 1};
    NSD_REQUIRE_MEMORY(own);
    own->plan = *plan;
    own->indices = calloc(plan->count, sizeof *own->indices);
    own->answers = calloc(plan->count, sizeof *own->answers);
    NSD_REQUIRE_MEMORY(own->indices && own->answers);
    choose_indices(own);
    return plan->in_ram ? cache_need_ram_file(suite) : cache_need_disk_file(suite);
}

static const char *file_of(const cache_suite *suite, const lookup_plan *plan)
{
    return plan->in_ram ? suite->ram.chars : suite->disk.chars;
}

static nsd_status set_up_paged(cache_suite *suite, const lookup_plan *plan, bench_subject *subject)
{
    NSD_TRY(begin_subject(suite, plan, subject));
    lookups *own = subject->context;
    const size_t bytes = plan->count * sizeof(uint64_t);
    NSD_TRY(cache_fixture_create(suite, plan->cache, &own->fixture));
    /* Without read-ahead, the cache makes the same requests as the baseline. */
    const nsd_array_options exact = {.size = sizeof exact, .no_read_ahead = true};
    NSD_TRY(nsd_array_open(own->fixture.cache, file_of(suite, plan), &exact, &own->fixture.array));
    NSD_TRY(cache_fixture_build(suite, "lookups", NULL, &own->fixture));
    NSD_TRY(nsd_buffer_create(suite->device, bytes, &own->device_answers));
    NSD_TRY(nsd_buffer_create_from(suite->device, bytes, own->indices, &own->device_indices));
    NSD_TRY(nsd_job_set_buffer(own->fixture.job, 1, own->device_answers));
    return nsd_job_set_buffer(own->fixture.job, 2, own->device_indices);
}

static nsd_status find_best_depth(lookups *own)
{
    double best_seconds = INFINITY;
    unsigned best = 0;
    for (own->depth = 32; own->depth <= 512; own->depth *= 2) {
        const double start = nsd_now();
        NSD_TRY(look_up_on_host(own, own->plan.count / 2));
        if (nsd_now() - start < best_seconds) {
            best_seconds = nsd_now() - start;
            best = own->depth;
        }
    }
    own->depth = best;
    return NSD_OK;
}

static nsd_status set_up_host(cache_suite *suite, const lookup_plan *plan, bench_subject *subject)
{
    NSD_TRY(begin_subject(suite, plan, subject));
    lookups *own = subject->context;
    NSD_TRY(nsd_file_open(file_of(suite, plan), false, BLOCK_BYTES, &own->file));
    strcpy(subject->name, "pread on every core");
    if (plan->in_ram)
        return NSD_OK;
    NSD_TRY(find_best_depth(own));
    snprintf(subject->name, sizeof subject->name, "io_uring at depth %u", own->depth);
    return NSD_OK;
}

/* A lookup is taken to need a block of 4 KiB. */
static json_t *add_row(cache_suite *suite, const char *name, bench_unit unit,
                       const bench_subject *subject, const bench_subject *baseline)
{
    const lookups *own = subject->context;
    json_t *row = bench_add_row(suite->session, name, unit, subject, baseline);
    if (own)
        cache_annotate(row, subject, &own->fixture, subject->work, subject->work * BLOCK_BYTES);
    return row;
}

static nsd_status compare_modes(cache_suite *suite, const char *name, bench_unit unit,
                                lookup_plan plan)
{
    char replay_name[64];
    snprintf(replay_name, sizeof replay_name, "%s/replay", name);
    if (!bench_wants(suite->session, replay_name))
        return NSD_OK;
    bench_subject all[3] = {0};
    nsd_status status = CACHE_ADMIT(NSD_OK, suite, &all[0], set_up_host(suite, &plan, &all[0]));
    status = CACHE_ADMIT(status, suite, &all[1], set_up_paged(suite, &plan, &all[1]));
    plan.cache.mode = NSD_PAGING_REPLAY;
    status = CACHE_ADMIT(status, suite, &all[2], set_up_paged(suite, &plan, &all[2]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, name, all, NSD_COUNT_OF(all));
    if (status == NSD_OK) {
        add_row(suite, name, unit, &all[1], &all[0]);
        add_row(suite, replay_name, unit, &all[2], &all[0]);
    }
    bench_release(all, NSD_COUNT_OF(all));
    return status;
}

nsd_status cache_measure_random_reads(cache_suite *suite)
{
    const size_t bytes = suite->disk_bytes;
    const lookup_plan plan = {
        .count = bytes / BLOCK_BYTES / 10, .region_bytes = bytes, .cache.bytes = bytes / 32};
    return compare_modes(suite, "cache/random-read", thousands, plan);
}

nsd_status cache_measure_misses(cache_suite *suite)
{
    const size_t bytes = suite->ram_bytes;
    const lookup_plan plan = {.in_ram = true,
                              .count = bytes / BLOCK_BYTES / 2,
                              .region_bytes = bytes,
                              .cache.bytes = bytes / 8};
    return compare_modes(suite, "cache/misses", millions, plan);
}

enum {
    SWEEP_POINTS = 4
};

static nsd_status sweep(cache_suite *suite, const char *prefix, const lookup_plan *plans,
                        bool of_pages)
{
    if (!bench_wants(suite->session, prefix))
        return NSD_OK;
    bench_subject all[SWEEP_POINTS] = {0};
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < SWEEP_POINTS; i++)
        status = CACHE_ADMIT(status, suite, &all[i], set_up_paged(suite, &plans[i], &all[i]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, prefix, all, SWEEP_POINTS);
    const size_t base = of_pages;
    snprintf(all[base].name, sizeof all[base].name, "%s",
             of_pages ? "pages of 4 KiB" : "the smallest cache");
    for (size_t i = 0; i < SWEEP_POINTS && status == NSD_OK; i++) {
        char name[64];
        const size_t size = of_pages ? plans[i].cache.page_bytes : plans[i].cache.bytes;
        snprintf(name, sizeof name, "%s/%zu", prefix, size);
        add_row(suite, name, thousands, &all[i], &all[base]);
    }
    bench_release(all, SWEEP_POINTS);
    return status;
}

nsd_status cache_sweep_page_size(cache_suite *suite)
{
    static const size_t sizes[SWEEP_POINTS] = {512, BLOCK_BYTES, 64 << 10, 2 * MIB};
    const size_t bytes = suite->disk_bytes;
    lookup_plan plans[SWEEP_POINTS];
    for (size_t i = 0; i < SWEEP_POINTS; i++)
        plans[i] = (lookup_plan){
            .count = nsd_divide_up(bytes / 8, nsd_max(sizes[i], 4 * BLOCK_BYTES)),
            .region_bytes = bytes,
            .cache = {.bytes = nsd_max(bytes / 16, sizes[i]), .page_bytes = sizes[i]}};
    return sweep(suite, "cache/page-size", plans, true);
}

nsd_status cache_sweep_cache_size(cache_suite *suite)
{
    const size_t bytes = suite->disk_bytes / 32;
    lookup_plan plans[SWEEP_POINTS];
    for (size_t i = 0; i < SWEEP_POINTS; i++)
        plans[i] = (lookup_plan){.count = 2 * bytes / BLOCK_BYTES,
                                 .region_bytes = bytes,
                                 .skewed = true,
                                 .cache.bytes = bytes >> (SWEEP_POINTS - 1 - i)};
    return sweep(suite, "cache/cache-size", plans, false);
}
