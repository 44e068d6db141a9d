#include "host/schedule/backlog.h"

#include "host/runtime/device.h"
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

/* Between the start of a lot and the backlog's first `count` tasks. */
static nsd_status copy_states(const nsd_backlog *backlog, const nsd_job *job, const nsd_buffer *lot,
                              bool to_lot, uint64_t count)
{
    cl_mem kept = nsd_buffer_mem(backlog->states), parked = nsd_buffer_mem(lot);
    const size_t offset = backlog->first * backlog->state_bytes;
    if (count == 0)
        return NSD_OK;
    return nsd_opencl(clEnqueueCopyBuffer(job->device->queue, to_lot ? kept : parked,
                                          to_lot ? parked : kept, to_lot ? offset : 0,
                                          to_lot ? 0 : offset, count * backlog->state_bytes, 0,
                                          NULL, NULL),
                      "set tasks aside");
}

/* The parked tasks go back to the front, where there is room because they came from there. */
nsd_status nsd_backlog_share(nsd_backlog *backlog, nsd_job *job, uint64_t most)
{
    nsd_job_progress *progress = &job->progress;
    nsd_buffer **lot = &job->parking.lots[!job->parking.turn];
    const uint64_t parked = progress->parked;
    const uint64_t resumed = nsd_min(parked + backlog->count, most);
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
