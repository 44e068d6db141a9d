/* A region's counters. Each comes from the best source that covers every thread of the process:
 * PAPI's hardware events, its software events, then the operating system's accounting. */
#ifndef NSD_MEASURE_TALLY_H
#define NSD_MEASURE_TALLY_H

#include "host/measure/events.h"
#include "host/measure/figure.h"

/* cpu_seconds comes first. */
enum {
    NSD_MAX_COUNTERS = NSD_MAX_EVENTS
};

typedef struct nsd_tally nsd_tally;

/* Checks a list of names, as in nsd_region_options. */
nsd_status nsd_tally_check_names(const char *names);

/* Prepares to count `names`. NULL means the defaults, which need kernels that run on the host. */
nsd_status nsd_tally_create(const char *names, bool device_is_host, nsd_tally **tally);

/* These accept NULL. */
void nsd_tally_start(nsd_tally *tally);
void nsd_tally_stop(nsd_tally *tally);
const nsd_figure *nsd_tally_figure(const nsd_tally *tally, size_t index);
void nsd_tally_destroy(nsd_tally *tally);

#endif
