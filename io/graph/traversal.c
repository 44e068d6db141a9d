/* The public traversals: those of walk.c, with the edges read through the page cache. */
#include "host/runtime/error.h"
#include "io/graph/check.h"
#include "io/graph/graph.h"
#include "io/graph/walk.h"

#include <stdlib.h>

enum {
    /* A disk reads about this much in the time of a launch and one miss. */
    BYTES_PER_STALL = 256 << 10
};

struct nsd_traversal {
    nsd_cache *cache;
    nsd_array *edges;
    nsd_job *jobs[NSD_ROUND_KINDS];
    nsd_walk walk;
    uint64_t prefetch_at; /* the cache's count of launches, or UINT64_MAX for never */
};

/* A deep search misses a few pages at a time. Once that has cost as much as reading all the edges
 * would, it reads them all, if they fit. */
static void plan_prefetch(nsd_traversal *traversal)
{
    const nsd_cache_info *cache = nsd_cache_get_info(traversal->cache);
    const uint64_t bytes = nsd_array_get_info(traversal->edges)->bytes;
    traversal->prefetch_at =
        bytes <= cache->bytes ? cache->pages->launches + bytes / BYTES_PER_STALL : UINT64_MAX;
}

static nsd_status prefetch_if_due(nsd_traversal *traversal)
{
    if (nsd_cache_get_info(traversal->cache)->pages->launches <= traversal->prefetch_at)
        return NSD_OK;
    traversal->prefetch_at = UINT64_MAX;
    return nsd_array_prefetch(traversal->edges, 0, nsd_array_get_info(traversal->edges)->bytes);
}

static nsd_status visit_through_cache(void *context, nsd_round_kind kind, const nsd_arg *args,
                                      uint64_t count)
{
    nsd_traversal *traversal = context;
    NSD_TRY(prefetch_if_due(traversal));
    NSD_TRY(nsd_visit_set_args(traversal->jobs[kind], args));
    return nsd_cache_run(traversal->cache, traversal->jobs[kind], count, nsd_visit_schedule(kind));
}

static nsd_status set_up(nsd_traversal *traversal, nsd_device *device, const nsd_csr *csr)
{
    NSD_TRY(nsd_check_traversal(device, nsd_cache_get_info(traversal->cache)->mode));
    NSD_TRY(nsd_walk_create(device, csr, visit_through_cache, traversal, &traversal->walk));
    NSD_TRY(nsd_array_open(traversal->cache, csr->targets.path, NULL, &traversal->edges));
    for (nsd_round_kind kind = 0; kind < NSD_ROUND_KINDS; kind++) {
        const nsd_job_options options = nsd_visit_options(device, kind);
        NSD_TRY(nsd_cache_create_job(traversal->cache, NSD_VISIT_SOURCE, nsd_visit_kernel(kind),
                                     &options, &traversal->jobs[kind]));
        NSD_TRY(nsd_job_set_array(traversal->jobs[kind], NSD_WALK_PARAMETERS, traversal->edges));
    }
    return NSD_OK;
}

nsd_status nsd_traversal_create(nsd_device *device, nsd_cache *cache, const nsd_graph *graph,
                                nsd_traversal **traversal)
{
    NSD_REQUIRE_GIVEN(traversal);
    *traversal = NULL;
    NSD_REQUIRE_GIVEN(device && cache && graph);
    nsd_traversal *made = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    made->cache = cache;
    const nsd_status status = set_up(made, device, &graph->csr);
    if (status == NSD_OK)
        *traversal = made;
    else
        nsd_traversal_destroy(made);
    return status;
}

void nsd_traversal_destroy(nsd_traversal *traversal)
{
    if (!traversal)
        return;
    for (nsd_round_kind kind = 0; kind < NSD_ROUND_KINDS; kind++)
        nsd_job_destroy(traversal->jobs[kind]);
    nsd_array_close(traversal->edges);
    nsd_walk_destroy(&traversal->walk);
    free(traversal);
}

nsd_array *nsd_traversal_edges(const nsd_traversal *traversal)
{
    return traversal->edges;
}

nsd_status nsd_traversal_bfs(nsd_traversal *traversal, uint64_t source, const uint64_t **levels,
                             size_t *level_count)
{
    NSD_REQUIRE_GIVEN(traversal && levels && level_count);
    uint64_t vertex = 0;
    NSD_TRY(nsd_csr_vertex_of(traversal->walk.csr, source, &vertex));
    plan_prefetch(traversal);
    NSD_TRY(nsd_walk_bfs(&traversal->walk, vertex));
    *levels = traversal->walk.levels;
    *level_count = traversal->walk.level_count;
    return NSD_OK;
}

nsd_status nsd_traversal_components(nsd_traversal *traversal, uint64_t *components)
{
    NSD_REQUIRE_GIVEN(traversal && components);
    traversal->prefetch_at = UINT64_MAX;
    return nsd_walk_components(&traversal->walk, components);
}
