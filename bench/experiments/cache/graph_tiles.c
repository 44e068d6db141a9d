#include "bench/experiments/cache/graph_tiles.h"

#include "host/paging/coherence.h"
#include "io/cache/requests.h"
#include "io/graph/graph.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A disk reaches its bandwidth with reads of one block. */
    SKIP_BYTES = 64 << 10,
    SKIP_WORDS = SKIP_BYTES / sizeof(uint64_t),
    MAX_READ_BYTES = 1 << 20,
    TURNS = 2
};

#define UNUSED_BLOCK UINT32_MAX

struct graph_tiles {
    nsd_device *device;
    const host_graph *graph;
    nsd_walk walk;
    cl_kernel mark, visit;
    pthread_mutex_t launching;
    nsd_buffer *all_edges; /* NULL with tiles */

    nsd_file file;
    size_t blocks, tile_blocks;
    nsd_area buffers[TURNS];
    nsd_ring *rings[TURNS];
    uint64_t bytes_read;

    /* Of the current round. */
    uint64_t tasks;
    uint32_t *needed, needed_count; /* blocks, in order */
    uint32_t *places;               /* each block's place among those, or UNUSED_BLOCK */
    nsd_buffer *device_places;
};

static nsd_status launch(const graph_tiles *tiles, cl_kernel kernel, uint64_t items)
{
    const size_t group_size = nsd_min(256, nsd_device_get_info(tiles->device)->max_group_size);
    return nsd_kernel_launch(tiles->device, kernel, nsd_divide_up(items, group_size), group_size);
}

/* As the last parameter of visit_tile(). */
typedef struct {
    cl_uint first_task, end_task, first_place, place_count, skew;
} tile_range;

static nsd_status launch_visit(graph_tiles *tiles, cl_mem memory, tile_range range)
{
    cl_mem places = nsd_buffer_mem(tiles->device_places);
    const nsd_arg args[] = {NSD_ARG(places), NSD_ARG(memory), NSD_ARG(range)};
    pthread_mutex_lock(&tiles->launching);
    nsd_status status = nsd_set_args(tiles->visit, NSD_WALK_PARAMETERS, args, NSD_COUNT_OF(args));
    if (status == NSD_OK)
        status = launch(tiles, tiles->visit, range.end_task - range.first_task);
    pthread_mutex_unlock(&tiles->launching);
    return status;
}

/* The last task that begins at or before this word of the file. */
static cl_uint task_at(const host_graph *graph, uint64_t word)
{
    uint64_t low = 0;
    for (uint64_t high = graph->vertices; high - low > 1;) {
        const uint64_t middle = (low + high) / 2;
        *(HEAD_WORDS + graph->offsets[middle] <= word ? &low : &high) = middle;
    }
    return (cl_uint)(low + word / PIECE_EDGES);
}

static nsd_status read_tile(const graph_tiles *tiles, size_t turn, const uint32_t *blocks,
                            size_t count)
{
    const nsd_file *file = &tiles->file;
    nsd_request requests[NSD_MAX_REQUESTS], *last = NULL;
    size_t request_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t offset = (uint64_t)blocks[i] * SKIP_BYTES;
        if (!last || last->offset + last->bytes != offset || last->bytes == MAX_READ_BYTES) {
            last = &requests[request_count++];
            *last = (nsd_request){.descriptor = file->direct >= 0 ? file->direct : file->plain,
                                  .queues = true,
                                  .offset = offset,
                                  .memory = tiles->buffers[turn].host + i * SKIP_BYTES};
        }
        last->bytes += nsd_min(SKIP_BYTES, file->bytes - offset);
        last->padding = -last->bytes % BLOCK_BYTES;
    }
    nsd_perform_requests(tiles->rings[turn], requests, request_count);
    for (size_t i = 0; i < request_count; i++)
        NSD_REQUIRE(!requests[i].error, NSD_IO_ERROR, "cannot read %s: %s", file->path,
                    strerror(requests[i].error));
    return NSD_OK;
}

static nsd_status process_tile(graph_tiles *tiles, size_t turn, size_t first_place)
{
    const nsd_area *buffer = &tiles->buffers[turn];
    const uint32_t *blocks = tiles->needed + first_place;
    const size_t count = nsd_min(tiles->tile_blocks, tiles->needed_count - first_place);
    tile_range range = {0, (cl_uint)tiles->tasks, (cl_uint)first_place, (cl_uint)count,
                        (cl_uint)buffer->skew};
    if (!tiles->walk.round.listed) {
        const uint64_t last_word = ((uint64_t)blocks[count - 1] + 1) * SKIP_WORDS - 1;
        range.first_task = task_at(tiles->graph, (uint64_t)blocks[0] * SKIP_WORDS);
        range.end_task = (cl_uint)nsd_min(task_at(tiles->graph, last_word) + 1, tiles->tasks);
    }
    NSD_TRY(read_tile(tiles, turn, blocks, count));
    NSD_TRY(nsd_area_push(buffer, 0, count * SKIP_BYTES));
    NSD_TRY(launch_visit(tiles, buffer->memory, range));
    return nsd_device_finish(tiles->device);
}

static nsd_status process_turns(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    graph_tiles *tiles = context;
    for (size_t turn = begin; turn < end; turn++)
        for (size_t place = turn * tiles->tile_blocks; place < tiles->needed_count;
             place += TURNS * tiles->tile_blocks)
            NSD_TRY(process_tile(tiles, turn, place));
    return NSD_OK;
}

static nsd_status mark_blocks(const graph_tiles *tiles, const nsd_arg *args)
{
    const cl_uint unused = UNUSED_BLOCK, tasks = (cl_uint)tiles->tasks;
    const size_t bytes = tiles->blocks * sizeof unused;
    cl_mem places = nsd_buffer_mem(tiles->device_places);
    NSD_TRY(nsd_enqueue_fill(tiles->device, places, 0, bytes, NSD_ARG(unused), NULL));
    NSD_TRY(nsd_set_args(tiles->mark, 0, args, NSD_WALK_PARAMETERS));
    NSD_TRY(nsd_set_args(tiles->mark, NSD_WALK_PARAMETERS,
                         (const nsd_arg[]){NSD_ARG(places), NSD_ARG(tasks)}, 2));
    NSD_TRY(launch(tiles, tiles->mark, tasks));
    return nsd_buffer_read(tiles->device_places, 0, bytes, tiles->places);
}

static nsd_status visit(void *context, nsd_round_kind kind, const nsd_arg *args, uint64_t count)
{
    (void)kind;
    graph_tiles *tiles = context;
    const bool needs_all = tiles->walk.round.level == JOINING;
    NSD_TRY(nsd_set_args(tiles->visit, 0, args, NSD_WALK_PARAMETERS));
    if (tiles->all_edges)
        return launch_visit(tiles, nsd_buffer_mem(tiles->all_edges),
                            (tile_range){.end_task = (cl_uint)count});
    tiles->tasks = count;
    if (!needs_all)
        NSD_TRY(mark_blocks(tiles, args));
    tiles->needed_count = 0;
    for (uint32_t block = 0; block < tiles->blocks; block++)
        if (needs_all || tiles->places[block] != UNUSED_BLOCK) {
            tiles->places[block] = tiles->needed_count;
            tiles->needed[tiles->needed_count++] = block;
            tiles->bytes_read +=
                nsd_min(SKIP_BYTES, tiles->file.bytes - (uint64_t)block * SKIP_BYTES);
        }
    NSD_TRY(nsd_buffer_write(tiles->device_places, 0, tiles->blocks * sizeof *tiles->places,
                             tiles->places));
    return nsd_parallel_for(TURNS, 1, process_turns, tiles);
}

static nsd_status set_up_tiles(graph_tiles *tiles, size_t memory_bytes)
{
    nsd_coherence_mode coherence;
    NSD_TRY(nsd_coherence_mode_of(tiles->device, &coherence));
    NSD_TRY(nsd_file_open(tiles->walk.csr->targets.path, false, BLOCK_BYTES, &tiles->file));
    tiles->blocks = nsd_divide_up(tiles->file.bytes, SKIP_BYTES);
    tiles->tile_blocks = nsd_min(nsd_max(memory_bytes / TURNS / SKIP_BYTES, 1), NSD_MAX_REQUESTS);
    tiles->needed = calloc(tiles->blocks, sizeof *tiles->needed);
    tiles->places = calloc(tiles->blocks, sizeof *tiles->places);
    NSD_REQUIRE_MEMORY(tiles->needed && tiles->places);
    for (size_t turn = 0; turn < TURNS; turn++) {
        tiles->rings[turn] = nsd_ring_create();
        NSD_TRY(nsd_area_create(tiles->device,
                                coherence.kind == NSD_AREA_SVM ? coherence.kind : NSD_AREA_MIRRORED,
                                tiles->tile_blocks * SKIP_BYTES, true, &tiles->buffers[turn]));
    }
    return nsd_buffer_create(tiles->device, tiles->blocks * sizeof *tiles->places,
                             &tiles->device_places);
}

nsd_status graph_tiles_create(nsd_device *device, const host_graph *graph, size_t memory_bytes,
                              graph_tiles **tiles)
{
    static const char source[] = "#include <nearside/bench/cache/graph_tiles.cl>";
    char options[32];
    graph_tiles *made = *tiles = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (graph_tiles){.device = device, .graph = graph, .launching = PTHREAD_MUTEX_INITIALIZER};
    NSD_TRY(nsd_walk_create(device, &graph->opened->csr, visit, made, &made->walk));
    made->walk.max_frontier = 0;
    snprintf(options, sizeof options, "-DSKIP_WORDS=%d", SKIP_WORDS);
    NSD_TRY(nsd_kernel_build(device, source, options, "mark_blocks", &made->mark));
    NSD_TRY(nsd_kernel_build(device, source, options, "visit_tile", &made->visit));
    if (memory_bytes > 0)
        return set_up_tiles(made, memory_bytes);
    return nsd_graph_create_buffer(graph->opened, NSD_GRAPH_TARGETS, device, &made->all_edges);
}

void graph_tiles_destroy(graph_tiles *tiles)
{
    if (!tiles)
        return;
    for (size_t turn = 0; turn < TURNS; turn++) {
        nsd_area_destroy(&tiles->buffers[turn]);
        nsd_ring_destroy(tiles->rings[turn]);
    }
    nsd_walk_destroy(&tiles->walk);
    nsd_release_kernel(tiles->mark);
    nsd_release_kernel(tiles->visit);
    nsd_buffer_destroy(tiles->all_edges);
    nsd_buffer_destroy(tiles->device_places);
    nsd_file_close(&tiles->file);
    free(tiles->needed);
    free(tiles->places);
    free(tiles);
}

nsd_walk *graph_tiles_walk(graph_tiles *tiles)
{
    return &tiles->walk;
}

uint64_t graph_tiles_take_bytes_read(graph_tiles *tiles)
{
    const uint64_t bytes = tiles->bytes_read;
    tiles->bytes_read = 0;
    return bytes;
}
