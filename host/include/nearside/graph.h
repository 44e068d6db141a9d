/* Undirected graphs whose edges stay on disk, behind a page cache; docs/graphs.md has the formats.
 *
 * A `source` is a BaM CSR graph (NAME.bel, or either of its files), a Matrix Market, METIS, DIMACS
 * or KONECT file, an edge list, or "kronecker:SCALE[:SEED]". Loops and repeated edges are dropped.
 * Vertices keep their ids, except that a bipartite graph's right side is numbered after its left.
 */
#ifndef NEARSIDE_GRAPH_H
#define NEARSIDE_GRAPH_H

#include <nearside/cache.h>

NSD_BEGIN_DECLS

typedef struct nsd_graph nsd_graph;

#define NSD_GRAPH_FORMATS "auto|edge-list|matrix-market|metis|dimacs|konect|csr"

typedef struct {
    size_t size;
    uint64_t memory_bytes; /* for a conversion's sort; default 256 MiB */
    /* Optional; called now and then on the caller's thread. `fraction` is negative if unknown. */
    void (*progress)(void *context, const char *doing, double fraction);
    void *progress_context;
    const char *format; /* of the source, one of NSD_GRAPH_FORMATS; default "auto" */
    /* The columns of an edge list that hold the ends, by number from 1 or by name: "2,3", "a,b". */
    const char *columns;
    /* NULL ignores weights. "auto" takes the format's own, and an edge list's column may be given
     * by number or name. A source without them is refused. A repeated edge keeps its least. */
    const char *weights;
} nsd_graph_options;

#define NSD_GRAPH_OPTIONS_INIT NSD_DEFAULTS(nsd_graph_options)

typedef struct {
    const char *format; /* of the source: one of NSD_GRAPH_FORMATS, or "kronecker" */
    uint64_t vertices;
    uint64_t edges;        /* distinct pairs */
    uint64_t edge_bytes;   /* of the file behind the cache */
    uint64_t source_bytes; /* read to convert or to check the source */
    const char *warning;   /* NULL, or one line on how the source may have been misread */
    bool weighted;         /* it was opened with `weights` */
} nsd_graph_info;

/* Converts `source` to OUT.bel.col, .dst, .ids and with weights .val, and opens those. `out` may
 * end in
 * ".bel". Its folder also takes the sort's temporary files. It replaces an older CSR graph, but
 * neither the source nor a non-empty file of another kind. */
nsd_status nsd_graph_import(const char *source, const char *out, const nsd_graph_options *options,
                            nsd_graph **graph);

/* Uses a CSR graph in place if it is undirected and simple. Anything else is converted into a
 * temporary folder, in TMPDIR or else /var/tmp. */
nsd_status nsd_graph_open(const char *source, const nsd_graph_options *options, nsd_graph **graph);
void nsd_graph_close(nsd_graph *graph);

const nsd_graph_info *nsd_graph_get_info(const nsd_graph *graph);

/* Gives the lowest id that has an edge, or the lowest id if there are no edges. */
nsd_status nsd_graph_first_vertex(const nsd_graph *graph, uint64_t *id);

/* The parts of a graph, for kernels of your own; <nearside/io/graph.clh> has their side. They
 * number the vertices from 0 by rising id. Vertex v has the edges from offsets[v] to before
 * offsets[v + 1], by rising target, and each edge is there at both of its ends. */
typedef enum {
    NSD_GRAPH_OFFSETS = 0, /* uint64_t, `vertices` + 1 */
    NSD_GRAPH_TARGETS = 1, /* uint64_t, 2 * `edges` */
    NSD_GRAPH_WEIGHTS = 2  /* float, as many */
} nsd_graph_part;

/* A part behind a cache, read-only. Close it with nsd_array_close(), before the graph. */
nsd_status nsd_graph_open_array(const nsd_graph *graph, nsd_graph_part part, nsd_cache *cache,
                                nsd_array **array);

/* A copy of a part in device memory, which the caller destroys. */
nsd_status nsd_graph_create_buffer(const nsd_graph *graph, nsd_graph_part part, nsd_device *device,
                                   nsd_buffer **buffer);

/* Copies `count` elements to the host. */
nsd_status nsd_graph_read(const nsd_graph *graph, nsd_graph_part part, uint64_t first, size_t count,
                          void *elements);

/* Between a vertex's number in the parts and its id in the source. */
nsd_status nsd_graph_id_of(const nsd_graph *graph, uint64_t vertex, uint64_t *id);
nsd_status nsd_graph_vertex_of(const nsd_graph *graph, uint64_t id, uint64_t *vertex);

/* A graph on a device: its vertices in device memory, and its edges behind a cache. */
typedef struct nsd_traversal nsd_traversal;

/* The graph and the cache, which is of `device`, must outlive it. */
nsd_status nsd_traversal_create(nsd_device *device, nsd_cache *cache, const nsd_graph *graph,
                                nsd_traversal **traversal);
void nsd_traversal_destroy(nsd_traversal *traversal);

/* The array of its edges' whole file, header included. It belongs to the traversal. */
nsd_array *nsd_traversal_edges(const nsd_traversal *traversal);

/* A breadth-first search. `*levels` gets the number of vertices at each distance from the vertex
 * with the id `source`, and holds until the traversal's next call. */
nsd_status nsd_traversal_bfs(nsd_traversal *traversal, uint64_t source, const uint64_t **levels,
                             size_t *level_count);

/* Counts the connected components; a vertex without edges is one. */
nsd_status nsd_traversal_components(nsd_traversal *traversal, uint64_t *components);

NSD_END_DECLS

#endif
