/* BFS and components on a Kronecker graph whose edges are four times the device memory allowed. */
#include "bench/experiments/cache/tiles.h"
#include "host/cli/progress.h"
#include "io/graph/graph.h"
#include "io/graph/walk.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGED,
    TILED,
    IN_MEMORY,
    WAYS
};

static const bench_unit milliseconds = {"ms", 1e3, false};

/* What a plain search on the host finds. */
typedef struct {
    const nsd_graph *graph;
    uint64_t *offsets, *edge_file;
    uint32_t *distances, *queue; /* a distance is the level plus one, or 0 */
    uint64_t *levels, level_count, edges_reached, components;
} reference;

typedef struct {
    cache_fixture fixture;
    const reference *expected;
    bool searches;
    nsd_traversal *traversal;
    nsd_walk walk;
    tiling tiles;
    nsd_buffer *all_edges;
    const uint64_t *levels;
    size_t level_count;
    uint64_t components;
} graph_case;

static void search_from(reference *own, uint32_t source, bool records)
{
    const uint64_t *targets = own->edge_file + NSD_CSR_HEAD_WORDS;
    own->components++;
    own->queue[0] = source;
    own->distances[source] = 1;
    for (size_t next = 0, end = 1; next < end; next++) {
        const uint32_t vertex = own->queue[next], distance = own->distances[vertex];
        if (records) {
            own->level_count = distance;
            own->levels[distance - 1]++;
            own->edges_reached += own->offsets[vertex + 1] - own->offsets[vertex];
        }
        for (uint64_t edge = own->offsets[vertex]; edge < own->offsets[vertex + 1]; edge++)
            if (!own->distances[targets[edge]]) {
                own->distances[targets[edge]] = distance + 1;
                own->queue[end++] = (uint32_t)targets[edge];
            }
    }
}

static nsd_status find_reference(reference *own)
{
    const nsd_csr *csr = &own->graph->csr;
    own->offsets = calloc(csr->vertices + 1, sizeof *own->offsets);
    own->edge_file = malloc(csr->targets.bytes);
    own->distances = calloc(csr->vertices + 1, sizeof *own->distances);
    own->queue = calloc(csr->vertices + 1, sizeof *own->queue);
    own->levels = calloc(csr->vertices + 1, sizeof *own->levels);
    NSD_REQUIRE_MEMORY(own->offsets && own->edge_file && own->distances && own->queue &&
                       own->levels);
    NSD_TRY(nsd_csr_read(&csr->offsets, 0, csr->vertices + 1, own->offsets));
    NSD_TRY(nsd_file_read(&csr->targets, 0, csr->targets.bytes, own->edge_file));
    search_from(own, (uint32_t)csr->first_with_edge, true);
    for (uint32_t vertex = 0; vertex < csr->vertices; vertex++)
        if (!own->distances[vertex])
            search_from(own, vertex, false);
    return NSD_OK;
}

static nsd_status visit_by_hand(void *context, nsd_round_kind kind, const nsd_arg *args,
                                uint64_t count)
{
    (void)kind;
    graph_case *own = context;
    tiling *tiles = &own->tiles;
    tiles->items = count;
    NSD_TRY(nsd_set_args(tiles->kernel, TILE_PARAMETERS, args, NSD_WALK_PARAMETERS));
    NSD_TRY(nsd_set_args(tiles->kernel, TILE_PARAMETERS + NSD_WALK_PARAMETERS, &NSD_ARG(count), 1));
    if (!own->all_edges)
        return tiling_run(tiles);
    return tiling_launch(tiles, nsd_buffer_mem(own->all_edges), 0, 0, tiles->stream_bytes);
}

static nsd_status traverse_by_hand(graph_case *own, uint64_t source)
{
    if (!own->searches)
        return nsd_walk_components(&own->walk, &own->components);
    NSD_TRY(nsd_walk_bfs(&own->walk, source));
    own->levels = own->walk.levels;
    own->level_count = own->walk.level_count;
    return NSD_OK;
}

static nsd_status traverse_paged(graph_case *own, uint64_t source)
{
    cache_fixture_begin(&own->fixture);
    return cache_fixture_end(
        &own->fixture,
        own->searches ? nsd_traversal_bfs(own->traversal, source, &own->levels, &own->level_count)
                      : nsd_traversal_components(own->traversal, &own->components));
}

static nsd_status run_case(void *context, size_t iterations)
{
    graph_case *own = context;
    const uint64_t source = own->expected->graph->csr.first_with_edge;
    for (size_t i = 0; i < iterations; i++) {
        own->components = own->level_count = 0;
        NSD_TRY(own->traversal ? traverse_paged(own, source) : traverse_by_hand(own, source));
    }
    return NSD_OK;
}

static nsd_status check_case(void *context)
{
    const graph_case *own = context;
    const reference *expected = own->expected;
    NSD_REQUIRE(own->searches ? own->level_count == expected->level_count &&
                                    !memcmp(own->levels, expected->levels,
                                            own->level_count * sizeof *own->levels)
                              : own->components == expected->components,
                NSD_BAD_DATA, "the %s differ from the host's",
                own->searches ? "levels" : "components");
    return NSD_OK;
}

static void destroy_case(void *context)
{
    graph_case *own = context;
    nsd_traversal_destroy(own->traversal);
    cache_fixture_destroy(&own->fixture);
    nsd_walk_destroy(&own->walk);
    tiling_destroy(&own->tiles);
    nsd_buffer_destroy(own->all_edges);
    free(own);
}

static nsd_status set_up(const cache_suite *suite, const reference *expected, int way,
                         bench_subject *subject)
{
    const nsd_csr *csr = &expected->graph->csr;
    const size_t bytes = csr->targets.bytes;
    graph_case *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.context = own,
                               .prepare = cache_fixture_empty,
                               .run = run_case,
                               .check = check_case,
                               .destroy = destroy_case,
                               .iterations = 1};
    snprintf(subject->name, sizeof subject->name, "%s",
             way == TILED ? "double-buffered tiling" : "all in memory");
    NSD_REQUIRE_MEMORY(own);
    own->expected = expected;
    if (way == PAGED) {
        NSD_TRY(
            cache_fixture_create(suite, (nsd_cache_options){.bytes = bytes / 4}, &own->fixture));
        NSD_TRY(nsd_traversal_create(suite->device, own->fixture.cache, expected->graph,
                                     &own->traversal));
        own->fixture.array = nsd_traversal_edges(own->traversal);
        return NSD_OK;
    }
    own->tiles = (tiling){"visit_tile", csr->targets.path, .inputs = 1, .stream_bytes = bytes,
                          .memory_bytes = bytes / 4};
    NSD_TRY(tiling_create(suite, &own->tiles));
    if (way == IN_MEMORY)
        NSD_TRY(nsd_buffer_create_from(suite->device, bytes, expected->edge_file, &own->all_edges));
    NSD_TRY(nsd_walk_create(suite->device, csr, visit_by_hand, own, &own->walk));
    own->walk.max_frontier = 0;
    return NSD_OK;
}

static nsd_status compare_ways(const cache_suite *suite, bench_subject *all, bool searches)
{
    const char *name = searches ? "cache/graph/bfs" : "cache/graph/components";
    char against_memory[64];
    snprintf(against_memory, sizeof against_memory, "%s/in-memory", name);
    for (int way = 0; way < WAYS; way++) {
        NSD_REQUIRE_MEMORY(all[way].context);
        ((graph_case *)all[way].context)->searches = searches;
    }
    NSD_TRY(bench_measure(suite->session, name, all, WAYS));
    const graph_case *paged = all[PAGED].context;
    const double edges = (double)(searches ? paged->expected->edges_reached
                                           : paged->expected->graph->csr.target_count);
    cache_annotate(bench_add_row(suite->session, name, milliseconds, &all[PAGED], &all[TILED]),
                   &all[PAGED], &paged->fixture, edges, edges * sizeof(uint64_t));
    bench_add_row(suite->session, against_memory, milliseconds, &all[PAGED], &all[IN_MEMORY]);
    return NSD_OK;
}

static nsd_status measure(const cache_suite *suite, const reference *expected)
{
    bench_subject all[WAYS] = {0};
    nsd_status status = NSD_OK;
    for (int way = 0; way < WAYS; way++)
        status = CACHE_ADMIT(status, suite, &all[way], set_up(suite, expected, way, &all[way]));
    if (status == NSD_OK && bench_wants(suite->session, "cache/graph/bfs/in-memory"))
        status = compare_ways(suite, all, true);
    if (status == NSD_OK && bench_wants(suite->session, "cache/graph/components/in-memory"))
        status = compare_ways(suite, all, false);
    bench_release(all, WAYS);
    return status;
}

nsd_status cache_measure_graphs(cache_suite *suite)
{
    const bench_session *session = suite->session;
    if (!bench_wants(session, "cache/graph/bfs/in-memory") &&
        !bench_wants(session, "cache/graph/components/in-memory"))
        return NSD_OK;
    const nsd_graph_options options = {.size = sizeof options, .progress = cli_progress_callback};
    nsd_graph *graph;
    nsd_status status = nsd_graph_import(session->quick ? "kronecker:11" : "kronecker:18",
                                         cache_scratch(suite, "graph").chars, &options, &graph);
    reference expected = {.graph = graph};
    if (status == NSD_OK)
        status = find_reference(&expected);
    status = nsd_comm_agree(session->run->comm, status);
    if (status == NSD_OK && graph)
        status = measure(suite, &expected);
    free(expected.offsets);
    free(expected.edge_file);
    free(expected.distances);
    free(expected.queue);
    free(expected.levels);
    nsd_graph_close(graph);
    return status;
}
