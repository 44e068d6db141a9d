/* `bench cache`: the page cache beside what one would write without it. */
#include "bench/experiments/cache/suite.h"
#include "io/cache/file.h"

static size_t ram_file_bytes(const bench_session *session, const nsd_device_info *info)
{
    size_t bytes = (session->quick ? 4 : info->shares_host_memory ? 512 : 2048) * MIB;
    while (bytes > MIB && bytes > nsd_min(info->memory_bytes / 8, info->max_buffer_bytes / 2))
        bytes /= 2;
    return bytes;
}

static nsd_status run_cache(bench_session *session)
{
    static nsd_status (*const cases[])(cache_suite *) = {
        cache_measure_random_reads, cache_measure_hits,      cache_measure_vector_add,
        cache_measure_queries,      cache_sweep_selectivity, cache_measure_gathers,
        cache_measure_graphs,       cache_measure_misses,    cache_sweep_page_size,
        cache_sweep_cache_size,     cache_sweep_stripes};
    const nsd_device_info *info = nsd_device_get_info(session->run->device);
    cache_suite suite = {.session = session,
                         .device = session->run->device,
                         .disk_bytes = (session->quick ? 8 : 512) * MIB,
                         .ram_bytes = ram_file_bytes(session, info),
                         .ram_descriptor = -1,
                         .lanes = info->type == NSD_DEVICE_CPU ? 1 : 32};
    nsd_status status =
        nsd_comm_agree(session->run->comm, nsd_scratch_folder_create(&suite.folder));
    for (size_t i = 0; i < NSD_COUNT_OF(cases) && status == NSD_OK; i++)
        status = cases[i](&suite);
    cache_suite_release(&suite);
    return status;
}

static const bench_plot plots[] = {
    {.title = "Adding vectors from disk to disk, against tiling", .rows = "cache/vector-add"},
    {.title = "A query of columns, against tiling", .rows = "cache/column-query"},
    {.title = "A query by the share of rows that pass",
     .kind = BENCH_LINES,
     .rows = "cache/selectivity/",
     .x = "selected",
     .x_label = "share of rows",
     .y_label = "million rows a second",
     .log_x = true,
     .log_y = true},
    {.title = "Gathering rows from disk, against mmap", .rows = "cache/gather/"},
    {.title = "Graphs, against tiling, with all edges in memory, and against the host",
     .rows = "cache/graph/"},
    {.title = "Random lookups from disk, beside the host's own", .rows = "cache/random-read"},
    {.title = "Misses from a file in RAM", .rows = "cache/misses"},
    {.title = "Hits beside a plain buffer",
     .kind = BENCH_BARS,
     .rows = "cache/hit",
     .y_label = "GB/s"},
    {.title = "Random lookups by page size",
     .kind = BENCH_LINES,
     .rows = "cache/page-size/",
     .x = "page_bytes",
     .x_label = "page (bytes)",
     .y_label = "thousand lookups a second",
     .log_x = true,
     .log_y = true},
    {.title = "Hit rate of skewed lookups by cache size",
     .kind = BENCH_LINES,
     .rows = "cache/cache-size/",
     .x = "cache_bytes",
     .x_label = "cache (bytes)",
     .y = "hit_rate",
     .y_label = "hit rate",
     .log_x = true},
    {.title = "A scan by the number of stripes",
     .kind = BENCH_BARS,
     .rows = "cache/stripes/",
     .y_label = "GB/s"},
    {0},
};

const bench_experiment cache_experiment = {
    .name = "cache",
    .plots = plots,
    .run = run_cache,
    .headlines = {"cache/gather/*", "cache/vector-add", "cache/selectivity/worst",
                  "cache/graph/bfs", "cache/graph/components"},
    .references = {"cache/random-read*", "cache/hit*", "cache/misses*", "cache/*/in-memory",
                   "cache/*-size/*", "cache/stripes/*", "cache/graph/deep/*"},
};
