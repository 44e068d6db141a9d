/* OpenCL devices: finding them, what they support, and their memory. */
#ifndef NEARSIDE_DEVICE_H
#define NEARSIDE_DEVICE_H

#include <nearside/status.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

NSD_BEGIN_DECLS

/* A device, or a partition of one, with a context and an in-order queue. */
typedef struct nsd_device nsd_device;

/* Device memory that counts against its device's budget. */
typedef struct nsd_buffer nsd_buffer;

typedef enum {
    NSD_DEVICE_CPU = 0,
    NSD_DEVICE_GPU = 1,
    NSD_DEVICE_OTHER = 2
} nsd_device_type;

typedef struct {
    char name[256];
    char platform[128];
    char driver[128];
    char opencl_version[128];
    char pci_address[16]; /* "0000:3b:00.0", or empty where the driver does not tell */
    char uuid[40];        /* hexadecimal in groups of 8-4-4-4-12, or empty */
    nsd_device_type type;
    unsigned compute_units;
    unsigned clock_mhz;
    unsigned float_lanes; /* floats in a native vector */
    size_t max_group_size;
    uint64_t memory_bytes; /* the budget: buffers beyond it are refused */
    uint64_t max_buffer_bytes;
    uint64_t cache_bytes;
    bool fp64;
    bool shares_host_memory;
    bool sub_devices;
    bool affinity_domains;
    bool coarse_svm;
    bool fine_svm;
    /* Vendor extras: set where a self-test passed and NEARSIDE_PORTABLE is not 1. */
    bool streaming_hints; /* loads and stores that spare the caches */
    bool unit_ids;        /* a work-group can learn its compute unit and read a cycle counter */
} nsd_device_info;

/* The number of devices over all platforms. Having none is NSD_NO_DEVICE. */
nsd_status nsd_device_count(unsigned *count);

/* Opens the device that `choice` names: "gpu", "cpu", an index below nsd_device_count(), or part
 * of a device's or platform's name in any case. NULL takes NEARSIDE_DEVICE, and without that the
 * best GPU, else the best other device. */
nsd_status nsd_device_open(const char *choice, nsd_device **device);

/* Makes a device of the caller's own in-order queue and its context. Both are retained. Device
 * times can be measured only if the queue has CL_QUEUE_PROFILING_ENABLE. */
nsd_status nsd_device_wrap(cl_context context, cl_command_queue queue, nsd_device **device);

/* Objects made on the device keep it alive, so the order of release is free. */
void nsd_device_close(nsd_device *device);

const nsd_device_info *nsd_device_get_info(const nsd_device *device);

/* The OpenCL objects behind the device; they are not retained for the caller. */
cl_device_id nsd_device_id(const nsd_device *device);
cl_context nsd_device_context(const nsd_device *device);
cl_command_queue nsd_device_queue(const nsd_device *device);

/* Waits for everything in the device's queue. */
nsd_status nsd_device_finish(nsd_device *device);

/* Bytes in buffers of the device and its partitions: now, and the most there ever were. */
uint64_t nsd_device_bytes_in_use(const nsd_device *device);
uint64_t nsd_device_peak_bytes(const nsd_device *device);

/* Allocates `bytes` of zeros. Fails with NSD_OUT_OF_MEMORY beyond either limit of the device. */
nsd_status nsd_buffer_create(nsd_device *device, size_t bytes, nsd_buffer **buffer);
void nsd_buffer_destroy(nsd_buffer *buffer);

/* For use as a kernel argument; not retained for the caller. NULL gives NULL. */
cl_mem nsd_buffer_mem(const nsd_buffer *buffer);
size_t nsd_buffer_size(const nsd_buffer *buffer);

/* Copy in queue order and return when the copy is complete. */
nsd_status nsd_buffer_write(nsd_buffer *buffer, size_t offset, size_t bytes, const void *from);
nsd_status nsd_buffer_read(const nsd_buffer *buffer, size_t offset, size_t bytes, void *to);

NSD_END_DECLS

#endif
