/* The parts of device and pinned memory that only the library uses. */
#ifndef NSD_RUNTIME_BUFFER_H
#define NSD_RUNTIME_BUFFER_H

#include <nearside/device.h>

/* Fails as nsd_buffer_create() would if `purpose` ("the gauge field") took `total` more bytes, in
 * buffers of at most `largest`. Lets a caller refuse before it does any work. */
nsd_status nsd_device_require_room(const nsd_device *device, uint64_t total, uint64_t largest,
                                   const char *purpose);

/* Counts memory that is no nsd_buffer against the device's budget, and takes it off again. */
void nsd_device_charge(nsd_device *device, uint64_t bytes);
void nsd_device_refund(nsd_device *device, uint64_t bytes);

nsd_device *nsd_buffer_device(const nsd_buffer *buffer);

/* A buffer that starts as a copy of `bytes` at `from`. */
nsd_status nsd_buffer_create_from(nsd_device *device, size_t bytes, const void *from,
                                  nsd_buffer **buffer);

/* Page-locked host memory, which copies reach at full speed and without blocking. */
typedef struct {
    void *host;
    cl_mem memory;
    nsd_device *device;
} nsd_pinned;

nsd_status nsd_pinned_create(nsd_device *device, size_t bytes, nsd_pinned *pinned);
void nsd_pinned_destroy(nsd_pinned *pinned);

enum {
    NSD_STAGING_BYTES = 32 << 20
};

/* Host memory for a copy of `total_bytes` that goes in pieces of up to NSD_STAGING_BYTES. For a
 * long one it is pinned, and the device's own: give it back before taking it again. */
nsd_status nsd_staging_take(nsd_device *device, size_t total_bytes, void **memory);
void nsd_staging_give_back(nsd_device *device, void *memory);

#endif
