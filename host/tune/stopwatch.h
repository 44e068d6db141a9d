/* Times one or more launches in a row: by their events, which needs no wait until the time is read,
 * or else by the host's clock. */
#ifndef NSD_TUNE_STOPWATCH_H
#define NSD_TUNE_STOPWATCH_H

#include <nearside/device.h>

/* Start from {0}. */
typedef struct {
    bool by_events;
    bool cold; /* the driver may have compiled meanwhile, which the host's clock would count */
    cl_event first, last;
    double seconds;
} nsd_stopwatch;

/* Start and stop accept a NULL `watch`. `host_takes_part` asks for the host's clock. */
nsd_status nsd_stopwatch_start(nsd_device *device, bool host_takes_part, nsd_stopwatch *watch);
nsd_status nsd_stopwatch_stop(nsd_device *device, nsd_stopwatch *watch);

/* Where the next launch is to put its event, or NULL if none is wanted. */
cl_event *nsd_stopwatch_event(nsd_stopwatch *watch);

/* Marks the watch as cold at a kernel's first launch, and at a much larger one, for which a driver
 * may compile. `largest` is the caller's record for that kernel, from 0. `watch` may be NULL. */
void nsd_stopwatch_note_launch(nsd_stopwatch *watch, size_t size, size_t *largest);

/* Waits for the launches and clears the watch. The time is NaN if it may include compiling. */
nsd_status nsd_stopwatch_read(nsd_stopwatch *watch, double *seconds);
void nsd_stopwatch_clear(nsd_stopwatch *watch);

#endif
