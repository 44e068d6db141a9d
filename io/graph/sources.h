/* Where edges come from. Each source gives all of its edges to a sink, once, in any order. */
#ifndef NSD_GRAPH_SOURCES_H
#define NSD_GRAPH_SOURCES_H

#include "io/graph/csr.h"
#include "io/graph/lines.h"
#include "io/graph/progress.h"

typedef struct {
    nsd_status (*take)(void *context, uint64_t from, uint64_t to); /* ids */
    void *context;
    const nsd_graph_options *options;

    /* Set by the source. Without `vertices`, those are the ids that the edges use. */
    const char *format;
    uint64_t first_id, vertices;
    uint64_t bytes_read;
} nsd_edge_sink;

/* An edge list, unless it turns out to be Matrix Market. */
nsd_status nsd_read_text_graph(nsd_lines *lines, nsd_edge_sink *sink);

/* Both look at the reader's current line. */
bool nsd_is_matrix_market(const nsd_lines *lines);
nsd_status nsd_read_matrix_market(nsd_lines *lines, nsd_edge_sink *sink);

bool nsd_is_kronecker(const char *source);
nsd_status nsd_generate_kronecker(const char *source, nsd_edge_sink *sink);

#endif
