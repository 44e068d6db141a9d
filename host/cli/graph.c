#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/output_files.h"
#include "host/cli/parse.h"
#include "host/cli/progress.h"
#include "host/cli/table.h"
#include "host/runtime/system.h"
#include "io/graph/csr.h"

#include <nearside/graph.h>

#include <stdlib.h>
#include <string.h>

static const cli_option options[] = {
    {"source", "VERTEX", "where bfs starts, by the file's ids (default: the first with an edge)"},
    {"format", NSD_GRAPH_FORMATS, "of FILE (default: auto, by its contents)"},
    {"columns", "A,B", "an edge list's columns with the two ends, by number from 1 or by name"},
    {"weights", "auto|COLUMN", "import them too: the format's own, or an edge list's column"},
    {"cache", "SIZE", "of the page cache (default: the edges' size, up to 1 GiB)"},
    {"page", "SIZE", "a power of two from 512 to 2M (default: 4k)"},
    {"mode", "auto|live|replay", "serve misses while the kernel runs, or between launches"},
    {"memory", "SIZE", "for sorting the edges in a conversion (default: 256M)"},
    {0},
};

typedef enum {
    IMPORT,
    BFS,
    COMPONENTS
} graph_action;

typedef struct {
    cli_run *run;
    graph_action action;
    nsd_graph_options reading;
    nsd_cache_options caching;
    uint64_t source;
    nsd_graph *graph;
    nsd_cache *cache;
    nsd_traversal *traversal;
    json_t *result;
    cli_table table;
} request;

static nsd_status read_action(request *job)
{
    const cli_run *run = job->run;
    unsigned action = IMPORT;
    NSD_REQUIRE(parse_choice("", run->operands[0], "import|bfs|components", &action) == NSD_OK,
                NSD_BAD_ARGUMENT, "unknown action '%s': choose one of import|bfs|components",
                run->operands[0]);
    job->action = (graph_action)action;
    NSD_REQUIRE(run->operand_count == (action == IMPORT ? 3 : 2), NSD_BAD_ARGUMENT,
                "graph %s takes %s", run->operands[0],
                action == IMPORT ? "FILE and OUT" : "one FILE");
    NSD_REQUIRE(action == BFS || !cli_value(run, "source"), NSD_BAD_ARGUMENT,
                "--source is for graph bfs");
    NSD_REQUIRE(action == IMPORT || !cli_value(run, "weights"), NSD_BAD_ARGUMENT,
                "--weights is for graph import");
    return NSD_OK;
}

static nsd_status read_options(request *job)
{
    const cli_run *run = job->run;
    uint64_t page = 4096;
    unsigned mode = NSD_PAGING_AUTO;
    NSD_TRY(parse_count("source", cli_value(run, "source"), 0, INT64_MAX, &job->source));
    NSD_TRY(parse_size("cache", cli_value(run, "cache"), &job->caching.bytes));
    NSD_TRY(parse_size("page", cli_value(run, "page"), &page));
    NSD_TRY(parse_size("memory", cli_value(run, "memory"), &job->reading.memory_bytes));
    NSD_TRY(parse_choice("mode", cli_value(run, "mode"), "auto|live|replay", &mode));
    /* The cache checks this too, but only after what may be a long conversion. */
    NSD_REQUIRE(page >= 512 && page <= 2 << 20 && (page & (page - 1)) == 0, NSD_BAD_ARGUMENT,
                "--page '%s': give a power of two from 512 to 2M", cli_value(run, "page"));
    job->reading.format = cli_value(run, "format");
    job->reading.columns = cli_value(run, "columns");
    job->reading.weights = cli_value(run, "weights");
    job->caching.page_bytes = page;
    job->caching.mode = (nsd_paging_mode)mode;
    return NSD_OK;
}

static void set_count(const request *job, const char *key, uint64_t count)
{
    json_object_set_new(job->result, key, json_integer((json_int_t)count));
}

static void describe_graph(request *job)
{
    const nsd_graph_info *info = nsd_graph_get_info(job->graph);
    json_object_set_new(job->result, "file", json_text(job->run->operands[1]));
    json_object_set_new(job->result, "format", json_string(info->format));
    json_object_set_new(job->result, "warning",
                        info->warning ? json_text(info->warning) : json_null());
    if (info->warning)
        cli_note(job->run, "warning: %s", info->warning);
    set_count(job, "vertices", info->vertices);
    set_count(job, "edges", info->edges);
    set_count(job, "edge_bytes", info->edge_bytes);
    table_row(&job->table, "graph\t%s (%s)", job->run->operands[1], info->format);
    table_row(&job->table, "vertices\t%ju", (uintmax_t)info->vertices);
    table_row(&job->table, "edges\t%ju, in %s", (uintmax_t)info->edges,
              nsd_bytes_label(info->edge_bytes).chars);
}

static nsd_status check_outputs(const cli_run *run, const char *out)
{
    static const char *const suffixes[] = {".col", ".dst", ".ids", ".val"};
    char stem[PATH_MAX], path[PATH_MAX];
    NSD_TRY(nsd_csr_stem(out, stem));
    for (size_t i = 0; i < NSD_COUNT_OF(suffixes); i++) {
        nsd_join_path(path, stem, suffixes[i]);
        NSD_TRY(cli_check_unclaimed(run, path));
    }
    return NSD_OK;
}

static nsd_status import(request *job)
{
    const char *out = job->run->operands[2];
    NSD_TRY(check_outputs(job->run, out));
    const double start = nsd_now();
    NSD_TRY(nsd_graph_import(job->run->operands[1], out, &job->reading, &job->graph));
    const double seconds = nsd_now() - start;
    describe_graph(job);
    set_count(job, "bytes_read", nsd_graph_get_info(job->graph)->source_bytes);
    json_object_set_new(job->result, "weighted",
                        json_boolean(nsd_graph_get_info(job->graph)->weighted));
    json_object_set_new(job->result, "written", json_text(out));
    json_set_figure(job->result, "seconds", seconds, NULL);
    table_row(&job->table, "written\t%s, in %.3g s", out, seconds);
    return NSD_OK;
}

static nsd_status search(request *job)
{
    enum {
        LEVELS_SHOWN = 16
    };
    const uint64_t *levels;
    size_t count;
    if (!cli_value(job->run, "source"))
        NSD_TRY(nsd_graph_first_vertex(job->graph, &job->source));
    NSD_TRY(nsd_traversal_bfs(job->traversal, job->source, &levels, &count));
    json_t *list = json_array();
    nsd_text shown = {0};
    uint64_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_integer((json_int_t)levels[i]));
        reached += levels[i];
        if (i < LEVELS_SHOWN)
            nsd_text_printf(&shown, "%s%ju", i ? ", " : "", (uintmax_t)levels[i]);
    }
    set_count(job, "source", job->source);
    set_count(job, "reached", reached);
    json_object_set_new(job->result, "levels", list);
    table_row(&job->table, "reached\t%ju from vertex %ju, in %zu levels", (uintmax_t)reached,
              (uintmax_t)job->source, count);
    table_row(&job->table, "levels\t%s%s", shown.chars ? shown.chars : "",
              count > LEVELS_SHOWN ? ", ... (--json lists all)" : "");
    free(shown.chars);
    return NSD_OK;
}

static nsd_status count_components(request *job)
{
    uint64_t components;
    NSD_TRY(nsd_traversal_components(job->traversal, &components));
    set_count(job, "components", components);
    table_row(&job->table, "components\t%ju", (uintmax_t)components);
    return NSD_OK;
}

static void describe_paging(request *job, double seconds)
{
    const nsd_cache_info *cache = nsd_cache_get_info(job->cache);
    const nsd_array_info *edges = nsd_array_get_info(nsd_traversal_edges(job->traversal));
    set_count(job, "bytes_read", cache->bytes_read);
    set_count(job, "misses", cache->pages->misses);
    set_count(job, "cache_bytes", cache->bytes);
    set_count(job, "page_bytes", cache->page_bytes);
    json_object_update_new(job->result, json_pack("{s:s, s:b, s:b, s:s?, s:f}", "mode",
                                                  nsd_paging_mode_name(cache->mode), "io_uring",
                                                  edges->io_uring, "direct", edges->direct,
                                                  "fallback", edges->fallback, "seconds", seconds));
    table_row(&job->table, "cache\t%s in pages of %s, %s", nsd_bytes_label(cache->bytes).chars,
              nsd_bytes_label(cache->page_bytes).chars, nsd_paging_mode_name(cache->mode));
    table_row(&job->table, "read\t%s in %ju requests, %.2f of the edges",
              nsd_bytes_label(cache->bytes_read).chars, (uintmax_t)cache->reads,
              (double)cache->bytes_read / (double)edges->bytes);
    if (edges->fallback)
        table_row(&job->table, "plain reads\t%s", edges->fallback);
    table_row(&job->table, "time\t%.3g s", seconds);
}

static uint64_t default_cache_bytes(const request *job)
{
    const size_t page = job->caching.page_bytes;
    const uint64_t limit =
        nsd_min(1 << 30, nsd_device_get_info(job->run->device)->memory_bytes / 4);
    return nsd_divide_up(nsd_min(nsd_graph_get_info(job->graph)->edge_bytes, limit), page) * page;
}

static nsd_status traverse(request *job)
{
    cli_run *run = job->run;
    NSD_TRY(
        nsd_comm_agree(run->comm, nsd_graph_open(run->operands[1], &job->reading, &job->graph)));
    NSD_TRY(cli_open_device(run));
    describe_graph(job);
    if (!job->caching.bytes)
        job->caching.bytes = default_cache_bytes(job);
    NSD_TRY(nsd_cache_create(run->device, &job->caching, &job->cache));
    NSD_TRY(nsd_traversal_create(run->device, job->cache, job->graph, &job->traversal));
    cli_progress("traversing the graph", -1);
    const double start = nsd_now();
    NSD_TRY(job->action == BFS ? search(job) : count_components(job));
    describe_paging(job, nsd_now() - start);
    return NSD_OK;
}

static nsd_status run_action(request *job)
{
    NSD_REQUIRE_MEMORY(job->result);
    NSD_TRY(read_action(job));
    NSD_TRY(read_options(job));
    if (job->action != IMPORT)
        NSD_TRY(traverse(job));
    else if (nsd_comm_rank(job->run->comm) == 0)
        NSD_TRY(import(job));
    if (cli_prints_text(job->run))
        table_print(&job->table, stdout);
    return cli_add_result(job->run, json_incref(job->result));
}

static nsd_status run_graph(cli_run *run)
{
    request job = {.run = run,
                   .reading = NSD_GRAPH_OPTIONS_INIT,
                   .caching = NSD_CACHE_OPTIONS_INIT,
                   .result = json_object()};
    job.reading.progress = cli_progress_callback;
    const nsd_status status = run_action(&job);
    nsd_traversal_destroy(job.traversal);
    nsd_cache_destroy(job.cache);
    nsd_graph_close(job.graph);
    json_decref(job.result);
    free(job.table.text.chars);
    return status;
}

const cli_command graph_command = {
    .name = "graph",
    .summary = "Convert a graph, or traverse it with its edges behind the page cache",
    .operands = "import FILE OUT | bfs FILE | components FILE",
    .min_operands = 2,
    .max_operands = 3,
    .options = options,
    .run = run_graph,
};
