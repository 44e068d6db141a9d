/* The graph is a tree of known levels with extra edges inside one, and then pairs that stand alone.
 * Its root has more edges than a task takes, and its first level overflows a frontier's list. The
 * second level takes a wide round with a list, and those after it share a narrow round. */
#include "io/graph/check.h"

#include "host/paging/check.h"
#include "host/runtime/error.h"
#include "io/graph/walk.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAIRS = 170, /* the first vertex after the tree */
    VERTICES = 200,
    COMPONENTS = 1 + (VERTICES - PAIRS) / 2,
    LIST_ROOM = 64,
    MAX_FRONTIER = 32
};

static const uint64_t level_sizes[] = {1, 90, 45, 20, 10, 4};

typedef struct {
    nsd_device *device;
    nsd_paging_mode mode;
    uint64_t targets[NSD_CSR_HEAD_WORDS + 4 * VERTICES];
    nsd_csr csr;
    nsd_pager *pager;
    nsd_job *jobs[NSD_ROUND_KINDS];
    nsd_walk walk;
} traversal_check;

static bool are_joined(unsigned low, unsigned high)
{
    if (high <= level_sizes[1])
        return low == 0 || low == high - 1;
    for (uint64_t level = 2, end = 1 + level_sizes[1]; level < NSD_COUNT_OF(level_sizes); level++)
        if (high < (end += level_sizes[level]))
            return low == high - level_sizes[level - 1];
    return low == high - 1 && high % 2 == 1;
}

/* A walk reads its offsets from a file. This one is in memory, since no folder may be writable. */
static nsd_status make_graph(traversal_check *check)
{
    static char name[] = "the check's graph";
    uint64_t offsets[NSD_CSR_HEAD_WORDS + VERTICES + 1] = {0};
    nsd_csr *csr = &check->csr;
    *csr = (nsd_csr){.offsets = {.path = name, .plain = memfd_create("graph", MFD_CLOEXEC)},
                     .targets.path = name,
                     .vertices = VERTICES};
    for (unsigned from = 0; from < VERTICES; from++) {
        for (unsigned to = 0; to < VERTICES; to++)
            if (to != from && (to < from ? are_joined(to, from) : are_joined(from, to)))
                check->targets[NSD_CSR_HEAD_WORDS + csr->target_count++] = to;
        offsets[NSD_CSR_HEAD_WORDS + from + 1] = csr->target_count;
    }
    NSD_REQUIRE(csr->offsets.plain >= 0 &&
                    write(csr->offsets.plain, offsets, sizeof offsets) == sizeof offsets,
                NSD_IO_ERROR, "cannot make the self-check's graph: %s", strerror(errno));
    return NSD_OK;
}

static nsd_status visit(void *context, nsd_round_kind kind, const nsd_arg *args, uint64_t count)
{
    const traversal_check *check = context;
    NSD_REQUIRE(check->walk.level_count <= NSD_COUNT_OF(level_sizes), NSD_BAD_DATA,
                "a search found too many levels");
    NSD_TRY(nsd_visit_set_args(check->jobs[kind], args));
    const nsd_status status =
        nsd_pager_run(check->pager, check->jobs[kind], count, nsd_visit_schedule(kind));
    /* A right kernel makes no access out of range. */
    return status == NSD_BAD_ARGUMENT ? NSD_BAD_DATA : status;
}

static nsd_status walk_and_compare(traversal_check *check)
{
    nsd_walk *walk = &check->walk;
    nsd_space *edges;
    uint64_t components = 0;
    NSD_TRY(make_graph(check));
    NSD_TRY(nsd_tiny_pager_create(check->device, check->mode, check->targets, sizeof check->targets,
                                  &check->pager, &edges));
    for (nsd_round_kind kind = 0; kind < NSD_ROUND_KINDS; kind++) {
        const nsd_job_options options = nsd_visit_options(check->device, kind);
        NSD_TRY(nsd_pager_create_job(check->pager, NSD_VISIT_SOURCE, nsd_visit_kernel(kind),
                                     &options, &check->jobs[kind]));
        NSD_TRY(nsd_space_set_arg(edges, check->jobs[kind], NSD_WALK_PARAMETERS));
    }
    NSD_TRY(nsd_walk_create(check->device, &check->csr, visit, check, walk));
    walk->round.list_room = LIST_ROOM;
    walk->max_frontier = MAX_FRONTIER;
    NSD_TRY(nsd_walk_bfs(walk, 0));
    NSD_REQUIRE(walk->level_count == NSD_COUNT_OF(level_sizes) &&
                    memcmp(walk->levels, level_sizes, sizeof level_sizes) == 0,
                NSD_BAD_DATA, "a search found wrong levels");
    NSD_TRY(nsd_walk_components(walk, &components));
    NSD_REQUIRE(components == COMPONENTS, NSD_BAD_DATA, "%ju components were found instead of %d",
                (uintmax_t)components, COMPONENTS);
    return NSD_OK;
}

static nsd_status run_check(void *context)
{
    traversal_check *check = context;
    const nsd_status status = walk_and_compare(check);
    nsd_walk_destroy(&check->walk);
    for (nsd_round_kind kind = 0; kind < NSD_ROUND_KINDS; kind++)
        nsd_job_destroy(check->jobs[kind]);
    nsd_pager_destroy(check->pager);
    if (check->csr.offsets.plain >= 0)
        close(check->csr.offsets.plain);
    return status;
}

nsd_status nsd_check_traversal(nsd_device *device, nsd_paging_mode mode)
{
    traversal_check check = {.device = device, .mode = mode};
    return nsd_self_check_paged(device, mode, "the graph traversals",
                                "#include <nearside/io/walk_start.cl>\n" NSD_VISIT_SOURCE,
                                run_check, &check);
}
