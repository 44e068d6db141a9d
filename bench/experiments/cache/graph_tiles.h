/* Traversals without the cache, as baselines. They do the work of io/graph/walk.c, with a launch
 * or more for each level.
 *
 * Tiling reads only the blocks of the file in which the frontier has edges, and packs them into
 * tiles. Two threads take turns at the tiles: each submits all of a tile's reads to its ring at
 * once, copies the tile to the device and launches the tasks that fall into it. */
#ifndef NSD_EXPERIMENTS_CACHE_GRAPH_TILES_H
#define NSD_EXPERIMENTS_CACHE_GRAPH_TILES_H

#include "bench/experiments/cache/host_graph.h"
#include "bench/experiments/cache/suite.h"
#include "io/graph/walk.h"

typedef struct graph_tiles graph_tiles;

/* The tiles take up to `memory_bytes` on the device; 0 puts all the edges there once instead. The
 * caller destroys them after a failure too. */
nsd_status graph_tiles_create(nsd_device *device, const host_graph *graph, size_t memory_bytes,
                              graph_tiles **tiles);
void graph_tiles_destroy(graph_tiles *tiles);

nsd_walk *graph_tiles_walk(graph_tiles *tiles);

/* Since the last call. */
uint64_t graph_tiles_take_bytes_read(graph_tiles *tiles);

#endif
