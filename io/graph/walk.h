/* The host side of BFS and connected components, independent of how the edges reach the device.
 * cl/io/walk.clh is the device side.
 */
#ifndef NSD_GRAPH_WALK_H
#define NSD_GRAPH_WALK_H

#include "host/runtime/commands.h"
#include "io/graph/csr.h"

enum {
    NSD_WALK_PARAMETERS = 5
};

/* Matches walk_round in cl/io/walk.clh. */
typedef struct {
    cl_uint vertices, list_room;
    cl_uint level; /* of the vertices whose edges are visited; UINT32_MAX joins components */
    cl_uint listed;
} nsd_walk_round;

/* Visits the edges of tasks 0 to `count` - 1, with a kernel whose first arguments are `args`. */
typedef nsd_status (*nsd_edge_pass)(void *context, const nsd_arg *args, uint64_t count);

typedef struct {
    nsd_device *device;
    const nsd_csr *csr;
    nsd_edge_pass pass;
    void *context;
    uint64_t tasks;
    nsd_buffer *offsets, *owners, *marks, *lists;
    cl_kernel start;
    nsd_walk_round round;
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

#endif
