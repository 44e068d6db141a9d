/* The benchmarks' graphs, made in the host's memory by all of its cores, and a plain search. */
#ifndef NSD_EXPERIMENTS_CACHE_HOST_GRAPH_H
#define NSD_EXPERIMENTS_CACHE_HOST_GRAPH_H

#include <nearside/graph.h>

typedef enum {
    HOST_KRONECKER, /* the graph of "kronecker:SIZE" */
    HOST_PATH,      /* of `size` vertices */
    HOST_GRID       /* `size` streets of `size` crossings, of which 40% join the next street */
} host_graph_shape;

typedef struct {
    nsd_graph *opened; /* its files */
    uint64_t vertices, source;
    uint64_t *offsets;
} host_graph;

/* Writes the files of `path` and opens them. Destroy the graph after a failure too. */
nsd_status host_graph_create(host_graph_shape shape, uint32_t size, const char *path,
                             host_graph *graph);
void host_graph_destroy(host_graph *graph);

typedef struct {
    uint32_t *distances, *queue; /* a distance is the level plus one, or 0 */
    uint64_t *levels, level_count, edges_reached;
} host_search;

/* Destroy the search after a failure too. */
nsd_status host_search_create(const host_graph *graph, host_search *search);
void host_search_destroy(host_search *search);

/* Searches from the graph's source, with a queue. */
void host_search_run(host_search *search, const host_graph *graph, const uint64_t *targets);

/* After a search: searches on from each vertex that is not yet reached. */
uint64_t host_count_components(host_search *search, const host_graph *graph,
                               const uint64_t *targets);

#endif
