/* The devices that the program sees. Under --partition a whole device's handle stands for its part.
 * A sub-device that the driver cannot make has a handle of the layer's, which must never reach the
 * driver. Parts last as long as the process, since a context may outlive its device's handle. */
#ifndef NSD_LAYER_PARTS_H
#define NSD_LAYER_PARTS_H

#include "host/layer/handles.h"
#include "host/runtime/device.h"

typedef struct nsd_part {
    nsd_handle_record record;
    const void *dispatch;     /* an invented handle points here, as the driver's own would */
    cl_device_id shown, real; /* to the program, and to the driver */
    nsd_device *model;        /* its units, memory and traits */
    bool unavailable;         /* --partition could not be obeyed */
    nsd_device *opened;       /* what is split: the model, or the device opened for that */
    struct nsd_part *parent;  /* of an invented handle */
    cl_device_partition_property *made_by;
    size_t made_by_bytes;
    atomic_uint references;     /* as the program counts them */
    _Atomic uint64_t allocated; /* bytes, counted where there is a budget */
    atomic_uint queues;
    /* The latest confined launch, if others could overlap it. */
    pthread_mutex_t lock;
    cl_event latest;
    const nsd_device *latest_queue;
} nsd_part;

/* NULL if `shown` is no device. It may open and split the device. */
nsd_part *nsd_part_of(cl_device_id shown);

/* The part if `shown` is a handle of the layer's, else NULL. */
nsd_part *nsd_part_if_invented(cl_device_id shown);

cl_device_id nsd_real_device(cl_device_id shown);

/* Whether the device can be split by affinity, by its driver or by its NUMA sides. */
bool nsd_part_has_domains(nsd_part *part);

/* Makes `count` sub-devices in software, with `units[i]` units each, or without `units` one for
 * each NUMA side. `made_by` is what CL_DEVICE_PARTITION_TYPE will answer. */
nsd_status nsd_part_split(nsd_part *part, unsigned count, const unsigned *units,
                          const cl_device_partition_property *made_by, size_t made_by_bytes,
                          cl_device_id *ids);

#endif
