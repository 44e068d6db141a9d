#include "bench/experiments/cache/tiles.h"

#include "host/paging/coherence.h"
#include "host/runtime/commands.h"
#include "io/cache/requests.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

nsd_status tiling_create(const cache_suite *suite, tiling *tiles)
{
    const size_t streams = tiles->inputs + (tiles->output_path != NULL);
    nsd_coherence_mode coherence;
    tiles->device = suite->device;
    tiles->tile_bytes = nsd_divide_up(tiles->memory_bytes / 2 / streams, BLOCK_BYTES) * BLOCK_BYTES;
    tiles->launching = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    NSD_TRY(nsd_coherence_mode_of(suite->device, &coherence));
    NSD_TRY(nsd_file_open(tiles->input_path, false, BLOCK_BYTES, &tiles->input));
    if (tiles->second_path)
        NSD_TRY(nsd_file_open(tiles->second_path, false, BLOCK_BYTES, &tiles->second));
    if (tiles->output_path)
        NSD_TRY(nsd_file_open(tiles->output_path, true, BLOCK_BYTES, &tiles->output));
    for (size_t i = 0; i < NSD_COUNT_OF(tiles->buffers); i++)
        NSD_TRY(nsd_area_create(suite->device,
                                coherence.kind == NSD_AREA_SVM ? coherence.kind : NSD_AREA_MIRRORED,
                                streams * tiles->tile_bytes, true, &tiles->buffers[i]));
    return cache_plain_kernel(suite, tiles->kernel_name, &tiles->kernel);
}

void tiling_destroy(tiling *tiles)
{
    nsd_release_kernel(tiles->kernel);
    nsd_area_destroy(&tiles->buffers[0]);
    nsd_area_destroy(&tiles->buffers[1]);
    nsd_file_close(&tiles->input);
    nsd_file_close(&tiles->second);
    nsd_file_close(&tiles->output);
}

nsd_status tiling_launch(tiling *tiles, cl_mem memory, size_t skew, uint64_t offset, size_t bytes)
{
    const size_t group_size = nsd_min(256, nsd_device_get_info(tiles->device)->max_group_size);
    const size_t items = tiles->item_bytes ? bytes / tiles->item_bytes : tiles->items;
    const cl_uint narrow_skew = (cl_uint)skew;
    pthread_mutex_lock(&tiles->launching);
    nsd_status status = NSD_SET_ARGS(tiles->kernel, NSD_ARG(memory), NSD_ARG(narrow_skew),
                                     NSD_ARG(tiles->tile_bytes), NSD_ARG(offset), NSD_ARG(bytes));
    if (status == NSD_OK)
        status = nsd_kernel_launch(tiles->device, tiles->kernel, nsd_divide_up(items, group_size),
                                   group_size);
    pthread_mutex_unlock(&tiles->launching);
    return status;
}

static nsd_status move(const nsd_file *file, bool writes, uint64_t offset, size_t bytes,
                       char *memory)
{
    nsd_request request = {.descriptor = file->direct >= 0 ? file->direct : file->plain,
                           .writes = writes,
                           .offset = offset,
                           .memory = memory,
                           .bytes = bytes,
                           .padding = -bytes % BLOCK_BYTES};
    nsd_perform_requests(NULL, &request, 1);
    NSD_REQUIRE(!request.error, NSD_IO_ERROR, "cannot %s %s: %s", writes ? "write" : "read",
                file->path, strerror(request.error));
    return NSD_OK;
}

static nsd_status process_tile(tiling *tiles, const nsd_area *buffer, uint64_t offset)
{
    const size_t bytes = nsd_min(tiles->tile_bytes, tiles->stream_bytes - offset);
    const size_t result = tiles->inputs * tiles->tile_bytes;
    for (size_t stream = 0; stream < tiles->inputs; stream++) {
        const bool apart = stream > 0 && tiles->second.path;
        NSD_TRY(move(apart ? &tiles->second : &tiles->input, false,
                     (stream - apart) * tiles->stream_bytes + offset, bytes,
                     buffer->host + stream * tiles->tile_bytes));
        NSD_TRY(nsd_area_push(buffer, stream * tiles->tile_bytes, bytes));
    }
    NSD_TRY(tiling_launch(tiles, buffer->memory, buffer->skew, offset, bytes));
    if (!tiles->output.path)
        return nsd_device_finish(tiles->device);
    NSD_TRY(nsd_area_pull(buffer, result, bytes));
    NSD_TRY(nsd_device_finish(tiles->device));
    return move(&tiles->output, true, offset, bytes, buffer->host + result);
}

static nsd_status process_turns(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    tiling *tiles = context;
    for (size_t turn = begin; turn < end; turn++)
        for (uint64_t offset = turn * tiles->tile_bytes; offset < tiles->stream_bytes;
             offset += 2 * tiles->tile_bytes)
            NSD_TRY(process_tile(tiles, &tiles->buffers[turn], offset));
    return NSD_OK;
}

nsd_status tiling_run(tiling *tiles)
{
    NSD_TRY(nsd_parallel_for(NSD_COUNT_OF(tiles->buffers), 1, process_turns, tiles));
    NSD_REQUIRE(!tiles->output.path || fdatasync(tiles->output.plain) == 0, NSD_IO_ERROR,
                "cannot write %s: %s", tiles->output.path, strerror(errno));
    return NSD_OK;
}
