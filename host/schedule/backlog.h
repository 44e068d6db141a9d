/* Parked tasks that are kept out of launches, so that the others have the cache to themselves. */
#ifndef NSD_SCHEDULE_BACKLOG_H
#define NSD_SCHEDULE_BACKLOG_H

#include <nearside/schedule.h>

/* Starts as zeros. The job counts these tasks as ended. */
typedef struct {
    nsd_buffer *states;
    size_t state_bytes; /* sizeof(task_state), which the owner sets before any are kept */
    uint64_t first, count;
} nsd_backlog;

/* Between launches: of all parked and backlogged tasks, leaves the first `max_parked` in the job
 * and the rest in the backlog. No new task may begin while the backlog has any. */
nsd_status nsd_backlog_share(nsd_backlog *backlog, nsd_job *job, uint64_t max_parked);
void nsd_backlog_destroy(nsd_backlog *backlog);

#endif
