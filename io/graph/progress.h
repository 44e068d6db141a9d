/* Tells the caller how far the work on a graph has come. */
#ifndef NSD_GRAPH_PROGRESS_H
#define NSD_GRAPH_PROGRESS_H

#include <nearside/graph.h>

/* `options` may be NULL. */
static inline void nsd_report_progress(const nsd_graph_options *options, const char *doing,
                                       double fraction)
{
    if (options && options->progress)
        options->progress(options->progress_context, doing, fraction);
}

#endif
