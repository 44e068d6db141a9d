/* A filter on one column of a table on disk, and sums of five more over the rows that pass. */
#include "bench/experiments/cache/tiles.h"
#include "host/runtime/commands.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUMMED_COLUMNS = 5,
    RUN_ROWS = 64, /* as in cl/bench/cache/query.clh */
    ROWS_PER_SELECTED = 2000,
    RING_DEPTH = 128,
    KEY_CHUNK_BYTES = 2 << 20
};

typedef enum {
    BY_CACHE,
    BY_TILING,
    ON_DEMAND
} query_method;

static const bench_unit million_rows = {"Mrows/s", 1e-6, true};

/* Each filter is a mask and a limit. Runs of neighbouring words share their low 16 bits, so
 * testing only those selects whole runs. */
static const cl_ulong2 scattered = {{UINT64_MAX, UINT64_MAX / ROWS_PER_SELECTED}};
static const cl_ulong2 clustered = {{0xffff, 0x10000 / ROWS_PER_SELECTED + 1}};

typedef struct {
    cache_fixture fixture;
    query_method method;
    cl_ulong rows;
    cl_ulong2 filter;
    size_t tasks, selected;
    nsd_buffer *sums;
    cl_uint answer[SUMMED_COLUMNS], expected[SUMMED_COLUMNS];
    tiling tiles;
    /* On demand: */
    nsd_file file;
    uint64_t *indices, *values; /* SUMMED_COLUMNS for each selected row */
    _Atomic size_t listed;
} query;

static bool is_selected(const query *own, uint64_t key)
{
    return (key & own->filter.s[0]) < own->filter.s[1];
}

static int descriptor_of(const query *own)
{
    return own->file.direct >= 0 ? own->file.direct : own->file.plain;
}

static nsd_status list_selected(query *own, size_t first, size_t rows, uint64_t *keys)
{
    const nsd_file column = {.path = own->file.path, .plain = descriptor_of(own)};
    NSD_TRY(nsd_file_read(&column, first * sizeof *keys, rows * sizeof *keys, keys));
    for (size_t i = 0; i < rows; i++) {
        if (!is_selected(own, keys[i]))
            continue;
        const size_t place = own->listed++;
        NSD_REQUIRE(place < own->selected, NSD_BAD_DATA, "too many rows pass the filter");
        for (size_t j = 0; j < SUMMED_COLUMNS; j++)
            own->indices[place * SUMMED_COLUMNS + j] = (j + 1) * own->rows + first + i;
    }
    return NSD_OK;
}

static nsd_status filter_blocks(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const size_t block_rows = BLOCK_BYTES / sizeof(uint64_t), chunk = KEY_CHUNK_BYTES / BLOCK_BYTES;
    uint64_t *keys;
    nsd_status status = nsd_host_allocate(KEY_CHUNK_BYTES, "keys", (void **)&keys);
    for (size_t block = begin; block < end && status == NSD_OK; block += chunk)
        status = list_selected(context, block * block_rows,
                               nsd_min(chunk, end - block) * block_rows, keys);
    free(keys);
    return status;
}

/* The host filters the keys on every core, and then reads each value that it needs. */
static nsd_status query_on_demand(query *own)
{
    own->listed = 0;
    NSD_TRY(nsd_parallel_for(own->rows * sizeof(uint64_t) / BLOCK_BYTES, 512, filter_blocks, own));
    const size_t count = own->listed * SUMMED_COLUMNS;
    NSD_TRY(cache_read_by_ring(descriptor_of(own), RING_DEPTH, own->indices, count, own->values));
    memset(own->answer, 0, sizeof own->answer);
    for (size_t i = 0; i < count; i++)
        own->answer[i % SUMMED_COLUMNS] += (cl_uint)own->values[i];
    return NSD_OK;
}

static nsd_status query_paged(query *own)
{
    cache_fixture_begin(&own->fixture);
    return cache_fixture_end(&own->fixture,
                             nsd_cache_run(own->fixture.cache, own->fixture.job, own->tasks, NULL));
}

static nsd_status query_on_device(query *own)
{
    static const cl_uint zeros[SUMMED_COLUMNS];
    NSD_TRY(nsd_buffer_write(own->sums, 0, sizeof zeros, zeros));
    NSD_TRY(own->method == BY_CACHE ? query_paged(own) : tiling_run(&own->tiles));
    return nsd_buffer_read(own->sums, 0, sizeof own->answer, own->answer);
}

static nsd_status run_query(void *context, size_t iterations)
{
    query *own = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(own->method == ON_DEMAND ? query_on_demand(own) : query_on_device(own));
    return NSD_OK;
}

static void work_out_answer(query *own)
{
    for (uint64_t row = 0; row < own->rows; row++) {
        if (!is_selected(own, cache_word(row)))
            continue;
        own->selected++;
        for (size_t column = 0; column < SUMMED_COLUMNS; column++)
            own->expected[column] += (cl_uint)cache_word((column + 1) * own->rows + row);
    }
}

static nsd_status check_query(void *context)
{
    const query *own = context;
    NSD_REQUIRE(own->selected > 0, NSD_BAD_DATA,
                "no row passes the filter, so the sums prove nothing");
    for (size_t column = 0; column < SUMMED_COLUMNS; column++)
        NSD_REQUIRE(own->answer[column] == own->expected[column], NSD_BAD_DATA,
                    "the sum of column %zu is wrong", column + 1);
    return NSD_OK;
}

static void destroy_query(void *context)
{
    query *own = context;
    cache_fixture_destroy(&own->fixture);
    tiling_destroy(&own->tiles);
    nsd_buffer_destroy(own->sums);
    nsd_file_close(&own->file);
    free(own->indices);
    free(own->values);
    free(own);
}

static nsd_status set_up_paged(const cache_suite *suite, query *own)
{
    const nsd_cache_options options = {.bytes = own->tiles.memory_bytes};
    NSD_TRY(cache_fixture_create(suite, options, &own->fixture));
    NSD_TRY(nsd_array_open(own->fixture.cache, suite->disk.chars, NULL, &own->fixture.array));
    NSD_TRY(cache_fixture_build(suite, "query", NULL, &own->fixture));
    NSD_TRY(nsd_job_set_buffer(own->fixture.job, 1, own->sums));
    NSD_TRY(nsd_job_set_arg(own->fixture.job, 2, sizeof own->rows, &own->rows));
    return nsd_job_set_arg(own->fixture.job, 3, sizeof own->filter, &own->filter);
}

/* With more requests than the columns have blocks, it cannot beat tiling. */
static nsd_status set_up_on_demand(const cache_suite *suite, query *own, bench_subject *subject)
{
    strcpy(subject->name, "reads on demand");
    NSD_REQUIRE(own->selected <= own->rows * sizeof(uint64_t) / BLOCK_BYTES, NSD_UNSUPPORTED,
                "it would read more than tiling does");
    own->indices = calloc(own->selected * SUMMED_COLUMNS + 1, sizeof *own->indices);
    own->values = calloc(own->selected * SUMMED_COLUMNS + 1, sizeof *own->values);
    NSD_REQUIRE_MEMORY(own->indices && own->values);
    NSD_TRY(nsd_file_open(suite->disk.chars, false, BLOCK_BYTES, &own->file));
    return query_on_demand(own);
}

static nsd_status set_up(cache_suite *suite, query_method method, cl_ulong2 filter,
                         bench_subject *subject)
{
    const size_t column_bytes = suite->disk_bytes / 8, rows = column_bytes / sizeof(cl_ulong);
    query *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.name = "tiling whole columns",
                               .context = own,
                               .prepare = cache_fixture_empty,
                               .run = run_query,
                               .check = check_query,
                               .destroy = destroy_query,
                               .work = (double)rows,
                               .iterations = 1};
    NSD_REQUIRE_MEMORY(own);
    *own = (query){.method = method,
                   .rows = rows,
                   .filter = filter,
                   .tasks = rows / RUN_ROWS,
                   .tiles = {"query_tile", suite->disk.chars, .inputs = 1 + SUMMED_COLUMNS,
                             .stream_bytes = column_bytes,
                             .memory_bytes = (1 + SUMMED_COLUMNS) * column_bytes / 4,
                             .item_bytes = RUN_ROWS * sizeof(cl_ulong)}};
    NSD_TRY(cache_need_disk_file(suite));
    work_out_answer(own);
    if (method == ON_DEMAND)
        return set_up_on_demand(suite, own, subject);
    NSD_TRY(nsd_buffer_create(suite->device, sizeof own->answer, &own->sums));
    if (method == BY_CACHE)
        return set_up_paged(suite, own);
    NSD_TRY(tiling_create(suite, &own->tiles));
    cl_mem sums = nsd_buffer_mem(own->sums);
    const nsd_arg args[] = {NSD_ARG(sums), NSD_ARG(filter)};
    return nsd_set_args(own->tiles.kernel, TILE_PARAMETERS, args, NSD_COUNT_OF(args));
}

static json_t *add_row(const cache_suite *suite, const char *name, const bench_subject *subject,
                       const bench_subject *baseline)
{
    const query *own = subject->context;
    json_t *row = bench_add_row(suite->session, name, million_rows, subject, baseline);
    if (!own || subject->skipped)
        return row;
    const double values = (double)(own->rows + SUMMED_COLUMNS * own->selected);
    cache_annotate(row, subject, &own->fixture, values, values * sizeof(cl_ulong));
    json_object_set_new(row, "selected", json_real((double)own->selected / (double)own->rows));
    return row;
}

/* Tiling takes the same time whichever rows pass. */
nsd_status cache_measure_queries(cache_suite *suite)
{
    static const char name[] = "cache/column-query", in_runs[] = "cache/column-query/clustered";
    if (!bench_wants(suite->session, in_runs))
        return NSD_OK;
    bench_subject all[3] = {0};
    nsd_status status =
        CACHE_ADMIT(NSD_OK, suite, &all[0], set_up(suite, BY_TILING, scattered, &all[0]));
    status = CACHE_ADMIT(status, suite, &all[1], set_up(suite, BY_CACHE, scattered, &all[1]));
    status = CACHE_ADMIT(status, suite, &all[2], set_up(suite, BY_CACHE, clustered, &all[2]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, name, all, NSD_COUNT_OF(all));
    if (status == NSD_OK) {
        add_row(suite, name, &all[1], &all[0]);
        bench_set_caveat(add_row(suite, in_runs, &all[2], &all[0]),
                         "the rows that pass lie in runs, which suits a page cache best");
    }
    bench_release(all, NSD_COUNT_OF(all));
    return status;
}

/* Keeps in `worst` the lowest speed over the better baseline. */
static nsd_status measure_share(cache_suite *suite, const char *name, double share,
                                bench_row *worst)
{
    const cl_ulong2 filter = {{UINT64_MAX >> 1, (cl_ulong)(share * 0x1p63)}};
    bench_subject all[3] = {0};
    nsd_status status = NSD_OK;
    for (query_method i = BY_CACHE; i <= ON_DEMAND; i++)
        status = CACHE_ADMIT(status, suite, &all[i], set_up(suite, i, filter, &all[i]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, name, all, NSD_COUNT_OF(all));
    if (status == NSD_OK) {
        const bench_subject *best =
            &all[all[ON_DEMAND].seconds < all[BY_TILING].seconds ? ON_DEMAND : BY_TILING];
        const double speed = best->seconds / all[BY_CACHE].seconds;
        add_row(suite, name, &all[BY_CACHE], best);
        worst->verified &= all[BY_CACHE].verified && best->verified;
        if (isnan(speed) || speed < worst->value) {
            worst->value = speed;
            worst->spread = all[BY_CACHE].spread;
        }
    }
    bench_release(all, NSD_COUNT_OF(all));
    return status;
}

/* A quick run's table is too short for the smallest shares. */
nsd_status cache_sweep_selectivity(cache_suite *suite)
{
    static const double percents[] = {0.001, 0.01, 0.1, 1, 10, 100};
    bench_row worst = {.name = "cache/selectivity/worst",
                       .value = INFINITY,
                       .reason = "a case of the sweep was skipped",
                       .unit = "x",
                       .higher_is_better = true,
                       .baseline_name = "the better of tiling and reads on demand",
                       .baseline_value = 1,
                       .verified = true};
    const bool wants_all = bench_wants(suite->session, worst.name);
    const size_t stride = suite->session->quick ? 3 : 1;
    for (size_t i = stride - 1; i < NSD_COUNT_OF(percents); i += stride) {
        char name[64];
        snprintf(name, sizeof name, "cache/selectivity/%g", percents[i]);
        if (wants_all || bench_wants(suite->session, name))
            NSD_TRY(measure_share(suite, name, percents[i] / 100, &worst));
    }
    if (wants_all)
        bench_add_derived(suite->session, &worst);
    return NSD_OK;
}
