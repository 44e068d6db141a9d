/* Events in a build without PAPI: none can be added. */
#include "host/measure/events.h"

#include "host/runtime/error.h"

static nsd_status absent(void)
{
    return NSD_FAIL(NSD_UNSUPPORTED, "this build has no PAPI: build with -DNEARSIDE_PAPI=ON");
}

nsd_status nsd_events_recognise(const char *name)
{
    (void)name;
    return absent();
}

nsd_status nsd_events_add(nsd_events **events, const char *name, unsigned slot)
{
    (void)events, (void)name, (void)slot;
    return absent();
}

void nsd_events_start(nsd_events *events)
{
    (void)events;
}

void nsd_events_stop(nsd_events *events)
{
    (void)events;
}

nsd_status nsd_events_read(const nsd_events *events, unsigned slot, double *total,
                           unsigned *threads)
{
    (void)events, (void)slot, (void)total, (void)threads;
    return absent();
}

void nsd_events_destroy(nsd_events *events)
{
    (void)events;
}
