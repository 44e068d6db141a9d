#include "io/graph/walk.h"

#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    MIN_LIST_ROOM = 1024,
    /* One work-group visits this many short pieces in about the time of a wide round's launch. */
    MAX_NARROW_FRONTIER = 4096,
    /* Narrow rounds start this short and double, so that the caller can see how paging goes. */
    MIN_ROUND_LEVELS = 16
};

_Static_assert(HEAD_WORDS == NSD_CSR_HEAD_WORDS, "the kernels skip the file's header");

nsd_status nsd_walk_create(nsd_device *device, const nsd_csr *csr, nsd_edge_pass pass,
                           void *context, nsd_walk *walk)
{
    const uint64_t vertices = csr->vertices;
    const uint64_t tasks = vertices + (HEAD_WORDS + csr->target_count) / PIECE_EDGES;
    /* A frontier that overflows its list is found by scanning all tasks, in the file's order. */
    const size_t list_room = nsd_max(tasks / 64, MIN_LIST_ROOM);
    *walk = (nsd_walk){.device = device,
                       .csr = csr,
                       .pass = pass,
                       .context = context,
                       .tasks = tasks,
                       .round = {.vertices = (cl_uint)vertices, .list_room = (cl_uint)list_room},
                       .max_frontier = (cl_uint)nsd_min(list_room, MAX_NARROW_FRONTIER)};
    NSD_REQUIRE(tasks < UINT32_MAX, NSD_UNSUPPORTED, "the graph has too many edges to traverse");
    NSD_TRY(nsd_device_require_room(device, 12 * vertices + 4 * tasks + 8 * list_room,
                                    nsd_max(8 * vertices, 4 * tasks), "the graph's vertices"));
    NSD_TRY(
        nsd_csr_upload(&csr->offsets, (vertices + 1) * sizeof(cl_ulong), device, &walk->offsets));
    NSD_TRY(nsd_buffer_create(device, tasks * sizeof(cl_uint), &walk->owners));
    NSD_TRY(nsd_buffer_create(device, vertices * sizeof(cl_uint), &walk->marks));
    NSD_TRY(nsd_buffer_create(device, sizeof(walk_findings) + 2 * list_room * sizeof(cl_uint),
                              &walk->lists));
    return nsd_kernel_build(device, "#include <nearside/io/walk_start.cl>", NULL, "start_walk",
                            &walk->start);
}

void nsd_walk_destroy(nsd_walk *walk)
{
    nsd_release_kernel(walk->start);
    nsd_buffer_destroy(walk->offsets);
    nsd_buffer_destroy(walk->owners);
    nsd_buffer_destroy(walk->marks);
    nsd_buffer_destroy(walk->lists);
    free(walk->levels);
}

static nsd_status mark_start(void *context, nsd_round_kind kind, const nsd_arg *args,
                             uint64_t count)
{
    (void)kind;
    const nsd_walk *walk = context;
    const size_t group_size = nsd_min(64, walk->device->info.max_group_size);
    NSD_TRY(nsd_set_args(walk->start, 0, args, NSD_WALK_PARAMETERS));
    return nsd_kernel_launch(walk->device, walk->start, nsd_divide_up(count, group_size),
                             group_size);
}

/* Starts from the counters in `walk->findings`, and leaves the results there. */
static nsd_status run_round(nsd_walk *walk, nsd_edge_pass pass, void *context, uint64_t count)
{
    walk_counters *counters = &walk->findings.counters;
    const size_t result_bytes = sizeof *counters + counters->max_levels * sizeof(cl_uint);
    cl_mem offsets = nsd_buffer_mem(walk->offsets), owners = nsd_buffer_mem(walk->owners);
    cl_mem marks = nsd_buffer_mem(walk->marks), lists = nsd_buffer_mem(walk->lists);
    const nsd_arg args[NSD_WALK_PARAMETERS] = {NSD_ARG(offsets), NSD_ARG(owners), NSD_ARG(marks),
                                               NSD_ARG(lists), NSD_ARG(walk->round)};
    NSD_TRY(nsd_enqueue_write(walk->device, lists, 0, sizeof *counters, counters, NULL));
    nsd_status status =
        pass(context, counters->max_levels ? NSD_NARROW_ROUND : NSD_WIDE_ROUND, args, count);
    if (status == NSD_OK)
        status = nsd_buffer_read(walk->lists, 0, result_bytes, &walk->findings);
    if (status != NSD_OK) {
        clFinish(walk->device->queue); /* the write may still be reading the counters */
        return status;
    }
    NSD_REQUIRE(!counters->damaged, NSD_BAD_DATA, "%s is damaged: an edge leads to no vertex",
                walk->csr->targets.path);
    return NSD_OK;
}

static nsd_status run_wide_round(nsd_walk *walk, uint64_t count)
{
    walk->findings.counters = (walk_counters){0};
    return run_round(walk, walk->pass, walk->context, count);
}

static nsd_status start(nsd_walk *walk, cl_uint level, uint64_t source)
{
    const cl_uint vertex = (cl_uint)source;
    walk->round.level = level;
    walk->round.listed = false;
    walk->findings.counters = (walk_counters){0};
    NSD_TRY(nsd_set_args(walk->start, NSD_WALK_PARAMETERS, &NSD_ARG(vertex), 1));
    return run_round(walk, mark_start, walk, walk->csr->vertices);
}

static nsd_status add_level(nsd_walk *walk, uint64_t vertices)
{
    if (vertices == 0)
        return NSD_OK;
    if (walk->level_count == walk->level_capacity) {
        const size_t capacity = 2 * walk->level_capacity + 16;
        uint64_t *levels = realloc(walk->levels, capacity * sizeof *levels);
        NSD_REQUIRE_MEMORY(levels);
        walk->levels = levels;
        walk->level_capacity = capacity;
    }
    walk->levels[walk->level_count++] = vertices;
    return NSD_OK;
}

/* Both visit from the last level on. `frontier` is its number of tasks, and is updated. */

static nsd_status visit_one_level(nsd_walk *walk, unsigned *frontier)
{
    NSD_TRY(run_wide_round(walk, walk->round.listed ? *frontier : walk->tasks));
    *frontier = walk->findings.counters.listed;
    return add_level(walk, walk->findings.counters.found);
}

static nsd_status visit_narrow_levels(nsd_walk *walk, unsigned *frontier)
{
    walk_counters *counters = &walk->findings.counters;
    const size_t max_levels =
        nsd_min(nsd_max(walk->level_count, MIN_ROUND_LEVELS), MAX_ROUND_LEVELS);
    *counters = (walk_counters){.frontier = *frontier,
                                .max_frontier = walk->max_frontier,
                                .max_levels = (unsigned)max_levels};
    NSD_TRY(run_round(walk, walk->pass, walk->context, 1));
    NSD_REQUIRE(counters->levels > 0 && counters->levels <= max_levels, NSD_BAD_DATA,
                "the device gave a wrong count of a search's levels");
    *frontier = counters->frontier;
    for (unsigned i = 0; i < counters->levels; i++)
        NSD_TRY(add_level(walk, walk->findings.found_by_level[i]));
    return NSD_OK;
}

nsd_status nsd_walk_bfs(nsd_walk *walk, uint64_t source)
{
    walk->level_count = 0;
    NSD_TRY(start(walk, 0, source));
    NSD_TRY(add_level(walk, walk->findings.counters.found));
    for (unsigned frontier = walk->findings.counters.listed; frontier > 0;) {
        walk->round.level = (unsigned)walk->level_count - 1;
        walk->round.listed = frontier <= walk->round.list_room;
        NSD_TRY(frontier <= walk->max_frontier ? visit_narrow_levels(walk, &frontier)
                                               : visit_one_level(walk, &frontier));
    }
    return NSD_OK;
}

/* Each successful union lowers the number of components by one. */
nsd_status nsd_walk_components(nsd_walk *walk, uint64_t *components)
{
    NSD_TRY(start(walk, JOINING, 0));
    NSD_TRY(run_wide_round(walk, walk->tasks));
    *components = walk->csr->vertices - walk->findings.counters.found;
    return NSD_OK;
}

const char *nsd_visit_kernel(nsd_round_kind kind)
{
    return kind == NSD_NARROW_ROUND ? "visit_narrow" : "visit_paged";
}

/* A narrow round never waits for a page, and has a large group because it has only one. */
nsd_job_options nsd_visit_options(const nsd_device *device, nsd_round_kind kind)
{
    const bool narrow = kind == NSD_NARROW_ROUND;
    return (nsd_job_options){.size = sizeof(nsd_job_options),
                             .group_size = narrow ? 16 * (size_t)device->traits.simd_width : 0,
                             .state_bytes = 16,
                             .patience = narrow ? 1 : 0};
}

const nsd_schedule *nsd_visit_schedule(nsd_round_kind kind)
{
    static const nsd_schedule plain = {.size = sizeof plain, .policy = NSD_PLAIN};
    return kind == NSD_NARROW_ROUND ? &plain : NULL;
}

nsd_status nsd_visit_set_args(nsd_job *job, const nsd_arg *args)
{
    for (unsigned i = 0; i < NSD_WALK_PARAMETERS; i++)
        NSD_TRY(nsd_job_set_arg(job, i, args[i].size, args[i].value));
    return NSD_OK;
}
