/* Task launches with the options that only the library uses. */
#ifndef NSD_PARTITION_TASKS_H
#define NSD_PARTITION_TASKS_H

#include "host/runtime/commands.h"

typedef struct {
    size_t count;
    size_t group_size;
    bool by_side; /* the kernel defines NSD_TASKS_BY_SIDE */
    size_t on_side_0;
    size_t groups_per_unit; /* if not 0, at most so many; the kernel's groups must stay and draw */
    cl_event after;         /* as in nsd_ordering; the queue is always the device's own */
    cl_event *done;         /* of the last launch, where a watchdog makes several of them */
} nsd_tasks;

nsd_status nsd_enqueue_tasks(nsd_device *device, cl_kernel kernel, const nsd_tasks *tasks);

/* How many groups of this size the device works on at once. */
size_t nsd_resident_groups(const nsd_device *device, size_t group_size);

#endif
