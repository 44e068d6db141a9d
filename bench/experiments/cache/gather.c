/* Rows of an embedding table on disk, gathered into a device buffer by a list of indices. */
#include "bench/experiments/cache/suite.h"
#include "host/runtime/buffer.h"
#include "io/cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HEADER_BYTES = 128, /* as a .npy file has */
    ROW_BYTES = 400,
    ROWS_PER_INDEX = 64
};

static const bench_unit thousand_rows = {"krows/s", 1e-3, true};

typedef struct {
    cache_fixture fixture;
    size_t count;
    uint64_t *indices;
    nsd_buffer *rows;
    nsd_pinned staged;
    /* For the baseline: */
    nsd_file file;
    const char *mapped;
} gather;

/* By Zipf's law a row's share is one over its rank. The ranks are scattered over the table. */
static void choose_indices(gather *own, uint64_t rows, bool zipf)
{
    for (size_t i = 0; i < own->count; i++) {
        const uint64_t rank = zipf ? (uint64_t)pow((double)rows, fabs(nsd_random_at(1, i))) : i;
        own->indices[i] = nsd_mix(rank) % rows;
    }
}

/* Both the cache and the system's own start empty. */
static nsd_status prepare_gather(void *context)
{
    gather *own = context;
    if (!own->mapped)
        return cache_fixture_empty(own);
    NSD_REQUIRE(madvise((void *)own->mapped, own->file.bytes, MADV_DONTNEED) == 0 &&
                    posix_fadvise(own->file.plain, 0, 0, POSIX_FADV_DONTNEED) == 0,
                NSD_IO_ERROR, "cannot drop %s from memory", own->file.path);
    return NSD_OK;
}

static nsd_status copy_rows(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const gather *own = context;
    for (size_t i = begin; i < end; i++)
        memcpy((char *)own->staged.host + i * ROW_BYTES,
               own->mapped + HEADER_BYTES + own->indices[i] * ROW_BYTES, ROW_BYTES);
    return NSD_OK;
}

static nsd_status gather_mapped(gather *own)
{
    NSD_TRY(nsd_parallel_for(own->count, 16, copy_rows, own));
    return nsd_buffer_write(own->rows, 0, own->count * ROW_BYTES, own->staged.host);
}

/* A gather loads its pages before its kernel runs, so each load stands for a miss. */
static nsd_status gather_paged(gather *own)
{
    const nsd_rows_options options = {.size = sizeof options, .row_bytes = ROW_BYTES};
    cache_fixture_begin(&own->fixture);
    NSD_TRY(cache_fixture_end(&own->fixture,
                              nsd_array_gather_buffer(own->fixture.array, own->indices, own->count,
                                                      &options, nsd_buffer_mem(own->rows))));
    own->fixture.last.misses = own->fixture.last.loads;
    return NSD_OK;
}

static nsd_status run_gather(void *context, size_t iterations)
{
    gather *own = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(own->mapped ? gather_mapped(own) : gather_paged(own));
    return NSD_OK;
}

static nsd_status reset_gather(void *context)
{
    const gather *own = context;
    memset(own->staged.host, 0, own->count * ROW_BYTES);
    return nsd_buffer_write(own->rows, 0, own->count * ROW_BYTES, own->staged.host);
}

static nsd_status check_gather(void *context)
{
    const gather *own = context;
    const size_t row_words = ROW_BYTES / sizeof(uint64_t);
    const uint64_t *words = own->staged.host;
    NSD_TRY(nsd_buffer_read(own->rows, 0, own->count * ROW_BYTES, own->staged.host));
    for (size_t i = 0; i < own->count * row_words; i++) {
        const uint64_t row = own->indices[i / row_words];
        NSD_REQUIRE(words[i] ==
                        cache_word(HEADER_BYTES / sizeof *words + row * row_words + i % row_words),
                    NSD_BAD_DATA, "row %ju was gathered wrong", (uintmax_t)row);
    }
    return NSD_OK;
}

static void destroy_gather(void *context)
{
    gather *own = context;
    cache_fixture_destroy(&own->fixture);
    if (own->mapped) {
        munmap((void *)own->mapped, own->file.bytes);
        posix_fadvise(own->file.plain, 0, 0, POSIX_FADV_DONTNEED);
    }
    nsd_file_close(&own->file);
    nsd_pinned_destroy(&own->staged);
    nsd_buffer_destroy(own->rows);
    free(own->indices);
    free(own);
}

static nsd_status map_table(const cache_suite *suite, gather *own)
{
    NSD_TRY(nsd_file_open(suite->disk.chars, false, 0, &own->file));
    void *mapped = mmap(NULL, own->file.bytes, PROT_READ, MAP_SHARED, own->file.plain, 0);
    NSD_REQUIRE(mapped != MAP_FAILED, NSD_UNSUPPORTED, "cannot map the table: %s", strerror(errno));
    own->mapped = mapped;
    madvise(mapped, own->file.bytes, MADV_RANDOM);
    return NSD_OK;
}

static nsd_status set_up(cache_suite *suite, bool paged, bool zipf, bench_subject *subject)
{
    const uint64_t rows = (suite->disk_bytes - HEADER_BYTES) / ROW_BYTES;
    const size_t count = rows / ROWS_PER_INDEX;
    gather *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.name = "mmap on every core",
                               .context = own,
                               .prepare = prepare_gather,
                               .run = run_gather,
                               .reset = reset_gather,
                               .check = check_gather,
                               .destroy = destroy_gather,
                               .work = (double)count,
                               .iterations = 1};
    NSD_REQUIRE_MEMORY(own);
    *own = (gather){.count = count, .indices = calloc(count, sizeof *own->indices)};
    NSD_REQUIRE_MEMORY(own->indices);
    choose_indices(own, rows, zipf);
    NSD_TRY(cache_need_disk_file(suite));
    NSD_TRY(nsd_buffer_create(suite->device, count * ROW_BYTES, &own->rows));
    NSD_TRY(nsd_pinned_create(suite->device, count * ROW_BYTES, &own->staged));
    if (!paged)
        return map_table(suite, own);
    const nsd_array_options table = {.size = sizeof table, .offset = HEADER_BYTES};
    NSD_TRY(cache_fixture_create(suite, (nsd_cache_options){.bytes = suite->disk_bytes / 4},
                                 &own->fixture));
    return nsd_array_open(own->fixture.cache, suite->disk.chars, &table, &own->fixture.array);
}

static nsd_status measure(cache_suite *suite, const char *name, bool zipf)
{
    if (!bench_wants(suite->session, name))
        return NSD_OK;
    bench_subject all[2] = {0};
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < NSD_COUNT_OF(all); i++)
        status = CACHE_ADMIT(status, suite, &all[i], set_up(suite, i == 0, zipf, &all[i]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, name, all, NSD_COUNT_OF(all));
    if (status == NSD_OK) {
        json_t *row = bench_add_row(suite->session, name, thousand_rows, &all[0], &all[1]);
        const gather *own = all[0].context;
        if (own)
            cache_annotate(row, &all[0], &own->fixture, all[0].work, all[0].work * ROW_BYTES);
    }
    bench_release(all, NSD_COUNT_OF(all));
    return status;
}

nsd_status cache_measure_gathers(cache_suite *suite)
{
    NSD_TRY(measure(suite, "cache/gather/uniform", false));
    return measure(suite, "cache/gather/zipf", true);
}
