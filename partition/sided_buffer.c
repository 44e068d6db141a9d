/* The host half of cl/partition/sides.clh. */
#include "host/runtime/buffer.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/sides.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAIR_BYTES = 2 * NSD_CHUNK_BYTES,
    PAIRS_PER_MAP_WORD = 16,
    PAIRS_PER_COPY = NSD_STAGING_BYTES / PAIR_BYTES
};

struct nsd_sided_buffer {
    nsd_buffer *memory;
    nsd_buffer *map;
    uint8_t *choice; /* for each pair, its chunk on side 0 */
    size_t bytes_per_side;
};

static nsd_status upload_map(nsd_device *device, size_t pairs, nsd_sided_buffer *buffer)
{
    const size_t count = pairs / PAIRS_PER_MAP_WORD + 1;
    cl_uint *words = calloc(count, sizeof *words);
    NSD_REQUIRE_MEMORY(words);
    for (size_t word = 0; word < count; word++)
        for (size_t bit = 0, pair = word * PAIRS_PER_MAP_WORD; bit < 32 && pair < pairs; bit++)
            words[word] |= (cl_uint)buffer->choice[pair++] << bit;
    const nsd_status status =
        nsd_buffer_create_from(device, count * sizeof *words, words, &buffer->map);
    free(words);
    return status;
}

static nsd_status place(nsd_device *device, nsd_sided_buffer *buffer)
{
    const size_t bytes = nsd_divide_up(2 * buffer->bytes_per_side, NSD_PAGE_BYTES) * NSD_PAGE_BYTES;
    const size_t pairs = bytes / PAIR_BYTES;
    NSD_TRY(nsd_buffer_create(device, bytes, &buffer->memory));
    buffer->choice = malloc(pairs);
    NSD_REQUIRE_MEMORY(buffer->choice);
    NSD_TRY(nsd_sides_sort_pairs(device, nsd_buffer_mem(buffer->memory), pairs, buffer->choice));
    return upload_map(device, pairs, buffer);
}

nsd_status nsd_sided_buffer_create(nsd_device *device, size_t bytes_per_side,
                                   nsd_sided_buffer **buffer)
{
    NSD_REQUIRE_GIVEN(buffer);
    *buffer = NULL;
    NSD_REQUIRE_GIVEN(device);
    NSD_REQUIRE(bytes_per_side <= SIZE_MAX / 4, NSD_OUT_OF_MEMORY, "no device holds %zu bytes",
                bytes_per_side);
    nsd_sided_buffer *made = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    made->bytes_per_side = bytes_per_side;
    const nsd_status status = place(device, made);
    if (status == NSD_OK)
        *buffer = made;
    else
        nsd_sided_buffer_destroy(made);
    return status;
}

void nsd_sided_buffer_destroy(nsd_sided_buffer *buffer)
{
    if (!buffer)
        return;
    nsd_buffer_destroy(buffer->memory);
    nsd_buffer_destroy(buffer->map);
    free(buffer->choice);
    free(buffer);
}

nsd_buffer *nsd_sided_buffer_memory(const nsd_sided_buffer *buffer)
{
    return buffer->memory;
}

cl_mem nsd_sided_buffer_mem(const nsd_sided_buffer *buffer)
{
    return buffer ? nsd_buffer_mem(buffer->memory) : NULL;
}

cl_mem nsd_sided_buffer_map(const nsd_sided_buffer *buffer)
{
    return buffer ? nsd_buffer_mem(buffer->map) : NULL;
}

size_t nsd_sided_buffer_locate(const nsd_sided_buffer *buffer, unsigned side, size_t offset)
{
    const size_t pair = offset / NSD_CHUNK_BYTES;
    return (2 * pair + (buffer->choice[pair] ^ side)) * NSD_CHUNK_BYTES + offset % NSD_CHUNK_BYTES;
}

/* A copy between the host and one side. Exactly one of `from` and `to` is set. */
typedef struct {
    unsigned side;
    size_t offset, end;
    const char *from;
    char *to;
    size_t done;
} side_copy;

/* The sides interleave, so whole pairs are copied: one large copy is faster than one for each
 * chunk. */
static nsd_status copy_some(const nsd_sided_buffer *buffer, side_copy *copy, char *staging)
{
    const size_t first = copy->offset / NSD_CHUNK_BYTES;
    const size_t pairs = nsd_min(nsd_divide_up(copy->end, NSD_CHUNK_BYTES) - first, PAIRS_PER_COPY);
    NSD_TRY(nsd_buffer_read(buffer->memory, first * PAIR_BYTES, pairs * PAIR_BYTES, staging));
    for (size_t pair = first; pair < first + pairs; pair++) {
        const size_t bytes = nsd_min(copy->end, (pair + 1) * NSD_CHUNK_BYTES) - copy->offset;
        char *staged = staging + (nsd_sided_buffer_locate(buffer, copy->side, copy->offset) -
                                  first * PAIR_BYTES);
        if (copy->to)
            memcpy(copy->to + copy->done, staged, bytes);
        else
            memcpy(staged, copy->from + copy->done, bytes);
        copy->offset += bytes;
        copy->done += bytes;
    }
    if (copy->to)
        return NSD_OK;
    return nsd_buffer_write(buffer->memory, first * PAIR_BYTES, pairs * PAIR_BYTES, staging);
}

static nsd_status copy_all(const nsd_sided_buffer *buffer, side_copy copy)
{
    NSD_REQUIRE(copy.side < 2 && copy.offset <= copy.end && copy.end <= buffer->bytes_per_side,
                NSD_BAD_ARGUMENT, "bytes %zu to %zu of side %u are outside a buffer of %zu a side",
                copy.offset, copy.end, copy.side, buffer->bytes_per_side);
    nsd_device *device = nsd_buffer_device(buffer->memory);
    const size_t pairs = nsd_divide_up(copy.end, NSD_CHUNK_BYTES) - copy.offset / NSD_CHUNK_BYTES;
    void *staging;
    NSD_TRY(nsd_staging_take(device, pairs * PAIR_BYTES, &staging));
    nsd_status status = NSD_OK;
    while (status == NSD_OK && copy.offset < copy.end)
        status = copy_some(buffer, &copy, staging);
    nsd_staging_give_back(device, staging);
    return status;
}

nsd_status nsd_sided_buffer_write(nsd_sided_buffer *buffer, unsigned side, size_t offset,
                                  size_t bytes, const void *from)
{
    NSD_REQUIRE_GIVEN(buffer && from);
    return copy_all(buffer, (side_copy){side, offset, offset + bytes, from, NULL, 0});
}

nsd_status nsd_sided_buffer_read(const nsd_sided_buffer *buffer, unsigned side, size_t offset,
                                 size_t bytes, void *to)
{
    NSD_REQUIRE_GIVEN(buffer && to);
    return copy_all(buffer, (side_copy){side, offset, offset + bytes, NULL, to, 0});
}
