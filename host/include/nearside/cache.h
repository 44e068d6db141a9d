/* A page cache in device memory, through which kernels index files larger than any memory.
 * Kernels use <nearside/paging/array.clh>; docs/page-cache.md has more. */
#ifndef NEARSIDE_CACHE_H
#define NEARSIDE_CACHE_H

#include <nearside/paging.h>

NSD_BEGIN_DECLS

typedef struct nsd_cache nsd_cache;

/* A file, or several that are striped, as kernels see it through a cache. */
typedef struct nsd_array nsd_array;

typedef struct {
    size_t size;
    uint64_t bytes;    /* default 256 MiB, or a quarter of the device's memory if that is less */
    size_t page_bytes; /* a power of two from 512 B to 2 MiB; default 4 KiB */
    nsd_paging_mode mode;
    unsigned threads; /* that read and write, up to 32; default from 4 to 12, by the cores */
    bool plain_io;    /* use neither io_uring nor O_DIRECT */
} nsd_cache_options;

#define NSD_CACHE_OPTIONS_INIT NSD_DEFAULTS(nsd_cache_options)

typedef struct {
    uint64_t bytes;
    size_t page_bytes;
    nsd_paging_mode mode; /* never auto */
    const nsd_paging_counts *pages;
    uint64_t reads, writes; /* requests to the system since creation */
    uint64_t bytes_read, bytes_written;
    uint64_t live_launches; /* those of pages->launches whose misses were served as they ran */
} nsd_cache_info;

/* Asking for live mode on a device that fails its self-test is NSD_UNSUPPORTED. */
nsd_status nsd_cache_create(nsd_device *device, const nsd_cache_options *options,
                            nsd_cache **cache);

/* Flushes and closes the arrays that are left. It cannot report a failure, so close those that
 * were written to first. */
void nsd_cache_destroy(nsd_cache *cache);

/* As of this call. */
const nsd_cache_info *nsd_cache_get_info(nsd_cache *cache);

typedef enum {
    NSD_READ_ONLY = 0,
    NSD_READ_WRITE = 1,
    NSD_CREATE = 2 /* replaces any file of that name with `bytes` of zeros, to read and write */
} nsd_array_access;

typedef struct {
    size_t size;
    nsd_array_access access;
    uint64_t bytes;      /* for NSD_CREATE; otherwise the files' lengths decide */
    size_t stripe_bytes; /* given to each file in turn: whole pages; default 2 MiB */
    bool no_read_ahead;  /* read only the pages asked for: none ahead, and no gaps between them */
    uint64_t offset; /* of the array in its file; the bytes before it are out of reach and kept */
    uint64_t length; /* in bytes, if the array ends before its file does */
} nsd_array_options;

#define NSD_ARRAY_OPTIONS_INIT NSD_DEFAULTS(nsd_array_options)

/* The types that rows can be added in. An integer may be signed or not, and a complex number is two
 * real ones. */
typedef enum {
    NSD_OTHER_TYPE = 0,
    NSD_INT8 = 1,
    NSD_INT16 = 2,
    NSD_INT32 = 3,
    NSD_INT64 = 4,
    NSD_FLOAT16 = 5,
    NSD_FLOAT32 = 6,
    NSD_FLOAT64 = 7
} nsd_element_type;

typedef struct {
    uint64_t bytes;
    bool io_uring, direct;
    const char *fallback; /* why one of those is not in use, or NULL */
    uint64_t offset;
    /* From the header of a .npy file. Other arrays have zeros here. */
    const char *descr; /* numpy's name of the type: "<f4", or a list of fields */
    nsd_element_type type;
    unsigned dimensions;
    const uint64_t *shape;
    uint64_t row_bytes; /* of all dimensions but the first */
    bool fortran_order; /* the first index runs fastest, so the array has no rows */
} nsd_array_info;

/* Takes the files' bytes as they are. Their lengths never change. */
nsd_status nsd_array_open(nsd_cache *cache, const char *path, const nsd_array_options *options,
                          nsd_array **array);
nsd_status nsd_array_open_striped(nsd_cache *cache, const char *const *paths, unsigned count,
                                  const nsd_array_options *options, nsd_array **array);

/* Opens the data of a file from numpy.save(), whose header gives the offset and the length. */
nsd_status nsd_array_open_npy(nsd_cache *cache, const char *path, const nsd_array_options *options,
                              nsd_array **array);

/* Flushes first. If that fails the array stays open, with its dirty pages. */
nsd_status nsd_array_close(nsd_array *array);

/* `direct` turns false if the file system later refuses a direct read or write. */
const nsd_array_info *nsd_array_get_info(const nsd_array *array);

/* Returns when all that kernels have written to the array is on disk. */
nsd_status nsd_array_flush(nsd_array *array);

/* Loads a range of bytes, or as much of it as the cache holds. */
nsd_status nsd_array_prefetch(nsd_array *array, uint64_t offset, uint64_t bytes);

/* Flushes, and then empties the cache of the array's pages: kernels next see the files anew. */
nsd_status nsd_array_evict(nsd_array *array);

/* For an array that is about to be overwritten. Drops its pages, dirty or not, and from then on a
 * page starts as zeros instead of being read. Pages that no kernel then writes keep their old bytes
 * in the files. */
nsd_status nsd_array_discard(nsd_array *array);

/* Rows by a list of indices, with no kernel to write. Row i of `values` belongs to row
 * `indices[i]` of the array. A row has up to 1 GiB. An index that is out of range fails the call
 * before anything is changed. All four return when they are done. */
typedef struct {
    size_t size;
    uint64_t row_bytes;    /* default: the .npy file's */
    nsd_element_type type; /* for adding; default: the .npy file's */
    uint64_t offset;       /* of the first row in a buffer of values, in bytes */
} nsd_rows_options;

#define NSD_ROWS_OPTIONS_INIT NSD_DEFAULTS(nsd_rows_options)

nsd_status nsd_array_gather(nsd_array *array, const uint64_t *indices, size_t count,
                            const nsd_rows_options *options, void *values);

/* `values` is of the device's context, as that of nsd_buffer_mem() is. */
nsd_status nsd_array_gather_buffer(nsd_array *array, const uint64_t *indices, size_t count,
                                   const nsd_rows_options *options, cl_mem values);

/* The rows of a repeated index are added in the order of the list, as numpy.add.at() does. The
 * sums reach the file as a kernel's writes do. After an I/O error some rows have been added. */
nsd_status nsd_array_scatter_add(nsd_array *array, const uint64_t *indices, size_t count,
                                 const nsd_rows_options *options, const void *values);
nsd_status nsd_array_scatter_add_buffer(nsd_array *array, const uint64_t *indices, size_t count,
                                        const nsd_rows_options *options, cl_mem values);

/* As nsd_job_create(), for a kernel whose parameters end with NSD_PAGING, NSD_SCHEDULE.
 * `state_bytes` defaults to 64. The job runs with any cache of the same device. */
nsd_status nsd_cache_create_job(nsd_cache *cache, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job);

/* Sets a parameter of type nsd_array_id. It is valid in the array's cache while the array is open.
 */
nsd_status nsd_job_set_array(nsd_job *job, unsigned index, const nsd_array *array);

/* Runs tasks 0 to `count` - 1, serves their misses, and returns when all have ended. A NULL
 * `schedule` lets the cache choose. After a failure some tasks have run, what they wrote is kept,
 * and the cache can be used again. */
nsd_status nsd_cache_run(nsd_cache *cache, nsd_job *job, uint64_t count,
                         const nsd_schedule *schedule);

NSD_END_DECLS

#endif
