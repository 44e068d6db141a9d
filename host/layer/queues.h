/* The stage that gives every queue profiling, and hides that from a program that did not ask. */
#ifndef NSD_LAYER_QUEUES_H
#define NSD_LAYER_QUEUES_H

#include "host/layer/parts.h"

typedef struct {
    nsd_handle_record record;
    nsd_part *part;
    nsd_device *device; /* the part, as seen through this queue */
    cl_command_queue_properties asked;
    cl_queue_properties *list; /* as the program gave it, or NULL */
    size_t list_bytes;
    /* PoCL 3.1 aborts on a transfer of an image in a queue whose sub-device the context does not
     * list. For such a queue this is one on the whole device; else it is NULL. */
    cl_command_queue for_images;
    atomic_bool paused; /* its profiling is switched off */
} nsd_queue_record;

void nsd_layer_stack_queues(cl_icd_dispatch *table);

/* NULL for a queue that the layer did not see made. */
nsd_queue_record *nsd_queue_record_of(cl_command_queue queue);

/* Call before each command. Spares one that is not timed the cost of profiling its `event`. */
void nsd_queue_prepare(nsd_queue_record *queue, bool timed, const cl_event *event);

#endif
