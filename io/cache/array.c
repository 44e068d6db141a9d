#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/cache/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_STRIPES = 256,
    DEFAULT_STRIPE_BYTES = 2 << 20,
    MAX_STRIPE_BYTES = 1 << 30
};

static uint64_t share_of_file(const nsd_array *array, uint64_t total, unsigned file)
{
    const uint64_t stripe = array->stripe_bytes, round = stripe * array->file_count;
    const uint64_t rest = total % round;
    return total / round * stripe + nsd_min(stripe, rest - nsd_min(rest, file * stripe));
}

/* Two arrays over one file would not see each other's writes. */
static nsd_status require_unshared(const nsd_array *array, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NSD_OK;
    for (const nsd_array *other = array; other; other = other->next) {
        const bool may_share = other != array && !other->writable && !array->writable;
        for (unsigned i = 0; i < other->file_count && !may_share; i++)
            NSD_REQUIRE(!other->files[i].path || other->files[i].device != status.st_dev ||
                            other->files[i].inode != status.st_ino,
                        NSD_BAD_ARGUMENT, "%s is already open in this cache", path);
    }
    return NSD_OK;
}

static nsd_status open_new_file(nsd_array *array, unsigned index, const char *path, size_t block)
{
    nsd_file *files = array->files;
    struct stat old;
    const bool holds_data = stat(path, &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0;
    NSD_REQUIRE(array->info.bytes > 0 || !holds_data, NSD_BAD_ARGUMENT,
                "an array of 0 bytes would empty %s: set `bytes`, or remove it", path);
    NSD_TRY(nsd_file_open_new(path,
                              share_of_file(array, array->info.offset + array->info.bytes, index),
                              block, &files[index]));
    for (unsigned i = 0; i < index; i++)
        NSD_REQUIRE(!nsd_files_collide(&files[i], &files[index]), NSD_BAD_ARGUMENT,
                    "stripes %u and %u are the same file, %s", i, index, path);
    return NSD_OK;
}

static nsd_status open_files(nsd_array *array, const char *const *paths, bool creates)
{
    const size_t block = array->cache->plain_io ? 0 : nsd_cache_block(array->cache);
    uint64_t total = 0;
    for (unsigned i = 0; i < array->file_count; i++) {
        NSD_REQUIRE(paths[i], NSD_BAD_ARGUMENT, "the path of stripe %u is NULL", i);
        NSD_TRY(require_unshared(array, paths[i]));
        NSD_TRY(creates ? open_new_file(array, i, paths[i], block)
                        : nsd_file_open(paths[i], array->writable, block, &array->files[i]));
        total += array->files[i].bytes;
    }
    array->info.bytes = total;
    for (unsigned i = 0; i < array->file_count; i++)
        NSD_REQUIRE(array->files[i].bytes == share_of_file(array, total, i), NSD_BAD_DATA,
                    "%s has %ju bytes, where stripes of %ju would give it %ju: check the files' "
                    "order and the stripe size",
                    paths[i], (uintmax_t)array->files[i].bytes, (uintmax_t)array->stripe_bytes,
                    (uintmax_t)share_of_file(array, total, i));
    return NSD_OK;
}

/* Narrows the array from its whole files to the range that the options or the header give. */
static nsd_status find_extent(nsd_array *array, uint64_t length, bool is_npy)
{
    nsd_array_info *info = &array->info;
    const uint64_t total = info->bytes;
    if (is_npy) {
        NSD_TRY(nsd_npy_read_header(&array->files[0], &array->header, info));
    } else {
        NSD_REQUIRE(info->offset <= total && length <= total - info->offset, NSD_BAD_ARGUMENT,
                    "%s has %ju bytes, too few for %ju at offset %ju", array->files[0].path,
                    (uintmax_t)total, (uintmax_t)length, (uintmax_t)info->offset);
        info->bytes = length ? length : total - info->offset;
    }
    array->space_start = info->offset - info->offset % array->cache->info.page_bytes;
    array->space_bytes = info->offset + info->bytes - array->space_start;
    return NSD_OK;
}

/* A few rings keep a disk's queue full, and more slow it down. */
static uint8_t max_workers(const nsd_array *array)
{
    const size_t rings_per_file = 4;
    if (!array->cache->chose_threads || !array->info.io_uring || !array->info.direct)
        return 0;
    return (uint8_t)nsd_min(rings_per_file * array->file_count, NSD_MAX_STORE_WORKERS);
}

static void describe_io(nsd_array *array)
{
    nsd_array_info *info = &array->info;
    info->io_uring = array->cache->rings[0] != NULL;
    info->direct = true;
    info->fallback = info->io_uring ? NULL : "the system refuses io_uring";
    for (const nsd_file *file = array->files; file < array->files + array->file_count; file++) {
        info->io_uring &= !file->in_memory;
        info->direct &= file->direct >= 0;
        if (file->why_not_direct)
            info->fallback = file->why_not_direct;
    }
}

static nsd_status blank_all_pages(nsd_array *array)
{
    void *bits = calloc(array->space_bytes / array->cache->info.page_bytes / 8 + 1, 1);
    NSD_REQUIRE_MEMORY(bits);
    free((void *)array->written);
    array->written = bits;
    return NSD_OK;
}

/* Comes last, so that an array that cannot open replaces nothing. */
static nsd_status publish_files(nsd_array *array)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < array->file_count && status == NSD_OK; i++)
        status = nsd_file_publish(&array->files[i]);
    if (status != NSD_OK)
        nsd_space_remove(array->space);
    return status;
}

static nsd_status set_up(nsd_array *array, const char *const *paths,
                         const nsd_array_options *options, bool is_npy)
{
    const bool creates = options->access == NSD_CREATE;
    NSD_REQUIRE_MEMORY(array->files);
    NSD_TRY(open_files(array, paths, creates));
    NSD_TRY(find_extent(array, options->length, is_npy));
    describe_io(array);
    if (creates)
        NSD_TRY(blank_all_pages(array));
    const nsd_space_options space = {
        .bytes = array->space_bytes,
        .skew = nsd_array_skew(array),
        .object = array,
        .name = array->files[0].path,
        .writable = array->writable,
        .max_workers = max_workers(array),
        .request_bytes = array->reads_ahead && !array->files[0].in_memory ? NSD_REQUEST_BYTES : 0,
        .no_read_ahead = options->no_read_ahead};
    NSD_TRY(nsd_pager_add(array->cache->pager, &space, &array->space));
    return creates ? publish_files(array) : NSD_OK;
}

static nsd_status take_array_options(const nsd_cache *cache, const nsd_array_options *given,
                                     nsd_array_options *options)
{
    const size_t page_bytes = cache->info.page_bytes;
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    if (!options->stripe_bytes)
        options->stripe_bytes = DEFAULT_STRIPE_BYTES;
    NSD_REQUIRE((unsigned)options->access <= NSD_CREATE, NSD_BAD_ARGUMENT,
                "there is no kind of access %d", (int)options->access);
    NSD_REQUIRE(options->stripe_bytes % page_bytes == 0 &&
                    options->stripe_bytes <= MAX_STRIPE_BYTES,
                NSD_BAD_ARGUMENT, "a stripe is whole pages of %zu bytes, up to 1 GiB, not %zu",
                page_bytes, options->stripe_bytes);
    NSD_REQUIRE(options->bytes / page_bytes < INT32_MAX, NSD_BAD_ARGUMENT,
                "an array of %ju bytes has over 2^31 pages: choose larger ones",
                (uintmax_t)options->bytes);
    NSD_REQUIRE(options->offset <= INT64_MAX / 2, NSD_BAD_ARGUMENT, "no file has an offset of %ju",
                (uintmax_t)options->offset);
    return NSD_OK;
}

void nsd_array_free(nsd_array *array)
{
    nsd_array **link = &array->cache->arrays;
    while (*link != array)
        link = &(*link)->next;
    *link = array->next;
    for (unsigned i = 0; array->files && i < array->file_count; i++)
        nsd_file_close(&array->files[i]);
    free(array->files);
    free(array->header.descr);
    free((void *)array->written);
    free(array);
}

static nsd_status open_array(nsd_cache *cache, const char *const *paths, unsigned count,
                             const nsd_array_options *options, bool is_npy, nsd_array **array)
{
    NSD_REQUIRE(array, NSD_BAD_ARGUMENT, "nsd_array_open was given a NULL argument");
    *array = NULL;
    NSD_REQUIRE(cache && paths, NSD_BAD_ARGUMENT, "nsd_array_open was given a NULL argument");
    NSD_REQUIRE(count >= 1 && count <= MAX_STRIPES, NSD_BAD_ARGUMENT,
                "an array is from 1 to %d files, not %u", MAX_STRIPES, count);
    nsd_array_options taken;
    NSD_TRY(take_array_options(cache, options, &taken));
    NSD_REQUIRE(!is_npy || (taken.access != NSD_CREATE && !taken.offset && !taken.length),
                NSD_BAD_ARGUMENT,
                "a .npy file must exist, and its header gives the offset and the length");
    nsd_array *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_array){.cache = cache,
                        .info = {.bytes = taken.bytes, .offset = taken.offset},
                        .files = calloc(count, sizeof *made->files),
                        .file_count = count,
                        .stripe_bytes = taken.stripe_bytes,
                        .writable = taken.access != NSD_READ_ONLY,
                        .reads_ahead = !taken.no_read_ahead,
                        .next = cache->arrays};
    cache->arrays = made;
    const nsd_status status = set_up(made, paths, &taken, is_npy);
    if (status == NSD_OK)
        *array = made;
    else
        nsd_array_free(made);
    return status;
}

nsd_status nsd_array_open_striped(nsd_cache *cache, const char *const *paths, unsigned count,
                                  const nsd_array_options *options, nsd_array **array)
{
    return open_array(cache, paths, count, options, false, array);
}

nsd_status nsd_array_open_npy(nsd_cache *cache, const char *path, const nsd_array_options *options,
                              nsd_array **array)
{
    return open_array(cache, path ? &path : NULL, 1, options, true, array);
}

nsd_status nsd_array_open(nsd_cache *cache, const char *path, const nsd_array_options *options,
                          nsd_array **array)
{
    return open_array(cache, path ? &path : NULL, 1, options, false, array);
}

const nsd_array_info *nsd_array_get_info(const nsd_array *array)
{
    return &array->info;
}

nsd_status nsd_array_flush(nsd_array *array)
{
    NSD_REQUIRE_GIVEN(array);
    NSD_TRY(nsd_space_write_back(array->space, 0, array->space_bytes));
    for (unsigned i = 0; i < array->file_count && array->unsynced; i++)
        if (fdatasync(array->files[i].plain) != 0)
            array->sync_error = errno;
    array->unsynced = false;
    NSD_REQUIRE(!array->sync_error, NSD_IO_ERROR, "writes to %s may not have reached the disk: %s",
                array->files[0].path, strerror(array->sync_error));
    return array->writable ? nsd_require_whole_files(array) : NSD_OK;
}

nsd_status nsd_array_close(nsd_array *array)
{
    if (!array)
        return NSD_OK;
    NSD_TRY(nsd_array_flush(array));
    NSD_TRY(nsd_space_remove(array->space));
    nsd_array_free(array);
    return NSD_OK;
}

nsd_status nsd_array_prefetch(nsd_array *array, uint64_t offset, uint64_t bytes)
{
    NSD_REQUIRE_GIVEN(array);
    const uint64_t size = array->info.bytes;
    NSD_REQUIRE(offset <= size && bytes <= size - offset, NSD_BAD_ARGUMENT,
                "%ju bytes at offset %ju are outside %s, which has %ju", (uintmax_t)bytes,
                (uintmax_t)offset, array->files[0].path, (uintmax_t)size);
    return nsd_space_prefetch(array->space, nsd_array_skew(array) + offset, bytes);
}

nsd_status nsd_array_evict(nsd_array *array)
{
    NSD_TRY(nsd_array_flush(array));
    NSD_TRY(nsd_space_invalidate(array->space, 0, array->space_bytes));
    free((void *)array->written);
    array->written = NULL;
    return NSD_OK;
}

nsd_status nsd_array_discard(nsd_array *array)
{
    NSD_REQUIRE_GIVEN(array);
    NSD_REQUIRE(array->writable, NSD_BAD_ARGUMENT, "cannot discard %s, which is read-only",
                array->files[0].path);
    NSD_TRY(nsd_space_invalidate(array->space, 0, array->space_bytes));
    array->sync_error = 0;
    return blank_all_pages(array);
}

nsd_status nsd_job_set_array(nsd_job *job, unsigned index, const nsd_array *array)
{
    NSD_REQUIRE_GIVEN(job && array);
    return nsd_space_set_arg(array->space, job, index);
}
