/* A filter on one column of a table on disk, and sums of five more over the 0.05% that pass. */
#include "bench/experiments/cache/tiles.h"
#include "host/runtime/commands.h"

#include <stdlib.h>

enum {
    SUMMED_COLUMNS = 5,
    ROWS_PER_SELECTED = 2000
};

static const bench_unit million_rows = {"Mrows/s", 1e-6, true};

/* Each filter is a mask and a limit. Runs of neighbouring words share their low 16 bits, so
 * testing only those selects whole runs. */
static const cl_ulong2 scattered = {{UINT64_MAX, UINT64_MAX / ROWS_PER_SELECTED}};
static const cl_ulong2 clustered = {{0xffff, 0x10000 / ROWS_PER_SELECTED + 1}};

typedef struct {
    cache_fixture fixture;
    cl_ulong rows;
    cl_ulong2 filter;
    size_t tasks, selected;
    nsd_buffer *sums;
    cl_uint answer[SUMMED_COLUMNS];
    tiling tiles;
} query;

static nsd_status query_paged(query *own)
{
    cache_fixture_begin(&own->fixture);
    return cache_fixture_end(&own->fixture,
                             nsd_cache_run(own->fixture.cache, own->fixture.job, own->tasks, NULL));
}

static nsd_status run_query(void *context, size_t iterations)
{
    static const cl_uint zeros[SUMMED_COLUMNS];
    query *own = context;
    for (size_t i = 0; i < iterations; i++) {
        NSD_TRY(nsd_buffer_write(own->sums, 0, sizeof zeros, zeros));
        NSD_TRY(own->fixture.cache ? query_paged(own) : tiling_run(&own->tiles));
        NSD_TRY(nsd_buffer_read(own->sums, 0, sizeof own->answer, own->answer));
    }
    return NSD_OK;
}

static nsd_status check_query(void *context)
{
    query *own = context;
    cl_uint expected[SUMMED_COLUMNS] = {0};
    own->selected = 0;
    for (uint64_t row = 0; row < own->rows; row++) {
        if ((cache_word(row) & own->filter.s[0]) >= own->filter.s[1])
            continue;
        own->selected++;
        for (size_t column = 0; column < SUMMED_COLUMNS; column++)
            expected[column] += (cl_uint)cache_word((column + 1) * own->rows + row);
    }
    NSD_REQUIRE(own->selected > 0, NSD_BAD_DATA,
                "no row passes the filter, so the sums prove nothing");
    for (size_t column = 0; column < SUMMED_COLUMNS; column++)
        NSD_REQUIRE(own->answer[column] == expected[column], NSD_BAD_DATA,
                    "the sum of column %zu is wrong", column + 1);
    return NSD_OK;
}

static void destroy_query(void *context)
{
    query *own = context;
    cache_fixture_destroy(&own->fixture);
    tiling_destroy(&own->tiles);
    nsd_buffer_destroy(own->sums);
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

static nsd_status set_up(cache_suite *suite, bool paged, cl_ulong2 filter, bench_subject *subject)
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
    *own = (query){.rows = rows,
                   .filter = filter,
                   .tasks = column_bytes / BLOCK_BYTES * suite->lanes,
                   .tiles = {"query_tile", suite->disk.chars, .inputs = 1 + SUMMED_COLUMNS,
                             .stream_bytes = column_bytes,
                             .memory_bytes = (1 + SUMMED_COLUMNS) * column_bytes / 4,
                             .item_bytes = sizeof(cl_ulong)}};
    NSD_TRY(cache_need_disk_file(suite));
    NSD_TRY(nsd_buffer_create(suite->device, sizeof own->answer, &own->sums));
    if (paged)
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
        CACHE_ADMIT(NSD_OK, suite, &all[0], set_up(suite, false, scattered, &all[0]));
    status = CACHE_ADMIT(status, suite, &all[1], set_up(suite, true, scattered, &all[1]));
    status = CACHE_ADMIT(status, suite, &all[2], set_up(suite, true, clustered, &all[2]));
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
