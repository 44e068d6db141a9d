/* Runs a job in slices: launches of its parked tasks and the next new ones. */
#ifndef NSD_SCHEDULE_SLICE_H
#define NSD_SCHEDULE_SLICE_H

#include "host/schedule/job.h"
#include "host/tune/stopwatch.h"

typedef struct {
    const nsd_schedule *schedule; /* filled in, as by nsd_take_schedule() */
    uint64_t new_tasks;           /* at most */
    const nsd_buffer *profile;    /* if set, a plain launch records into it */
    nsd_stopwatch *watch;         /* optional, and running */
} nsd_slice;

/* Builds the kernel variant that the slice needs, so that no compiling is timed. */
nsd_status nsd_slice_variant(nsd_job *job, const nsd_slice *slice, nsd_variant **variant);

nsd_status nsd_launch_slice(nsd_job *job, const nsd_slice *slice);

/* Goes on until tasks 0 to `end` - 1 have ended or, if they cannot stall, are enqueued. */
nsd_status nsd_run_until(nsd_job *job, const nsd_schedule *schedule, uint64_t end,
                         nsd_stopwatch *watch);

#endif
