/* The contents of an open graph, for the library and the benchmarks. */
#ifndef NSD_GRAPH_GRAPH_H
#define NSD_GRAPH_GRAPH_H

#include "io/graph/csr.h"

#include <nearside/graph.h>

struct nsd_graph {
    nsd_graph_info info;
    nsd_csr csr;   /* symmetric, with each vertex's neighbours rising */
    char *scratch; /* the folder that holds it, if it is a temporary conversion */
};

/* convert.c */

bool nsd_source_is_csr(const char *source, const nsd_graph_options *options);

/* Writes the files of `stem`. Sets the info's format, source_bytes and warning; the caller frees
 * the warning, even after a failure. */
nsd_status nsd_graph_convert(const char *source, const char *stem, const nsd_graph_options *options,
                             nsd_graph_info *info);

#endif
