/* NUMA sides. A large GPU is two halves, and a compute unit reaches its own half's memory sooner
 * and more cheaply than the other's. Which units and which memory belong together is measured. */
#ifndef NEARSIDE_SIDES_H
#define NEARSIDE_SIDES_H

#include <nearside/device.h>

NSD_BEGIN_DECLS

/* Memory changes side at multiples of this, and each aligned pair of chunks has one on each side.
 */
#define NSD_CHUNK_BYTES 4096u

typedef struct {
    bool found;
    const char *reason; /* why not, or NULL */
    unsigned units[2];  /* the rest is set only where sides were found */
    unsigned near_cycles;
    unsigned far_cycles;
    double probe_seconds; /* spent so far on the device and its buffers, compiling included */
} nsd_sides_info;

/* Probes the whole device on the first call. Finding no sides is not a failure. */
nsd_status nsd_sides_find(nsd_device *device, const nsd_sides_info **info);

/* Two arrays of one size, one on each side. Kernels index them with
 * <nearside/partition/sides.clh>. On a device without sides they work all the same. */
typedef struct nsd_sided_buffer nsd_sided_buffer;

nsd_status nsd_sided_buffer_create(nsd_device *device, size_t bytes_per_side,
                                   nsd_sided_buffer **buffer);
void nsd_sided_buffer_destroy(nsd_sided_buffer *buffer);

/* The two kernel arguments: the memory, and the map of its chunks. Neither is retained. */
cl_mem nsd_sided_buffer_mem(const nsd_sided_buffer *buffer);
cl_mem nsd_sided_buffer_map(const nsd_sided_buffer *buffer);

/* Copy to and from the array of `side`, and return when the copy is complete. */
nsd_status nsd_sided_buffer_write(nsd_sided_buffer *buffer, unsigned side, size_t offset,
                                  size_t bytes, const void *from);
nsd_status nsd_sided_buffer_read(const nsd_sided_buffer *buffer, unsigned side, size_t offset,
                                 size_t bytes, void *to);

NSD_END_DECLS

#endif
