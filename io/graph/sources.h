/* The sources of edges. Each gives all of its edges to a sink, once, in any order. */
#ifndef NSD_GRAPH_SOURCES_H
#define NSD_GRAPH_SOURCES_H

#include "io/graph/csr.h"
#include "io/graph/messages.h"
#include "io/graph/progress.h"

#include <strings.h>

/* Marks an id in the second column of a bipartite graph. The vertex's final id is the unmarked one
 * plus `right_offset`, which is known only when all edges have been read. */
#define NSD_RIGHT_SIDE (UINT64_C(1) << 63)

typedef struct {
    nsd_take_edge take; /* the ends are ids */
    void *context;
    const nsd_graph_options *options;
    bool weighted; /* false in a trial reading, whatever the options say */

    /* The source sets the rest. If `vertices` stays 0, the vertices are the ids that edges use. */
    const char *format;
    uint64_t first_id, vertices, right_offset;
    uint64_t bytes_read;
    nsd_text warning; /* the sink's owner frees it */
} nsd_edge_sink;

static inline uint64_t nsd_final_id(const nsd_edge_sink *sink, uint64_t id)
{
    return id & NSD_RIGHT_SIDE ? (id ^ NSD_RIGHT_SIDE) + sink->right_offset : id;
}

/* The option in use that only an edge list can have, or NULL. */
static inline const char *nsd_column_option(const nsd_graph_options *options)
{
    if (options->columns)
        return "--columns";
    return options->weights && strcasecmp(options->weights, "auto") != 0 ? "--weights COLUMN"
                                                                         : NULL;
}

/* Reads the format that the options name, or else the one that the file has. */
nsd_status nsd_read_text_graph(nsd_lines *lines, nsd_edge_sink *sink);

/* Each test looks at the current line, and each reader starts there. */
bool nsd_is_matrix_market(const nsd_lines *lines);
nsd_status nsd_read_matrix_market(nsd_lines *lines, nsd_edge_sink *sink);
bool nsd_is_dimacs(const nsd_lines *lines);
nsd_status nsd_read_dimacs(nsd_lines *lines, nsd_edge_sink *sink);
bool nsd_is_konect(const nsd_lines *lines);
nsd_status nsd_read_konect(nsd_lines *lines, nsd_edge_sink *sink);
bool nsd_may_be_metis(const nsd_lines *lines);
nsd_status nsd_read_metis(nsd_lines *lines, nsd_edge_sink *sink);

enum {
    NSD_KRONECKER_EDGES = 16 /* drawn for each vertex */
};

/* One of those draws, which may be a loop or a repeat. */
void nsd_kronecker_edge(uint64_t seed, unsigned scale, uint64_t number, uint64_t ends[2]);

bool nsd_is_kronecker(const char *source);
nsd_status nsd_generate_kronecker(const char *source, nsd_edge_sink *sink);

#endif
