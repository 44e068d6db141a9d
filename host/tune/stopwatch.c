#include "host/tune/stopwatch.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <math.h>

void nsd_stopwatch_clear(nsd_stopwatch *watch)
{
    nsd_release_event(&watch->first);
    nsd_release_event(&watch->last);
    *watch = (nsd_stopwatch){0};
}

nsd_status nsd_stopwatch_start(nsd_device *device, bool host_takes_part, nsd_stopwatch *watch)
{
    if (!watch)
        return NSD_OK;
    nsd_stopwatch_clear(watch);
    /* Under a watchdog a launch may be cut into pieces, and an event times only the last. */
    watch->by_events = device->timed && !host_takes_part && device->traits.max_launch_seconds == 0;
    if (watch->by_events)
        return NSD_OK;
    NSD_TRY(nsd_device_finish(device));
    watch->seconds = -nsd_now();
    return NSD_OK;
}

nsd_status nsd_stopwatch_stop(nsd_device *device, nsd_stopwatch *watch)
{
    if (!watch || watch->by_events)
        return NSD_OK;
    NSD_TRY(nsd_device_finish(device));
    watch->seconds += nsd_now();
    return NSD_OK;
}

cl_event *nsd_stopwatch_event(nsd_stopwatch *watch)
{
    if (!watch || !watch->by_events)
        return NULL;
    nsd_release_event(&watch->last);
    return watch->first ? &watch->last : &watch->first;
}

void nsd_stopwatch_note_launch(nsd_stopwatch *watch, size_t size, size_t *largest)
{
    if (watch && size / 2 > *largest)
        watch->cold = true;
    *largest = nsd_max(*largest, size);
}

static nsd_status time_between(cl_event first, cl_event last, double *seconds)
{
    cl_ulong start = 0, end = 0;
    cl_int code = clWaitForEvents(1, &last);
    if (code == CL_SUCCESS)
        code =
            clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *seconds = end > start ? 1e-9 * (double)(end - start) : 0;
    return nsd_opencl(code, "time a launch");
}

nsd_status nsd_stopwatch_read(nsd_stopwatch *watch, double *seconds)
{
    nsd_status status = NSD_OK;
    *seconds = watch->seconds;
    if (watch->first)
        status = time_between(watch->first, watch->last ? watch->last : watch->first, seconds);
    if (watch->cold && (!watch->by_events || watch->last))
        *seconds = NAN;
    nsd_stopwatch_clear(watch);
    return status;
}
