/* PAPI events, counted over every thread of the process or not at all. Failures are
 * NSD_UNSUPPORTED, and their message is the reason for a missing figure. */
#ifndef NSD_MEASURE_EVENTS_H
#define NSD_MEASURE_EVENTS_H

#include <nearside/status.h>

enum {
    NSD_MAX_EVENTS = 17
};

/* A group that starts and stops together. It begins as NULL, which every call accepts. */
typedef struct nsd_events nsd_events;

/* NSD_BAD_ARGUMENT if PAPI has no such event, NSD_UNSUPPORTED if it cannot tell. */
nsd_status nsd_events_recognise(const char *name);

/* `slot` is the caller's number for the event, below NSD_MAX_EVENTS. */
nsd_status nsd_events_add(nsd_events **events, const char *name, unsigned slot);

/* A failure to start or stop is reported when the events are read. */
void nsd_events_start(nsd_events *events);
void nsd_events_stop(nsd_events *events);

/* `threads` is how many were counted, or 0 for an event that does not belong to threads. */
nsd_status nsd_events_read(const nsd_events *events, unsigned slot, double *total,
                           unsigned *threads);

void nsd_events_destroy(nsd_events *events);

#endif
