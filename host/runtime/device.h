/* What the library's modules know of a device. */
#ifndef NSD_RUNTIME_DEVICE_H
#define NSD_RUNTIME_DEVICE_H

#include "host/runtime/dispatch.h"
#include "host/runtime/text.h"
#include "host/runtime/traits.h"

#include <stdatomic.h>

typedef struct nsd_attachment nsd_attachment;

struct nsd_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    nsd_device_info info;
    nsd_traits traits;
    nsd_device *parent; /* of a partition */
    nsd_label label;    /* tells partitions apart in traces: "device", "device.1" */
    char defines[128];  /* compiler options that every program of this device gets */
    bool timed;         /* the queue records device times */
    bool borrowed;      /* its context and queue are another's, and it has its parent's units */
    nsd_attachment *attached;
    atomic_uint references;
    _Atomic uint64_t bytes_in_use;
    _Atomic uint64_t peak_bytes;
};

/* Opens `id` with a context of its own. */
nsd_status nsd_device_open_id(cl_device_id id, nsd_device **device);

/* Opens part `index` of `parent` with a queue of its own: a sub-device `id`, or the parent's own id
 * for a partition in software. It shares the parent's context where the driver allows that. The
 * caller narrows its info. */
nsd_status nsd_device_open_part(nsd_device *parent, cl_device_id id, unsigned index,
                                nsd_device **part);

/* A device with only its info and traits: it has no context or queue, and no self-test ran. */
nsd_status nsd_device_describe(cl_device_id id, nsd_device **device);

/* `model` as seen through another's queue, which must have profiling. The queue is not retained,
 * and may run out of order. */
nsd_status nsd_device_borrow(nsd_device *model, cl_context context, cl_command_queue queue,
                             nsd_device **device);

/* Makes a freshly opened device behave as under NEARSIDE_PORTABLE=1. */
void nsd_device_forgo_extras(nsd_device *device);

/* Adds a reference, which nsd_device_close() drops. */
nsd_device *nsd_device_retain(nsd_device *device);

/* The whole device that `device` is, or is a part of. */
nsd_device *nsd_device_root(nsd_device *device);

/* A further in-order queue, for work that overlaps the device's own. */
nsd_status nsd_device_create_queue(const nsd_device *device, cl_command_queue *queue);

/* Lets a module keep state with a device, under the address of one of its own objects. `release`
 * runs when the device ends, or at once on failure. The state must not retain the device. */
nsd_status nsd_device_attach(nsd_device *device, const void *key, void *state,
                             void (*release)(void *state));
void *nsd_device_attached(const nsd_device *device, const void *key);

#endif
