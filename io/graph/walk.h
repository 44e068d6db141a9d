/* The host side of BFS and connected components, independent of how the edges reach the device.
 * cl/io/walk.clh is the device side.
 */
#ifndef NSD_GRAPH_WALK_H
#define NSD_GRAPH_WALK_H

#include "cl/io/protocol.clh"
#include "host/runtime/commands.h"
#include "io/graph/csr.h"

enum {
    NSD_WALK_PARAMETERS = 5
};

typedef enum {
    NSD_WIDE_ROUND,   /* visits the edges of tasks 0 to `count` - 1 */
    NSD_NARROW_ROUND, /* one task, in which a work-group visits many levels with short lists */
    NSD_ROUND_KINDS
} nsd_round_kind;

/* Runs a round, with a kernel whose first arguments are `args`. */
typedef nsd_status (*nsd_edge_pass)(void *context, nsd_round_kind kind, const nsd_arg *args,
                                    uint64_t count);

typedef struct {
    nsd_device *device;
    const nsd_csr *csr;
    nsd_edge_pass pass;
    void *context;
    uint64_t tasks;
    nsd_buffer *offsets, *owners, *marks, *lists;
    cl_kernel start;
    walk_round round;      /* its `list_room` may be lowered */
    unsigned max_frontier; /* the longest list of a narrow round; 0 if `pass` has no such rounds */
    walk_findings findings;
    uint64_t *levels;
    size_t level_count, level_capacity;
} nsd_walk;

/* Destroy the walk after a failure too. */
nsd_status nsd_walk_create(nsd_device *device, const nsd_csr *csr, nsd_edge_pass pass,
                           void *context, nsd_walk *walk);
void nsd_walk_destroy(nsd_walk *walk);

/* Fills `levels`. `source` is a vertex index, not an id. */
nsd_status nsd_walk_bfs(nsd_walk *walk, uint64_t source);
nsd_status nsd_walk_components(nsd_walk *walk, uint64_t *components);

/* The jobs of cl/io/walk_paged.cl, by the kind of round. Their next argument is the edges' array.
 */

#define NSD_VISIT_SOURCE "#include <nearside/io/walk_paged.cl>"

const char *nsd_visit_kernel(nsd_round_kind kind);
nsd_job_options nsd_visit_options(const nsd_device *device, nsd_round_kind kind);
const nsd_schedule *nsd_visit_schedule(nsd_round_kind kind);
nsd_status nsd_visit_set_args(nsd_job *job, const nsd_arg *args);

#endif
