/* An import sorts on disk with one thread, and at scale 22 would take longer than the measurement.
 */
#include "bench/experiments/cache/host_graph.h"

#include "host/cli/progress.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/sources.h"

#include <stdlib.h>
#include <string.h>

enum {
    GRAIN = 1 << 14
};

/* Each core fills the lists of its own vertices, and reads all the edges to do so. */
typedef struct {
    host_graph_shape shape;
    uint32_t size;
    uint64_t vertices, draws;
    uint32_t *ends;     /* two for each draw; later the sorted lists */
    uint32_t *unsorted; /* lists of neighbours, with repeats */
    uint64_t *starts;   /* of the lists in both */
    uint32_t *lengths;
} builder;

/* A loop stands for no edge. */
static void draw(const builder *graph, uint64_t number, uint64_t ends[2])
{
    if (graph->shape == HOST_KRONECKER) {
        nsd_kronecker_edge(1, graph->size, number, ends);
        return;
    }
    const uint64_t from = ends[0] = number % graph->vertices, across = from + graph->size;
    if (number < graph->vertices)
        ends[1] = (from + 1) % graph->size ? from + 1 : from;
    else
        ends[1] = across < graph->vertices && nsd_mix(from) % 100 < 40 ? across : from;
}

static nsd_status draw_edges(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const builder *graph = context;
    for (uint64_t number = begin, ends[2]; number < end; number++) {
        draw(graph, number, ends);
        graph->ends[2 * number] = (uint32_t)ends[0];
        graph->ends[2 * number + 1] = (uint32_t)ends[1];
    }
    return NSD_OK;
}

static nsd_status count_ends(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const builder *graph = context;
    for (uint64_t i = 0; i < 2 * graph->draws; i++)
        if (graph->ends[i] - begin < end - begin)
            graph->starts[graph->ends[i] + 1]++;
    return NSD_OK;
}

static nsd_status list_neighbours(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const builder *graph = context;
    for (uint64_t i = 0; i < 2 * graph->draws; i++) {
        const uint32_t from = graph->ends[i];
        if (from - begin < end - begin)
            graph->unsorted[graph->starts[from] + graph->lengths[from]++] = graph->ends[i ^ 1];
    }
    return NSD_OK;
}

/* Transposing a symmetric graph sorts its lists. */
static nsd_status sort_neighbours(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const builder *graph = context;
    memset(graph->lengths + begin, 0, (end - begin) * sizeof *graph->lengths);
    for (uint32_t to = 0; to < graph->vertices; to++)
        for (uint64_t i = graph->starts[to]; i < graph->starts[to + 1]; i++) {
            const uint32_t from = graph->unsorted[i];
            if (from - begin < end - begin)
                graph->ends[graph->starts[from] + graph->lengths[from]++] = to;
        }
    return NSD_OK;
}

static nsd_status build(builder *graph)
{
    const uint64_t bytes = 2 * graph->draws * sizeof(uint32_t);
    NSD_TRY(nsd_host_allocate(bytes, "making a graph", (void **)&graph->ends));
    NSD_TRY(nsd_parallel_for(graph->draws, GRAIN, draw_edges, graph));
    NSD_TRY(nsd_host_allocate(bytes, "making a graph", (void **)&graph->unsorted));
    graph->starts = calloc(graph->vertices + 1, sizeof *graph->starts);
    graph->lengths = calloc(graph->vertices, sizeof *graph->lengths);
    NSD_REQUIRE_MEMORY(graph->starts && graph->lengths);
    NSD_TRY(nsd_parallel_for(graph->vertices, GRAIN, count_ends, graph));
    for (uint64_t vertex = 0; vertex < graph->vertices; vertex++)
        graph->starts[vertex + 1] += graph->starts[vertex];
    NSD_TRY(nsd_parallel_for(graph->vertices, GRAIN, list_neighbours, graph));
    return nsd_parallel_for(graph->vertices, GRAIN, sort_neighbours, graph);
}

static nsd_status write_lists(const builder *graph, nsd_csr_writer *writer)
{
    const uint32_t *targets = graph->ends;
    for (uint64_t vertex = 0; vertex < graph->vertices; vertex++) {
        NSD_TRY(nsd_csr_add_vertex(writer, vertex));
        for (uint64_t first = graph->starts[vertex], i = first; i < graph->starts[vertex + 1]; i++)
            if (targets[i] != vertex && (i == first || targets[i] != targets[i - 1]))
                NSD_TRY(nsd_csr_add_target(writer, targets[i], 0));
    }
    return NSD_OK;
}

static nsd_status write_graph(host_graph_shape shape, uint32_t size, const char *stem)
{
    const uint64_t vertices = shape == HOST_KRONECKER ? (uint64_t)1 << size
                              : shape == HOST_GRID    ? (uint64_t)size * size
                                                      : size;
    const uint64_t draws = vertices * (shape == HOST_KRONECKER ? NSD_KRONECKER_EDGES : 2);
    builder graph = {.shape = shape, .size = size, .vertices = vertices, .draws = draws};
    nsd_csr_writer *writer = NULL;
    nsd_status status = build(&graph);
    free(graph.unsorted);
    if (status == NSD_OK)
        status = nsd_csr_begin(stem, NULL, false, &writer);
    if (status == NSD_OK)
        status = write_lists(&graph, writer);
    free(graph.ends);
    free(graph.starts);
    free(graph.lengths);
    return nsd_csr_end(writer, status);
}

nsd_status host_graph_create(host_graph_shape shape, uint32_t size, const char *path,
                             host_graph *graph)
{
    *graph = (host_graph){0};
    cli_progress("making the graph", -1);
    NSD_TRY(write_graph(shape, size, path));
    NSD_TRY(nsd_graph_open(path, NULL, &graph->opened));
    NSD_TRY(nsd_graph_first_vertex(graph->opened, &graph->source));
    graph->vertices = nsd_graph_get_info(graph->opened)->vertices;
    graph->offsets = calloc(graph->vertices + 1, sizeof *graph->offsets);
    NSD_REQUIRE_MEMORY(graph->offsets);
    return nsd_graph_read(graph->opened, NSD_GRAPH_OFFSETS, 0, graph->vertices + 1, graph->offsets);
}

void host_graph_destroy(host_graph *graph)
{
    nsd_graph_close(graph->opened);
    free(graph->offsets);
}

nsd_status host_search_create(const host_graph *graph, host_search *search)
{
    *search = (host_search){.distances = calloc(graph->vertices, sizeof *search->distances),
                            .queue = calloc(graph->vertices, sizeof *search->queue),
                            .levels = calloc(graph->vertices, sizeof *search->levels)};
    NSD_REQUIRE_MEMORY(search->distances && search->queue && search->levels);
    return NSD_OK;
}

void host_search_destroy(host_search *search)
{
    free(search->distances);
    free(search->queue);
    free(search->levels);
}

/* Returns the number of vertices that it reached, which are in the queue. */
static size_t search_from(host_search *search, const host_graph *graph, const uint64_t *targets,
                          uint32_t source)
{
    size_t end = 1;
    search->queue[0] = source;
    search->distances[source] = 1;
    for (size_t next = 0; next < end; next++) {
        const uint32_t vertex = search->queue[next], distance = search->distances[vertex];
        for (uint64_t edge = graph->offsets[vertex]; edge < graph->offsets[vertex + 1]; edge++)
            if (!search->distances[targets[edge]]) {
                search->distances[targets[edge]] = distance + 1;
                search->queue[end++] = (uint32_t)targets[edge];
            }
    }
    return end;
}

void host_search_run(host_search *search, const host_graph *graph, const uint64_t *targets)
{
    memset(search->distances, 0, graph->vertices * sizeof *search->distances);
    memset(search->levels, 0, search->level_count * sizeof *search->levels);
    search->edges_reached = 0;
    const size_t reached = search_from(search, graph, targets, (uint32_t)graph->source);
    for (size_t i = 0; i < reached; i++) {
        const uint32_t vertex = search->queue[i];
        search->level_count = search->distances[vertex];
        search->levels[search->level_count - 1]++;
        search->edges_reached += graph->offsets[vertex + 1] - graph->offsets[vertex];
    }
}

uint64_t host_count_components(host_search *search, const host_graph *graph,
                               const uint64_t *targets)
{
    uint64_t components = 1;
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++)
        if (!search->distances[vertex]) {
            search_from(search, graph, targets, vertex);
            components++;
        }
    return components;
}
