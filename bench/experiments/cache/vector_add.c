/* c = a + b from disk to disk, with a quarter of the data's size in device memory. */
#include "bench/experiments/cache/tiles.h"

#include <stdlib.h>
#include <unistd.h>

/* The two input vectors, which hold consecutive ranges of cache_word(). */
typedef struct {
    cache_path paths[2];
    size_t bytes; /* of each */
} terms;

typedef struct {
    cache_fixture fixture;
    size_t bytes, tasks; /* of a vector */
    cache_path sums_path;
    nsd_array *second, *sums; /* the fixture has the first term */
    tiling tiles;
} addition;

static nsd_status prepare_addition(void *context)
{
    addition *own = context;
    NSD_TRY(cache_fixture_empty(own));
    return own->second ? nsd_array_evict(own->second) : NSD_OK;
}

static nsd_status add_paged(addition *own)
{
    NSD_TRY(nsd_array_discard(own->sums));
    cache_fixture_begin(&own->fixture);
    NSD_TRY(nsd_cache_run(own->fixture.cache, own->fixture.job, own->tasks, NULL));
    return cache_fixture_end(&own->fixture, nsd_array_flush(own->sums));
}

static nsd_status run_addition(void *context, size_t iterations)
{
    addition *own = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(own->sums ? add_paged(own) : tiling_run(&own->tiles));
    return NSD_OK;
}

/* The output file is open, so it is zeroed in place rather than replaced. */
static nsd_status reset_addition(void *context)
{
    const addition *own = context;
    NSD_REQUIRE(truncate(own->sums_path.chars, 0) == 0 &&
                    truncate(own->sums_path.chars, (off_t)own->bytes) == 0,
                NSD_IO_ERROR, "cannot empty %s", own->sums_path.chars);
    return NSD_OK;
}

static nsd_status compare_sums(const nsd_file *file)
{
    uint64_t sums[1 << 14];
    const size_t length = file->bytes / sizeof *sums;
    for (size_t i = 0; i < length; i++) {
        if (i % NSD_COUNT_OF(sums) == 0)
            NSD_TRY(nsd_file_read(file, i * sizeof *sums, sizeof sums, sums));
        const uint64_t a = cache_word(i), b = cache_word(length + i);
        const uint64_t expected = ((a >> 32) + (b >> 32)) << 32 | (uint32_t)(a + b);
        NSD_REQUIRE(sums[i % NSD_COUNT_OF(sums)] == expected, NSD_BAD_DATA,
                    "the sum on disk is wrong at byte %zu", i * sizeof *sums);
    }
    return NSD_OK;
}

static nsd_status check_addition(void *context)
{
    const addition *own = context;
    nsd_file file;
    nsd_status status = nsd_file_open(own->sums_path.chars, false, 0, &file);
    if (status == NSD_OK)
        status = compare_sums(&file);
    nsd_file_close(&file);
    return status;
}

static void destroy_addition(void *context)
{
    addition *own = context;
    cache_fixture_destroy(&own->fixture);
    tiling_destroy(&own->tiles);
    unlink(own->sums_path.chars);
    free(own);
}

/* A `page_bytes` of 0 sets up the tiling baseline. */
static nsd_status set_up(const cache_suite *suite, const terms *in, size_t page_bytes,
                         bench_subject *subject)
{
    const size_t bytes = in->bytes, memory_bytes = 3 * bytes / 4;
    const nsd_array_options writable = {.size = sizeof writable, .access = NSD_READ_WRITE};
    addition *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.name = "double-buffered tiling",
                               .context = own,
                               .prepare = prepare_addition,
                               .run = run_addition,
                               .reset = reset_addition,
                               .check = check_addition,
                               .destroy = destroy_addition,
                               .work = 3 * (double)bytes,
                               .iterations = 1};
    NSD_REQUIRE_MEMORY(own);
    own->bytes = bytes;
    own->tasks = bytes / BLOCK_BYTES * suite->lanes;
    char name[32];
    snprintf(name, sizeof name, "sums-%zu", page_bytes);
    own->sums_path = cache_scratch(suite, name);
    NSD_TRY(nsd_file_create(own->sums_path.chars, bytes));
    own->tiles = (tiling){"add_tile",
                          in->paths[0].chars,
                          own->sums_path.chars,
                          .inputs = 2,
                          .second_path = in->paths[1].chars,
                          .stream_bytes = bytes,
                          .memory_bytes = memory_bytes,
                          .item_bytes = sizeof(cl_uint4)};
    if (!page_bytes)
        return tiling_create(suite, &own->tiles);
    NSD_TRY(cache_fixture_create(
        suite, (nsd_cache_options){.bytes = memory_bytes, .page_bytes = page_bytes},
        &own->fixture));
    NSD_TRY(nsd_array_open(own->fixture.cache, in->paths[0].chars, NULL, &own->fixture.array));
    NSD_TRY(nsd_array_open(own->fixture.cache, in->paths[1].chars, NULL, &own->second));
    NSD_TRY(nsd_array_open(own->fixture.cache, own->sums_path.chars, &writable, &own->sums));
    NSD_TRY(cache_fixture_build(suite, "vector_add", NULL, &own->fixture));
    NSD_TRY(nsd_job_set_array(own->fixture.job, 1, own->second));
    return nsd_job_set_array(own->fixture.job, 2, own->sums);
}

static nsd_status write_terms(const terms *in)
{
    NSD_TRY(cache_write_stripe(in->paths[0].chars, in->bytes, in->bytes, 0, 2));
    return cache_write_stripe(in->paths[1].chars, in->bytes, in->bytes, 1, 2);
}

/* The first row uses large pages, to match the baseline's large tiles. */
nsd_status cache_measure_vector_add(cache_suite *suite)
{
    static const char *const names[] = {"cache/vector-add", "cache/vector-add/4k-pages"};
    const size_t page_bytes[] = {suite->disk_bytes / 512, BLOCK_BYTES, 0};
    if (!bench_wants(suite->session, names[1]))
        return NSD_OK;
    bench_subject all[NSD_COUNT_OF(page_bytes)] = {0};
    const terms in = {{cache_scratch(suite, "a"), cache_scratch(suite, "b")},
                      suite->disk_bytes / 4};
    nsd_status status = nsd_comm_agree(suite->session->run->comm, write_terms(&in));
    for (size_t i = 0; i < NSD_COUNT_OF(all); i++)
        status = CACHE_ADMIT(status, suite, &all[i], set_up(suite, &in, page_bytes[i], &all[i]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, names[0], all, NSD_COUNT_OF(all));
    for (size_t i = 0; i < NSD_COUNT_OF(names) && status == NSD_OK; i++) {
        const addition *own = all[i].context;
        json_t *row = bench_add_row(suite->session, names[i], bench_gigabytes, &all[i], &all[2]);
        if (own)
            cache_annotate(row, &all[i], &own->fixture, all[i].work / sizeof(cl_uint4),
                           all[i].work);
    }
    bench_release(all, NSD_COUNT_OF(all));
    return status;
}
