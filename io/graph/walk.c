#include "io/graph/walk.h"

#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

/* These three match cl/io/walk.clh. */
enum {
    PIECE_EDGES = 64
};

#define JOINING UINT32_MAX

typedef struct {
    cl_uint found, listed, damaged, padding;
} findings;

static nsd_status upload_offsets(const nsd_walk *walk)
{
    enum {
        WINDOW_WORDS = 1 << 17
    };
    uint64_t *window = malloc(WINDOW_WORDS * sizeof *window);
    NSD_REQUIRE_MEMORY(window);
    nsd_status status = NSD_OK;
    const uint64_t total = walk->csr->vertices + 1;
    for (uint64_t first = 0; first < total && status == NSD_OK; first += WINDOW_WORDS) {
        const size_t count = nsd_min(WINDOW_WORDS, total - first);
        status = nsd_csr_read(&walk->csr->offsets, first, count, window);
        if (status == NSD_OK)
            status = nsd_buffer_write(walk->offsets, first * sizeof *window, count * sizeof *window,
                                      window);
    }
    free(window);
    return status;
}

nsd_status nsd_walk_create(nsd_device *device, const nsd_csr *csr, nsd_edge_pass pass,
                           void *context, nsd_walk *walk)
{
    const uint64_t vertices = csr->vertices, tasks = vertices + csr->target_count / PIECE_EDGES;
    /* A frontier that overflows its list is found by scanning all tasks, in the file's order. */
    const size_t list_room = nsd_max(tasks / 64, 64);
    *walk = (nsd_walk){.device = device,
                       .csr = csr,
                       .pass = pass,
                       .context = context,
                       .tasks = tasks,
                       .round = {.vertices = (cl_uint)vertices, .list_room = (cl_uint)list_room}};
    NSD_REQUIRE(tasks < UINT32_MAX, NSD_UNSUPPORTED, "the graph has too many edges to traverse");
    NSD_TRY(nsd_device_require_room(device, 12 * vertices + 4 * tasks + 8 * list_room,
                                    nsd_max(8 * vertices, 4 * tasks), "the graph's vertices"));
    NSD_TRY(nsd_buffer_create(device, (vertices + 1) * sizeof(cl_ulong), &walk->offsets));
    NSD_TRY(nsd_buffer_create(device, tasks * sizeof(cl_uint), &walk->owners));
    NSD_TRY(nsd_buffer_create(device, vertices * sizeof(cl_uint), &walk->marks));
    NSD_TRY(nsd_buffer_create(device, sizeof(findings) + 2 * list_room * sizeof(cl_uint),
                              &walk->lists));
    NSD_TRY(nsd_kernel_build(device, "#include <nearside/io/walk_start.cl>", NULL, "start_walk",
                             &walk->start));
    return upload_offsets(walk);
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

static nsd_status mark_start(void *context, const nsd_arg *args, uint64_t count)
{
    const nsd_walk *walk = context;
    const size_t group_size = nsd_min(64, walk->device->info.max_group_size);
    NSD_TRY(nsd_set_args(walk->start, 0, args, NSD_WALK_PARAMETERS));
    return nsd_kernel_launch(walk->device, walk->start, nsd_divide_up(count, group_size),
                             group_size);
}

static nsd_status run_round(const nsd_walk *walk, nsd_edge_pass pass, void *context, uint64_t count,
                            findings *found)
{
    static const findings nothing;
    cl_mem offsets = nsd_buffer_mem(walk->offsets), owners = nsd_buffer_mem(walk->owners);
    cl_mem marks = nsd_buffer_mem(walk->marks), lists = nsd_buffer_mem(walk->lists);
    const nsd_arg args[NSD_WALK_PARAMETERS] = {NSD_ARG(offsets), NSD_ARG(owners), NSD_ARG(marks),
                                               NSD_ARG(lists), NSD_ARG(walk->round)};
    NSD_TRY(nsd_enqueue_write(walk->device, lists, 0, sizeof nothing, &nothing, NULL));
    NSD_TRY(pass(context, args, count));
    NSD_TRY(nsd_buffer_read(walk->lists, 0, sizeof *found, found));
    NSD_REQUIRE(!found->damaged, NSD_BAD_DATA, "%s is damaged: an edge leads to no vertex",
                walk->csr->targets.path);
    return NSD_OK;
}

static nsd_status start(nsd_walk *walk, cl_uint level, uint64_t source, findings *found)
{
    const cl_uint vertex = (cl_uint)source;
    walk->round.level = level;
    walk->round.listed = false;
    NSD_TRY(nsd_set_args(walk->start, NSD_WALK_PARAMETERS, &NSD_ARG(vertex), 1));
    return run_round(walk, mark_start, walk, walk->csr->vertices, found);
}

static nsd_status add_level(nsd_walk *walk, uint64_t vertices)
{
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

nsd_status nsd_walk_bfs(nsd_walk *walk, uint64_t source)
{
    findings last;
    walk->level_count = 0;
    NSD_TRY(start(walk, 0, source, &last));
    for (; last.found > 0; walk->round.level++) {
        NSD_TRY(add_level(walk, last.found));
        walk->round.listed = last.listed <= walk->round.list_room;
        NSD_TRY(run_round(walk, walk->pass, walk->context,
                          walk->round.listed ? last.listed : walk->tasks, &last));
    }
    return NSD_OK;
}

/* Each successful union lowers the number of components by one. */
nsd_status nsd_walk_components(nsd_walk *walk, uint64_t *components)
{
    findings joins;
    NSD_TRY(start(walk, JOINING, 0, &joins));
    NSD_TRY(run_round(walk, walk->pass, walk->context, walk->tasks, &joins));
    *components = walk->csr->vertices - joins.found;
    return NSD_OK;
}
