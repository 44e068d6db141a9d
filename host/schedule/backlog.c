#include "host/schedule/backlog.h"

#include "host/runtime/commands.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/schedule/job.h"

/* Loses the contents if it must grow. */
static nsd_status make_room(nsd_device *device, size_t bytes, nsd_buffer **buffer)
{
    if (*buffer && nsd_buffer_size(*buffer) >= bytes)
        return NSD_OK;
    nsd_buffer_destroy(*buffer);
    return nsd_buffer_create(device, bytes, buffer);
}

/* Copies `count` states between the start of a parking buffer and the front of the backlog. */
static nsd_status copy_states(const nsd_backlog *backlog, const nsd_job *job, const nsd_buffer *lot,
                              bool to_lot, uint64_t count)
{
    cl_mem kept = nsd_buffer_mem(backlog->states), parked = nsd_buffer_mem(lot);
    const size_t offset = backlog->first * backlog->state_bytes;
    if (count == 0)
        return NSD_OK;
    const size_t bytes = count * backlog->state_bytes;
    return to_lot ? nsd_enqueue_copy(job->device, kept, offset, parked, 0, bytes, NULL)
                  : nsd_enqueue_copy(job->device, parked, 0, kept, offset, bytes, NULL);
}

/* The parked tasks return to the front of the backlog, where their former places are free. */
nsd_status nsd_backlog_share(nsd_backlog *backlog, nsd_job *job, uint64_t max_parked)
{
    nsd_job_progress *progress = &job->progress;
    nsd_buffer **lot = &job->parking.lots[!job->parking.turn];
    const uint64_t parked = progress->parked;
    const uint64_t resumed = nsd_min(parked + backlog->count, max_parked);
    if (resumed == parked)
        return NSD_OK;
    if (backlog->count == 0) {
        NSD_TRY(make_room(job->device, parked * backlog->state_bytes, &backlog->states));
        backlog->first = parked;
    }
    backlog->first -= parked;
    NSD_TRY(copy_states(backlog, job, *lot, false, parked));
    NSD_TRY(make_room(job->device, resumed * backlog->state_bytes, lot));
    NSD_TRY(copy_states(backlog, job, *lot, true, resumed));
    backlog->first += resumed;
    backlog->count = backlog->count + parked - resumed;
    progress->parked = resumed;
    progress->ended = progress->begun - resumed;
    return NSD_OK;
}

void nsd_backlog_destroy(nsd_backlog *backlog)
{
    nsd_buffer_destroy(backlog->states);
}
