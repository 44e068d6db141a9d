/* The stage that lets one event stand for a launch in pieces, and counts open user events. */
#ifndef NSD_LAYER_EVENTS_H
#define NSD_LAYER_EVENTS_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_events(cl_icd_dispatch *table);

/* The program's event `last` reports the start of `first`, which is retained. */
void nsd_events_span(cl_event first, cl_event last);

/* Whether an enqueued command may be waiting for something that the program has yet to do, or
 * may have been cancelled by it. */
bool nsd_user_events_are_open(void);

#endif
