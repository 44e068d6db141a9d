/* The public traversals: those of walk.c, with the edges read through the page cache. */
#include "host/runtime/error.h"
#include "io/graph/check.h"
#include "io/graph/graph.h"
#include "io/graph/walk.h"

#include <stdlib.h>

struct nsd_traversal {
    nsd_cache *cache;
    nsd_array *edges;
    nsd_job *job;
    nsd_walk walk;
};

static nsd_status visit_through_cache(void *context, const nsd_arg *args, uint64_t count)
{
    const nsd_traversal *traversal = context;
    for (unsigned i = 0; i < NSD_WALK_PARAMETERS; i++)
        NSD_TRY(nsd_job_set_arg(traversal->job, i, args[i].size, args[i].value));
    return nsd_cache_run(traversal->cache, traversal->job, count, NULL);
}

static nsd_status set_up(nsd_traversal *traversal, nsd_device *device, const nsd_csr *csr)
{
    const nsd_job_options options = {.size = sizeof options, .state_bytes = NSD_VISIT_STATE_BYTES};
    NSD_TRY(nsd_check_traversal(device, nsd_cache_get_info(traversal->cache)->mode));
    NSD_TRY(nsd_walk_create(device, csr, visit_through_cache, traversal, &traversal->walk));
    NSD_TRY(nsd_array_open(traversal->cache, csr->targets.path, NULL, &traversal->edges));
    NSD_TRY(nsd_cache_create_job(traversal->cache, NSD_VISIT_SOURCE, NSD_VISIT_KERNEL, &options,
                                 &traversal->job));
    return nsd_job_set_array(traversal->job, NSD_WALK_PARAMETERS, traversal->edges);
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
    nsd_job_destroy(traversal->job);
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
    NSD_TRY(nsd_walk_bfs(&traversal->walk, vertex));
    *levels = traversal->walk.levels;
    *level_count = traversal->walk.level_count;
    return NSD_OK;
}

nsd_status nsd_traversal_components(nsd_traversal *traversal, uint64_t *components)
{
    NSD_REQUIRE_GIVEN(traversal && components);
    return nsd_walk_components(&traversal->walk, components);
}
