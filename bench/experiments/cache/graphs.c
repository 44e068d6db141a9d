/* BFS and components on a Kronecker graph whose edges are four times the device memory allowed, and
 * BFS on deep graphs. */
#include "bench/experiments/cache/graph_tiles.h"
#include "io/cache/requests.h"
#include "io/graph/graph.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    PAGED,
    TILED,
    IN_MEMORY,
    ON_HOST
} graph_way;

enum {
    MAX_WAYS = 3
};

typedef struct {
    const cache_suite *suite;
    host_graph graph;
    host_search expected;
    uint64_t components;
    uint64_t cache_bytes;
    bool searches; /* or counts components */
} workload;

/* The whole file of edges, read at once into the host's memory. */
typedef struct {
    nsd_file file;
    uint64_t *words;
} edge_file;

typedef struct {
    cache_fixture fixture;
    const workload *work;
    nsd_traversal *traversal;
    graph_tiles *tiles;
    edge_file edges;
    host_search search;
    const uint64_t *levels;
    size_t level_count;
    uint64_t components, bytes_read;
} graph_case;

static nsd_status edge_file_open(const host_graph *graph, edge_file *edges)
{
    NSD_TRY(nsd_file_open(graph->opened->csr.targets.path, false, BLOCK_BYTES, &edges->file));
    /* A large allocation is aligned for direct I/O. */
    return nsd_host_allocate(edges->file.bytes + NSD_HUGE_PAGE_BYTES, "a graph's edges",
                             (void **)&edges->words);
}

static nsd_status edge_file_read(const edge_file *edges, bool direct)
{
    const nsd_file *file = &edges->file;
    nsd_request request = {.descriptor = direct && file->direct >= 0 ? file->direct : file->plain,
                           .memory = (char *)edges->words,
                           .bytes = file->bytes,
                           .padding = -file->bytes % BLOCK_BYTES};
    nsd_perform_requests(NULL, &request, 1);
    NSD_REQUIRE(!request.error, NSD_IO_ERROR, "cannot read %s: %s", file->path,
                strerror(request.error));
    return NSD_OK;
}

static void edge_file_close(edge_file *edges)
{
    nsd_file_close(&edges->file);
    free(edges->words);
}

static nsd_status traverse_paged(graph_case *own)
{
    const workload *work = own->work;
    cache_fixture_begin(&own->fixture);
    return cache_fixture_end(
        &own->fixture, work->searches ? nsd_traversal_bfs(own->traversal, work->graph.source,
                                                          &own->levels, &own->level_count)
                                      : nsd_traversal_components(own->traversal, &own->components));
}

static nsd_status traverse_tiles(graph_case *own)
{
    nsd_walk *walk = graph_tiles_walk(own->tiles);
    NSD_TRY(own->work->searches ? nsd_walk_bfs(walk, own->work->graph.source)
                                : nsd_walk_components(walk, &own->components));
    own->levels = walk->levels;
    own->level_count = walk->level_count;
    own->bytes_read = graph_tiles_take_bytes_read(own->tiles);
    return NSD_OK;
}

static nsd_status search_on_host(graph_case *own)
{
    NSD_TRY(edge_file_read(&own->edges, true));
    host_search_run(&own->search, &own->work->graph, own->edges.words + HEAD_WORDS);
    own->levels = own->search.levels;
    own->level_count = own->search.level_count;
    return NSD_OK;
}

static nsd_status run_case(void *context, size_t iterations)
{
    graph_case *own = context;
    for (size_t i = 0; i < iterations; i++) {
        own->components = own->level_count = 0;
        NSD_TRY(own->traversal ? traverse_paged(own)
                : own->tiles   ? traverse_tiles(own)
                               : search_on_host(own));
    }
    return NSD_OK;
}

static nsd_status check_case(void *context)
{
    const graph_case *own = context;
    const workload *work = own->work;
    NSD_REQUIRE(work->searches ? own->level_count == work->expected.level_count &&
                                     !memcmp(own->levels, work->expected.levels,
                                             own->level_count * sizeof *own->levels)
                               : own->components == work->components,
                NSD_BAD_DATA, "the %s differ from the host's",
                work->searches ? "levels" : "components");
    return NSD_OK;
}

static void destroy_case(void *context)
{
    graph_case *own = context;
    nsd_traversal_destroy(own->traversal);
    cache_fixture_destroy(&own->fixture);
    graph_tiles_destroy(own->tiles);
    edge_file_close(&own->edges);
    host_search_destroy(&own->search);
    free(own);
}

static nsd_status set_up(const workload *work, graph_way way, bench_subject *subject)
{
    static const char *const names[] = {[PAGED] = "the page cache",
                                        [TILED] = "tiling that skips blocks",
                                        [IN_MEMORY] = "all in memory",
                                        [ON_HOST] = "one read, and a queue on the host"};
    nsd_device *device = work->suite->device;
    graph_case *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.context = own,
                               .prepare = cache_fixture_empty,
                               .run = run_case,
                               .check = check_case,
                               .destroy = destroy_case,
                               .iterations = 1};
    snprintf(subject->name, sizeof subject->name, "%s", names[way]);
    NSD_REQUIRE_MEMORY(own);
    own->work = work;
    if (way == TILED || way == IN_MEMORY)
        return graph_tiles_create(device, &work->graph, way == TILED ? work->cache_bytes : 0,
                                  &own->tiles);
    if (way == ON_HOST) {
        NSD_TRY(host_search_create(&work->graph, &own->search));
        return edge_file_open(&work->graph, &own->edges);
    }
    NSD_TRY(cache_fixture_create(work->suite, (nsd_cache_options){.bytes = work->cache_bytes},
                                 &own->fixture));
    NSD_TRY(nsd_traversal_create(device, own->fixture.cache, work->graph.opened, &own->traversal));
    own->fixture.array = nsd_traversal_edges(own->traversal);
    return NSD_OK;
}

static nsd_status make_workload(workload *work, host_graph_shape shape, uint32_t size)
{
    edge_file edges = {0};
    NSD_TRY(host_graph_create(shape, size, cache_scratch(work->suite, "graph.bel").chars,
                              &work->graph));
    NSD_TRY(host_search_create(&work->graph, &work->expected));
    nsd_status status = edge_file_open(&work->graph, &edges);
    if (status == NSD_OK)
        status = edge_file_read(&edges, false);
    if (status == NSD_OK) {
        const uint64_t *targets = edges.words + HEAD_WORDS;
        host_search_run(&work->expected, &work->graph, targets);
        work->components = host_count_components(&work->expected, &work->graph, targets);
        work->cache_bytes =
            shape == HOST_KRONECKER ? edges.file.bytes / 4 : edges.file.bytes + BLOCK_BYTES;
    }
    edge_file_close(&edges);
    return status;
}

/* Too little memory for the graph skips every way. */
static nsd_status admit_ways(workload *work, nsd_status made, const graph_way *ways, size_t count,
                             bench_subject *all)
{
    made = nsd_comm_agree(work->suite->session->run->comm, made);
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < count; i++)
        status = CACHE_ADMIT(status, work->suite, &all[i],
                             made == NSD_OK ? set_up(work, ways[i], &all[i]) : made);
    return status;
}

static void release(workload *work, bench_subject *all)
{
    bench_release(all, MAX_WAYS);
    host_search_destroy(&work->expected);
    host_graph_destroy(&work->graph);
}

/* The first subject is the paged one, and the second its baseline. */
static nsd_status compare_ways(const workload *work, const char *name, bench_subject *all,
                               size_t count)
{
    bench_session *session = work->suite->session;
    NSD_TRY(bench_measure(session, name, all, count));
    json_t *row = bench_add_row(session, name, bench_milliseconds, &all[0], &all[1]);
    if (all[0].skipped)
        return NSD_OK;
    const graph_case *paged = all[0].context, *baseline = all[1].context;
    const double edges = (double)(work->searches ? work->expected.edges_reached
                                                 : work->graph.offsets[work->graph.vertices]);
    cache_annotate(row, &all[0], &paged->fixture, edges, edges * sizeof(uint64_t));
    json_object_set_new(row, "vertices", json_integer((json_int_t)work->graph.vertices));
    if (work->searches)
        json_object_set_new(row, "levels", json_integer((json_int_t)work->expected.level_count));
    if (!all[1].skipped && baseline->tiles)
        json_object_set_new(row, "baseline_amplification",
                            json_real((double)baseline->bytes_read / sizeof(uint64_t) / edges));
    return NSD_OK;
}

static nsd_status measure_kronecker(const cache_suite *suite)
{
    static const graph_way ways[MAX_WAYS] = {PAGED, TILED, IN_MEMORY};
    static const char *const names[][2] = {
        {"cache/graph/bfs", "cache/graph/bfs/in-memory"},
        {"cache/graph/components", "cache/graph/components/in-memory"}};
    bench_session *session = suite->session;
    if (!bench_wants(session, names[0][1]) && !bench_wants(session, names[1][1]))
        return NSD_OK;
    workload work = {.suite = suite};
    bench_subject all[MAX_WAYS] = {0};
    const nsd_status made = make_workload(&work, HOST_KRONECKER, session->quick ? 11 : 22);
    nsd_status status = admit_ways(&work, made, ways, MAX_WAYS, all);
    for (size_t i = 0; i < NSD_COUNT_OF(names) && status == NSD_OK; i++) {
        if (!bench_wants(session, names[i][1]))
            continue;
        work.searches = i == 0;
        status = compare_ways(&work, names[i][0], all, MAX_WAYS);
        if (status == NSD_OK)
            bench_add_row(session, names[i][1], bench_milliseconds, &all[0], &all[2]);
    }
    release(&work, all);
    return status;
}

static nsd_status measure_deep(const cache_suite *suite, const char *name, host_graph_shape shape,
                               uint32_t size)
{
    static const graph_way ways[] = {PAGED, ON_HOST};
    if (!bench_wants(suite->session, name))
        return NSD_OK;
    workload work = {.suite = suite, .searches = true};
    bench_subject all[MAX_WAYS] = {0};
    const nsd_status made = make_workload(&work, shape, size);
    nsd_status status = admit_ways(&work, made, ways, NSD_COUNT_OF(ways), all);
    if (status == NSD_OK)
        status = compare_ways(&work, name, all, NSD_COUNT_OF(ways));
    release(&work, all);
    return status;
}

nsd_status cache_measure_graphs(cache_suite *suite)
{
    const bool quick = suite->session->quick;
    NSD_TRY(measure_kronecker(suite));
    NSD_TRY(measure_deep(suite, "cache/graph/deep/path", HOST_PATH, quick ? 2000 : 100000));
    return measure_deep(suite, "cache/graph/deep/grid", HOST_GRID, quick ? 50 : 1000);
}
