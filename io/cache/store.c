/* The engine's backing store over files: from pages of arrays to requests on stripes. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/cache/cache.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    nsd_transfer *transfer;
    nsd_file *file;
} request_origin;

typedef struct {
    nsd_cache *cache;
    nsd_ring *ring;
    char *merge_buffer;
    size_t count;
    bool writes;
    nsd_request requests[NSD_MAX_REQUESTS];
    request_origin origins[NSD_MAX_REQUESTS];
} request_list;

size_t nsd_cache_block(const nsd_cache *cache)
{
    return nsd_min(cache->info.page_bytes, NSD_MAX_BLOCK_BYTES);
}

/* `offset` is in the space, here and below. */
static nsd_file *file_at(const nsd_array *array, uint64_t offset)
{
    return &array->files[(array->space_start + offset) / array->stripe_bytes % array->file_count];
}

static uint64_t place_in_file(const nsd_array *array, uint64_t offset)
{
    const uint64_t place = array->space_start + offset, stripe = array->stripe_bytes;
    return place / stripe / array->file_count * stripe + place % stripe;
}

static bool is_blank(const nsd_array *array, uint64_t offset)
{
    const uint64_t page = offset / array->cache->info.page_bytes;
    return array->written && !(array->written[page / 8] >> page % 8 & 1);
}

static void mark_written(const nsd_transfer *transfer)
{
    nsd_array *array = transfer->object;
    const size_t page_bytes = array->cache->info.page_bytes;
    const uint64_t end = nsd_divide_up(transfer->offset + transfer->bytes, page_bytes);
    array->unsynced = true;
    for (uint64_t page = transfer->offset / page_bytes; array->written && page < end; page++)
        array->written[page / 8] |= (uint8_t)(1 << page % 8);
}

static void append(request_list *list, nsd_request request, request_origin origin)
{
    list->origins[list->count] = origin;
    list->requests[list->count++] = request;
}

/* These errors reject the alignment, the operation or the memory, and say nothing of the disk. */
static bool is_direct_refusal(const nsd_request *request, const nsd_file *file)
{
    return request->descriptor == file->direct &&
           (request->error == EINVAL || request->error == EOPNOTSUPP || request->error == EFAULT);
}

/* Leaves in the list the requests that O_DIRECT refused. */
static void perform_unlocked(request_list *list)
{
    const size_t count = list->count;
    for (size_t i = 0; i < count; i++)
        if (list->origins[i].file->direct_refused) {
            list->requests[i].descriptor = list->origins[i].file->plain;
            list->requests[i].padding = 0;
        }
    const nsd_traffic done =
        nsd_perform_merged(list->ring, list->merge_buffer, list->requests, count);
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_direct_refusal(&list->requests[i], list->origins[i].file))
            append(list, list->requests[i], list->origins[i]);
        else if (list->requests[i].error)
            list->origins[i].transfer->error = list->requests[i].error;
    for (size_t writes = 0; writes < 2; writes++) {
        list->cache->requests[writes] += done.requests[writes];
        list->cache->bytes[writes] += done.bytes[writes];
    }
}

/* The lock waits for the direct writes in flight, so none overlaps buffered I/O on these files. */
static void fall_back_to_buffered(request_list *list)
{
    pthread_rwlock_wrlock(&list->cache->writing);
    for (size_t i = 0; i < list->count; i++) {
        nsd_array *array = list->origins[i].transfer->object;
        array->info.direct = false;
        array->info.fallback = "the file system refused a read or write with O_DIRECT";
        list->origins[i].file->direct_refused = true;
        list->requests[i].done = 0;
        list->requests[i].error = 0;
    }
    perform_unlocked(list);
    pthread_rwlock_unlock(&list->cache->writing);
}

static void perform(request_list *list)
{
    if (list->writes)
        pthread_rwlock_rdlock(&list->cache->writing);
    perform_unlocked(list);
    if (list->writes)
        pthread_rwlock_unlock(&list->cache->writing);
    list->writes = false;
    if (list->count > 0)
        fall_back_to_buffered(list);
}

/* Buffered, because a direct write must be of whole blocks and would extend the file. */
static void write_partial_block(request_list *list, nsd_request request, request_origin origin)
{
    perform(list);
    pthread_rwlock_wrlock(&list->cache->writing);
    append(list, request, origin);
    perform_unlocked(list);
    if (!origin.transfer->error && fdatasync(request.descriptor) != 0)
        origin.transfer->error = errno;
    pthread_rwlock_unlock(&list->cache->writing);
}

/* The piece is `bytes` from `start` of the transfer, in one stripe. */
static void add_piece(request_list *list, nsd_transfer *transfer, size_t start, size_t bytes)
{
    const nsd_array *array = transfer->object;
    const uint64_t offset = transfer->offset + start;
    nsd_file *file = file_at(array, offset);
    const request_origin origin = {transfer, file};
    const bool direct = file->direct >= 0;
    const size_t padding = direct ? -bytes % nsd_cache_block(list->cache) : 0;
    nsd_request request = {
        .descriptor = direct && !(transfer->writes && padding) ? file->direct : file->plain,
        .writes = transfer->writes,
        .queues = !file->in_memory,
        /* A driver pins whichever pages the system has free, and the smallest runs first. */
        .scattered = direct && !nsd_device_get_info(list->cache->device)->shares_host_memory,
        .offset = place_in_file(array, offset),
        .memory = (char *)transfer->memory + start,
        .bytes = bytes,
        .padding = transfer->writes ? 0 : padding,
        .max_gap = array->reads_ahead && !transfer->writes ? NSD_REQUEST_BYTES : 0,
        /* Writing to a file that has shrunk would extend it, and hide the loss behind zeros. */
        .error = transfer->writes && nsd_file_has_shrunk(file) ? NSD_FILE_ENDED : 0};
    if (transfer->writes && padding) {
        write_partial_block(list, request, origin);
        return;
    }
    list->writes |= transfer->writes;
    append(list, request, origin);
    if (list->count == NSD_MAX_REQUESTS)
        perform(list);
}

/* A piece ends with its stripe, and for a read also where blank pages begin or end. */
static size_t piece_bytes(const nsd_transfer *transfer, size_t start)
{
    const nsd_array *array = transfer->object;
    const uint64_t offset = transfer->offset + start;
    const size_t limit =
        nsd_min(transfer->bytes - start,
                array->stripe_bytes - (array->space_start + offset) % array->stripe_bytes);
    if (transfer->writes || !array->written)
        return limit;
    size_t bytes = 0;
    while (bytes < limit && is_blank(array, offset + bytes) == is_blank(array, offset))
        bytes += array->cache->info.page_bytes;
    return nsd_min(bytes, limit);
}

/* The bytes before the array are not blank, since they are written back with its first page. */
static void fill_blank(nsd_transfer *transfer, size_t start, size_t bytes)
{
    const nsd_array *array = transfer->object;
    const size_t kept = transfer->offset + start == 0 ? nsd_array_skew(array) : 0;
    memset((char *)transfer->memory + start, 0, bytes);
    const ssize_t got =
        nsd_read_at(file_at(array, 0)->plain, place_in_file(array, 0), transfer->memory, kept);
    if (got != (ssize_t)kept)
        transfer->error = got < 0 ? errno : NSD_FILE_ENDED;
}

static void add_transfer(request_list *list, nsd_transfer *transfer)
{
    for (size_t start = 0, bytes; start < transfer->bytes; start += bytes) {
        bytes = piece_bytes(transfer, start);
        if (!transfer->writes && is_blank(transfer->object, transfer->offset + start))
            fill_blank(transfer, start, bytes);
        else
            add_piece(list, transfer, start, bytes);
    }
}

void nsd_cache_transfer(void *context, unsigned worker, nsd_transfer *batch, size_t count)
{
    nsd_cache *cache = context;
    request_list list = {.cache = cache,
                         .ring = cache->rings[worker],
                         .merge_buffer =
                             cache->merge_buffers + (size_t)worker * NSD_MERGE_BUFFER_BYTES};
    for (size_t i = 0; i < count; i++)
        add_transfer(&list, &batch[i]);
    perform(&list);
    for (size_t i = 0; i < count; i++)
        if (batch[i].writes && !batch[i].error)
            mark_written(&batch[i]);
}

nsd_status nsd_require_whole_files(const nsd_array *array)
{
    for (const nsd_file *file = array->files; file < array->files + array->file_count; file++)
        NSD_REQUIRE(!nsd_file_has_shrunk(file), NSD_IO_ERROR,
                    "%s has shrunk from %ju bytes while it was open", file->path,
                    (uintmax_t)file->bytes);
    return NSD_OK;
}

nsd_status nsd_cache_explain(void *cache, const nsd_transfer *failed)
{
    (void)cache;
    const nsd_array *array = failed->object;
    NSD_TRY(nsd_require_whole_files(array));
    return NSD_FAIL(NSD_IO_ERROR, "cannot %s %s: %s%s", failed->writes ? "write" : "read",
                    file_at(array, failed->offset)->path,
                    failed->error == NSD_FILE_ENDED ? "it ended early" : strerror(failed->error),
                    failed->writes ? "; the pages stay in the cache" : "");
}
