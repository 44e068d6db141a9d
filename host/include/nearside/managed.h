/* Managed memory: one pointer for the host and for kernels, whose pages move to whoever uses them.
 * docs/managed-memory.md has the rules, and maps CUDA's calls to these.
 *
 * Any thread may touch managed memory, or pass it to these calls. Where the device uses the host's
 * memory, threads must keep off the pages of a running kernel. Ranges lie within
 * one allocation and round outward to its pages. A device and its partitions are one location. */
#ifndef NEARSIDE_MANAGED_H
#define NEARSIDE_MANAGED_H

#include <nearside/kernel.h>
#include <nearside/paging.h>

NSD_BEGIN_DECLS

typedef enum {
    NSD_HOST = 1,
    NSD_DEVICE = 2
} nsd_location;

typedef enum {
    NSD_MANAGED_READ_WRITE = 0,
    NSD_MANAGED_READ = 1 /* a promise: any write may be lost */
} nsd_managed_access;

typedef struct {
    size_t size;
    size_t page_bytes;    /* a power of two from the system's page to 2 MiB; default 64 KiB.
                             It is raised to the least that the driver can move. */
    bool separate_copies; /* even on a CPU device; NEARSIDE_SEPARATE_COPIES=1 sets it for all */
    bool never_map;       /* migrate even where the device could use the host's memory */
    bool paged_only;      /* take none of the device's memory, as if the allocation did not fit */
} nsd_managed_options;

#define NSD_MANAGED_OPTIONS_INIT NSD_DEFAULTS(nsd_managed_options)

/* Allocates `bytes` of zeros, for `device` and for all that share its context. */
nsd_status nsd_managed_alloc(nsd_device *device, size_t bytes, const nsd_managed_options *options,
                             void **pointer);

/* Waits for the launches that use the allocation. NULL is accepted; any other pointer that
 * nsd_managed_alloc() did not return, or that is already free, is NSD_BAD_ARGUMENT. */
nsd_status nsd_managed_free(void *pointer);

typedef enum {
    NSD_SHARED_MEMORY = 0,   /* host and device use the same bytes: nothing faults or moves */
    NSD_SEPARATE_COPIES = 1, /* the driver's SVM, with a copy on each side */
    NSD_EMULATED_COPIES = 2, /* two copies in a CPU device's memory; launches wait for the kernel */
    NSD_PAGED_ONLY = 3       /* host memory, which only kernels that fault can use */
} nsd_managed_kind;

typedef struct {
    void *start;
    size_t bytes;
    size_t page_bytes;
    nsd_managed_kind kind;
    const char *reason; /* for that kind, in a sentence */
    bool maps;          /* kernels can use pages that stay on the host */
} nsd_managed_info;

/* Of the allocation that `pointer` points into; NULL if there is none. */
const nsd_managed_info *nsd_managed_get_info(const void *pointer);

/* Unmodified kernels */

/* Sets a __global pointer argument to any address in managed memory, or to NULL. */
nsd_status nsd_managed_set_arg(cl_kernel kernel, unsigned index, const void *pointer);

/* Memory that a kernel reaches, through an argument or through pointers in its data. */
typedef struct {
    const void *pointer;
    size_t bytes; /* 0 for all from there to the allocation's end */
    nsd_managed_access access;
} nsd_managed_use;

/* As nsd_kernel_launch(), after the pages of `uses` have gone to the device. With NULL for `uses`
 * the kernel may read and write every allocation that nsd_managed_set_arg() would accept. */
nsd_status nsd_managed_launch(nsd_device *device, cl_kernel kernel, size_t groups,
                              size_t group_size, const nsd_managed_use *uses, size_t use_count);

/* The same for a launch of any shape: `enqueue` puts `kernel` in `queue` and returns OpenCL's code.
 * It must not touch managed memory or call a function of this header. */
nsd_status nsd_managed_enqueue(
    nsd_device *device, cl_kernel kernel, const nsd_managed_use *uses, size_t use_count,
    cl_int (*enqueue)(cl_command_queue queue, cl_kernel kernel, void *context), void *context);

/* Kernels that fault: those of <nearside/paging/array.clh> */

/* Device memory for the pages that such kernels touch, which evict each other when it is full. */
typedef struct nsd_managed_cache nsd_managed_cache;

typedef struct {
    size_t size;
    size_t page_bytes; /* that of its allocations; default 64 KiB */
    nsd_paging_mode mode;
} nsd_managed_cache_options;

#define NSD_MANAGED_CACHE_OPTIONS_INIT NSD_DEFAULTS(nsd_managed_cache_options)

nsd_status nsd_managed_cache_create(nsd_device *device, uint64_t bytes,
                                    const nsd_managed_cache_options *options,
                                    nsd_managed_cache **cache);

/* Its pages return to the host. Jobs keep their cache alive, so either may be destroyed first. */
void nsd_managed_cache_destroy(nsd_managed_cache *cache);

nsd_paging_mode nsd_managed_cache_mode(const nsd_managed_cache *cache); /* never auto */

typedef struct nsd_managed_job nsd_managed_job;

/* As nsd_job_create(), for a kernel whose parameters end with NSD_PAGING, NSD_SCHEDULE. */
nsd_status nsd_managed_job_create(nsd_managed_cache *cache, const char *source, const char *name,
                                  const nsd_job_options *options, nsd_managed_job **job);
void nsd_managed_job_destroy(nsd_managed_job *job);

/* For nsd_job_set_arg() and nsd_job_set_buffer(); it stays the managed job's. */
nsd_job *nsd_managed_job_get(const nsd_managed_job *job);

/* Sets a parameter of type nsd_array_id to the allocation that starts at `pointer`. From then on
 * its pages go to this cache, by prefetch too, until another cache or an unmodified kernel takes
 * it. Each such change passes through the host. */
nsd_status nsd_managed_job_set_array(nsd_managed_job *job, unsigned index, const void *pointer);

/* Runs tasks 0 to `count` - 1 after what is in the device's queue, and returns when all have ended.
 * `schedule` may be NULL. Meanwhile host faults on the job's arrays wait. */
nsd_status nsd_managed_job_run(nsd_managed_job *job, uint64_t count, const nsd_schedule *schedule);

/* Hints, which never change a result */

/* Moves a range, or copies it where it is read-mostly, in the order of the device's queue, and
 * returns at once. */
nsd_status nsd_managed_prefetch(nsd_device *device, const void *pointer, size_t bytes,
                                nsd_location to);

typedef enum {
    NSD_READ_MOSTLY = 0,        /* readers get copies, and a write leaves one; takes no location */
    NSD_PREFERRED_LOCATION = 1, /* pages there are mapped, if they can be, rather than moved */
    NSD_ACCESSED_BY = 2         /* the location keeps the pages mapped, if it can */
} nsd_advice;

nsd_status nsd_managed_advise(const void *pointer, size_t bytes, nsd_advice advice,
                              nsd_location location);

/* Only NSD_ACCESSED_BY looks at the location. */
nsd_status nsd_managed_unadvise(const void *pointer, size_t bytes, nsd_advice advice,
                                nsd_location location);

/* System calls */

/* The operating system and OpenCL's own copies do not fault pages in. This brings a range to the
 * host and keeps it there until it is released. Holds nest. A launch that would take a held page,
 * and freeing its allocation, are NSD_BAD_ARGUMENT. */
nsd_status nsd_managed_hold(const void *pointer, size_t bytes, nsd_managed_access access);
nsd_status nsd_managed_release(const void *pointer, size_t bytes);

/* Queries */

typedef enum {
    NSD_PAGES_IN_RANGE = 0,
    NSD_PAGES_UNTOUCHED = 1,
    NSD_PAGES_ON_HOST = 2, /* a read-mostly page can be on both sides */
    NSD_PAGES_ON_DEVICE = 3,
    NSD_PAGES_MAPPED = 4, /* on the host, where the device uses them */
    NSD_PAGES_PINNED = 5, /* to the host, because they thrashed */
    NSD_PAGES_HELD = 6,
    NSD_PAGES_READ_MOSTLY = 7,
    NSD_PAGES_PREFERRING_HOST = 8,
    NSD_PAGES_PREFERRING_DEVICE = 9,
    NSD_PAGES_ACCESSED_BY_HOST = 10,
    NSD_PAGES_ACCESSED_BY_DEVICE = 11,
    NSD_PAGES_LAST_PREFETCHED_TO_HOST = 12,
    NSD_PAGES_LAST_PREFETCHED_TO_DEVICE = 13
} nsd_page_property;

/* How many pages of the range have the property, once all that is enqueued has run. */
nsd_status nsd_managed_query(const void *pointer, size_t bytes, nsd_page_property property,
                             size_t *pages);

/* Each also has a total for the process, such as "managed_host_faults", in PAPI and in traces. */
typedef enum {
    NSD_MANAGED_HOST_FAULTS = 0,   /* host accesses that moved a page or first changed it */
    NSD_MANAGED_HOST_WAITS = 1,    /* other trapped accesses, as to a page already on its way */
    NSD_MANAGED_DEVICE_FAULTS = 2, /* pages that a kernel needed and did not have */
    NSD_MANAGED_MIGRATIONS = 3,    /* pages that changed sides */
    NSD_MANAGED_COPIES = 4,        /* read-mostly pages that were duplicated */
    NSD_MANAGED_EVICTIONS = 5,     /* pages that left the device to make room */
    NSD_MANAGED_PINS = 6,
    NSD_MANAGED_BYTES_TO_DEVICE = 7,
    NSD_MANAGED_BYTES_TO_HOST = 8
} nsd_managed_counter;

/* A counter of the allocation that `pointer` points into. */
nsd_status nsd_managed_count(const void *pointer, nsd_managed_counter counter, uint64_t *value);

NSD_END_DECLS

#endif
