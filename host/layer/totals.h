/* What is measured over a whole process: counters, energy and the trace. The two calls may come on
 * different threads. A failure becomes a note or a figure's reason. */
#ifndef NSD_LAYER_TOTALS_H
#define NSD_LAYER_TOTALS_H

#include <nearside/device.h>

/* Call once, at the program's first queue. The device needs no queue or context. */
void nsd_layer_totals_begin(nsd_device *device);

/* Call at exit, when no command is pending. Puts the figures in the ledger and, unless
 * `nearside run` reads that, prints the summary. In a forked child it does nothing. */
void nsd_layer_totals_end(void);

#endif
