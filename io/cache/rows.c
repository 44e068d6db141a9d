/* Gathers and scatter-adds. The list is sorted, so that each page is read once and in the file's
 * order. It is then taken a window at a time: all the window's pages are loaded together, and a
 * kernel moves its rows. */
#include "cl/io/rows.clh"
#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/sort.h"
#include "host/runtime/system.h"
#include "io/cache/cache.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROW_BYTES = 1 << 30,
    MAX_PLACE_BITS = 24, /* a longer list is sorted in slices */
    MAX_WINDOW_KEYS = 1 << 18,
    MAX_STAGED_BYTES = 16 << 20,
    CPU_PIECE_BYTES = 4096
};

typedef struct {
    nsd_array *array;
    const uint64_t *indices;
    size_t count;
    bool adds;
    char *host;    /* the caller's values: here, */
    cl_mem memory; /* or else here */

    nsd_rows_options options;
    nsd_rows_launch launch;
    size_t max_keys, max_pages; /* of a window */
    uint64_t *keys;             /* a slice, and as much room to sort it */
    uint32_t *pages;
    nsd_buffer *device_keys;
    nsd_buffer *device_staged; /* the values of a window, if the caller's are on the host */
    char *staged;
} row_transfer;

static const char *path_of(const row_transfer *rows)
{
    return rows->array->files[0].path;
}

static nsd_status take_row_options(row_transfer *rows, const nsd_rows_options *given)
{
    const nsd_array_info *info = &rows->array->info;
    nsd_rows_options *options = &rows->options;
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    NSD_REQUIRE(!info->fortran_order || options->row_bytes, NSD_UNSUPPORTED,
                "%s is in Fortran order, so its rows are not contiguous: save "
                "numpy.ascontiguousarray() of it",
                path_of(rows));
    options->row_bytes = options->row_bytes ? options->row_bytes : info->row_bytes;
    options->type = options->type ? options->type : info->type;
    NSD_REQUIRE(options->row_bytes >= 1 && options->row_bytes <= MAX_ROW_BYTES, NSD_BAD_ARGUMENT,
                "the `row_bytes` of %s must be from 1 to 1 GiB, not %ju", path_of(rows),
                (uintmax_t)options->row_bytes);
    NSD_REQUIRE(rows->memory || !options->offset, NSD_BAD_ARGUMENT,
                "an `offset` is only for values in a buffer");
    return NSD_OK;
}

/* The largest power of two up to 16 that every row's address is a multiple of, on both sides. */
static uint32_t common_alignment(const row_transfer *rows)
{
    const uint64_t all = rows->options.row_bytes | rows->array->info.offset | rows->options.offset;
    return 1U << __builtin_ctzll(all | 16);
}

static nsd_status choose_addition(row_transfer *rows, uint32_t *unit)
{
    static const uint32_t sizes[] = {0, 1, 2, 4, 8, 2, 4, 8};
    const nsd_array_info *info = &rows->array->info;
    const nsd_element_type type = rows->options.type;
    NSD_REQUIRE(rows->array->writable, NSD_BAD_ARGUMENT, "cannot add to %s, which is read-only",
                path_of(rows));
    NSD_REQUIRE(type || !info->descr, NSD_UNSUPPORTED,
                "cannot add to %s, whose type is %s and not a little-endian number", path_of(rows),
                info->descr);
    NSD_REQUIRE(type >= NSD_INT8 && type <= NSD_FLOAT64, NSD_BAD_ARGUMENT,
                "adding to %s needs the `type` of its elements", path_of(rows));
    NSD_REQUIRE(type != NSD_FLOAT64 || rows->array->cache->device->info.fp64, NSD_UNSUPPORTED,
                "%s cannot add in double precision", rows->array->cache->device->info.name);
    *unit = sizes[type];
    NSD_REQUIRE(common_alignment(rows) >= *unit, NSD_BAD_ARGUMENT,
                "to add to %s, the size of a row and the offsets must be multiples of %u bytes",
                path_of(rows), *unit);
    rows->launch.operation = type;
    return NSD_OK;
}

/* On a GPU a task moves one unit, so that neighbouring tasks' accesses coalesce. */
static nsd_status choose_operation(row_transfer *rows)
{
    nsd_rows_launch *launch = &rows->launch;
    const uint32_t alignment = common_alignment(rows);
    uint32_t unit = alignment == 16 ? 16 : alignment >= 4 ? 4 : 1;
    launch->operation = unit == 16 ? NSD_COPY_16 : unit == 4 ? NSD_COPY_4 : NSD_COPY_1;
    if (rows->adds)
        NSD_TRY(choose_addition(rows, &unit));
    launch->packed = !rows->memory;
    launch->row_bytes = (uint32_t)rows->options.row_bytes;
    launch->piece_bytes =
        rows->array->cache->device->traits.simd_width == 1 ? CPU_PIECE_BYTES : unit;
    launch->pieces = (uint32_t)nsd_divide_up(launch->row_bytes, launch->piece_bytes);
    return NSD_OK;
}

static nsd_status check_indices(row_transfer *rows)
{
    const uint64_t length = rows->array->info.bytes / rows->options.row_bytes;
    for (size_t i = 0; i < rows->count; i++)
        NSD_REQUIRE(rows->indices[i] < length, NSD_BAD_ARGUMENT,
                    "entry %zu of the list is row %jd of %s, which has %ju rows", i,
                    (intmax_t)rows->indices[i], path_of(rows), (uintmax_t)length);
    rows->launch.place_bits =
        (uint32_t)nsd_min((size_t)__builtin_clzll(length | 1), MAX_PLACE_BITS);
    return NSD_OK;
}

static nsd_status check_buffer(const row_transfer *rows)
{
    size_t bytes;
    cl_context context;
    const char *doing = "query the buffer of values";
    NSD_TRY(nsd_opencl(clGetMemObjectInfo(rows->memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL),
                       doing));
    NSD_TRY(nsd_opencl(clGetMemObjectInfo(rows->memory, CL_MEM_CONTEXT, sizeof(cl_context),
                                          (void *)&context, NULL),
                       doing));
    NSD_REQUIRE(context == rows->array->cache->device->context, NSD_BAD_ARGUMENT,
                "the buffer of values is not of the cache's device");
    const nsd_rows_options *options = &rows->options;
    NSD_REQUIRE(options->offset <= bytes &&
                    rows->count <= (bytes - options->offset) / options->row_bytes,
                NSD_BAD_ARGUMENT, "a buffer of %zu bytes cannot hold %zu rows of %ju at offset %ju",
                bytes, rows->count, (uintmax_t)options->row_bytes, (uintmax_t)options->offset);
    return NSD_OK;
}

static size_t slice_length(const row_transfer *rows)
{
    return nsd_min(rows->count, (size_t)1 << rows->launch.place_bits);
}

/* A window takes half of the cache, so that pages which earlier calls used can stay. */
static nsd_status allocate(row_transfer *rows)
{
    const nsd_cache *cache = rows->array->cache;
    const size_t row_bytes = rows->options.row_bytes;
    const size_t max_staged = nsd_min(MAX_STAGED_BYTES, cache->info.bytes);
    rows->max_pages = nsd_divide_up(cache->info.bytes / cache->info.page_bytes, 2);
    rows->max_keys = nsd_min(rows->count, MAX_WINDOW_KEYS);
    if (rows->host) {
        rows->max_keys = nsd_min(rows->max_keys, nsd_divide_up(max_staged, row_bytes));
        NSD_TRY(nsd_buffer_create(cache->device, rows->max_keys * row_bytes, &rows->device_staged));
        NSD_TRY(nsd_host_allocate(rows->max_keys * row_bytes, "rows", (void **)&rows->staged));
    }
    NSD_TRY(nsd_host_allocate(2 * slice_length(rows) * sizeof *rows->keys, "sorting indices",
                              (void **)&rows->keys));
    NSD_TRY(nsd_host_allocate(rows->max_pages * sizeof *rows->pages, "a list of pages",
                              (void **)&rows->pages));
    return nsd_buffer_create(cache->device, rows->max_keys * sizeof *rows->keys,
                             &rows->device_keys);
}

/* Every page is present by the time of a launch, so the job has no patience. */
static nsd_status prepare_job(const row_transfer *rows)
{
    static const nsd_job_options options = {
        .size = sizeof options, .state_bytes = 16, .patience = 1};
    nsd_cache *cache = rows->array->cache;
    cl_mem values = rows->memory ? rows->memory : nsd_buffer_mem(rows->device_staged);
    if (!cache->row_job)
        NSD_TRY(nsd_cache_create_job(cache, "#include <nearside/io/rows.cl>", "move_rows", &options,
                                     &cache->row_job));
    NSD_TRY(nsd_job_set_array(cache->row_job, 0, rows->array));
    NSD_TRY(nsd_job_set_buffer(cache->row_job, 1, rows->device_keys));
    return nsd_job_set_arg(cache->row_job, 2, sizeof(cl_mem), (void *)&values);
}

/* In the array's space. */
static uint64_t start_of(const row_transfer *rows, uint64_t key)
{
    return nsd_array_skew(rows->array) + (key >> rows->launch.place_bits) * rows->options.row_bytes;
}

/* Rows that are in the cache come first, before the others evict them. */
static const uint64_t *sort_slice(const row_transfer *rows, size_t first, uint32_t count)
{
    const unsigned bits = rows->launch.place_bits;
    uint64_t *other = rows->keys + count;
    for (uint32_t i = 0; i < count; i++)
        rows->keys[i] = rows->indices[first + i] << bits | i;
    uint64_t *sorted = nsd_radix_sort(rows->keys, other, count, UINT64_MAX << bits);
    uint64_t *absent = sorted == other ? rows->keys : other;
    uint32_t present = 0;
    for (uint32_t i = 0; i < count; i++)
        if (nsd_space_is_present(rows->array->space, start_of(rows, sorted[i])))
            sorted[present++] = sorted[i];
        else
            absent[i - present] = sorted[i];
    memcpy(sorted + present, absent, (count - present) * sizeof *sorted);
    return sorted;
}

/* Takes the keys of one window, which has at least one, and loads their pages. */
static nsd_status load_window(row_transfer *rows, const uint64_t *keys, size_t left)
{
    const unsigned shift = (unsigned)__builtin_ctzl(rows->array->cache->info.page_bytes);
    uint32_t count = 0, listed = 0;
    for (; count < nsd_min(left, rows->max_keys); count++) {
        const uint64_t start = start_of(rows, keys[count]);
        if (count > 0 && start == start_of(rows, keys[count - 1]))
            continue;
        uint32_t page = (uint32_t)(start >> shift);
        const uint32_t end = (uint32_t)((start + rows->options.row_bytes - 1) >> shift) + 1;
        page += listed > 0 && page == rows->pages[listed - 1];
        if (count > 0 && listed + (end - page) > rows->max_pages)
            break;
        while (page < end && listed < rows->max_pages)
            rows->pages[listed++] = page++;
    }
    rows->launch.key_count = count;
    return nsd_space_prefetch_pages(rows->array->space, rows->pages, listed);
}

/* Copies a window's rows between the caller's order and that of the keys. */
static void permute(const row_transfer *rows, const uint64_t *keys, size_t first)
{
    const size_t bytes = rows->options.row_bytes;
    const uint64_t place_mask = (UINT64_C(1) << rows->launch.place_bits) - 1;
    for (size_t i = 0; i < rows->launch.key_count; i++) {
        char *given = rows->host + (first + (keys[i] & place_mask)) * bytes;
        char *staged = rows->staged + i * bytes;
        memcpy(rows->adds ? staged : given, rows->adds ? given : staged, bytes);
    }
}

static nsd_status move_window(const row_transfer *rows, const uint64_t *keys, size_t first)
{
    const nsd_rows_launch *launch = &rows->launch;
    const size_t bytes = launch->key_count * rows->options.row_bytes;
    nsd_cache *cache = rows->array->cache;
    if (rows->host && rows->adds) {
        permute(rows, keys, first);
        NSD_TRY(nsd_buffer_write(rows->device_staged, 0, bytes, rows->staged));
    }
    NSD_TRY(nsd_buffer_write(rows->device_keys, 0, launch->key_count * sizeof *keys, keys));
    NSD_TRY(nsd_job_set_arg(cache->row_job, 3, sizeof *launch, launch));
    NSD_TRY(
        nsd_cache_run(cache, cache->row_job, (uint64_t)launch->key_count * launch->pieces, NULL));
    if (rows->host && !rows->adds) {
        NSD_TRY(nsd_buffer_read(rows->device_staged, 0, bytes, rows->staged));
        permute(rows, keys, first);
    }
    return NSD_OK;
}

static nsd_status move_all(row_transfer *rows)
{
    NSD_TRY(allocate(rows));
    NSD_TRY(prepare_job(rows));
    for (size_t first = 0; first < rows->count; first += slice_length(rows)) {
        const uint32_t count = (uint32_t)nsd_min(rows->count - first, slice_length(rows));
        const uint64_t *keys = sort_slice(rows, first, count);
        if (rows->memory)
            rows->launch.values_offset = rows->options.offset + first * rows->options.row_bytes;
        for (uint32_t done = 0; done < count; done += rows->launch.key_count) {
            NSD_TRY(load_window(rows, keys + done, count - done));
            NSD_TRY(move_window(rows, keys + done, first));
        }
    }
    return NSD_OK;
}

static nsd_status transfer_rows(row_transfer rows, const nsd_rows_options *options)
{
    NSD_REQUIRE(rows.array && (rows.count == 0 || (rows.indices && (rows.host || rows.memory))),
                NSD_BAD_ARGUMENT, "a %s was given a NULL argument",
                rows.adds ? "scatter-add" : "gather");
    NSD_TRY(nsd_opencl(nsd_enter_opencl(), "page"));
    NSD_TRY(take_row_options(&rows, options));
    NSD_TRY(choose_operation(&rows));
    NSD_TRY(check_indices(&rows));
    if (rows.count == 0)
        return NSD_OK;
    if (rows.memory)
        NSD_TRY(check_buffer(&rows));
    const nsd_status status = move_all(&rows);
    nsd_buffer_destroy(rows.device_keys);
    nsd_buffer_destroy(rows.device_staged);
    free(rows.staged);
    free(rows.keys);
    free(rows.pages);
    return status;
}

nsd_status nsd_array_gather(nsd_array *array, const uint64_t *indices, size_t count,
                            const nsd_rows_options *options, void *values)
{
    return transfer_rows((row_transfer){array, indices, count, .host = values}, options);
}

nsd_status nsd_array_gather_buffer(nsd_array *array, const uint64_t *indices, size_t count,
                                   const nsd_rows_options *options, cl_mem values)
{
    return transfer_rows((row_transfer){array, indices, count, .memory = values}, options);
}

nsd_status nsd_array_scatter_add(nsd_array *array, const uint64_t *indices, size_t count,
                                 const nsd_rows_options *options, const void *values)
{
    return transfer_rows((row_transfer){array, indices, count, true, .host = (void *)values},
                         options);
}

nsd_status nsd_array_scatter_add_buffer(nsd_array *array, const uint64_t *indices, size_t count,
                                        const nsd_rows_options *options, cl_mem values)
{
    return transfer_rows((row_transfer){array, indices, count, true, .memory = values}, options);
}
