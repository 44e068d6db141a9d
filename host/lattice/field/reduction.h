/* Sums over the lattice. Each task of a kernel stores sums of its own, and the host adds them in a
 * fixed order, so no result depends on which work-group ran which task. */
#ifndef NSD_LATTICE_REDUCTION_H
#define NSD_LATTICE_REDUCTION_H

#include "host/lattice/grid/decomposition.h"
#include "host/runtime/buffer.h"

/* The sums of one domain's latest kernel. It starts as {0}. */
typedef struct {
    nsd_buffer *on_device;
    nsd_pinned on_host;
    cl_event fetched;
    size_t tasks, per_task;
    bool in_floats; /* as a device without double precision stores them */
} nsd_task_sums;

/* Makes room for a kernel whose `tasks` each store `per_task` sums. */
nsd_status nsd_task_sums_prepare(nsd_task_sums *sums, nsd_device *device, size_t tasks,
                                 size_t per_task);

/* Starts the copy to the host, after that kernel. */
nsd_status nsd_task_sums_fetch(nsd_task_sums *sums);

void nsd_task_sums_release(nsd_task_sums *sums);

/* Collective. Waits for the sums of every domain, and adds them up into `width` totals for each of
 * `rhs` right-hand sides, which the tasks took in turn. `totals` starts as zero, and has room for
 * one more. Any rank's deferred failure shows here. */
nsd_status nsd_task_sums_total(nsd_decomposition *decomposition, nsd_task_sums *by_domain,
                               unsigned rhs, unsigned width, double *totals);

#endif
